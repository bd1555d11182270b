// Agent is a whole coding agent. It edits the current directory and runs go in
// the sandbox, with any model behind an OpenAI-compatible endpoint:
//
//	OPENAI_API_KEY=… agent MODEL "Make the failing test pass."
//
// Set OPENAI_BASE_URL for a local model server.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"

	"github.com/openai/openai-go/v3"

	openaitools "example.com/toolports.git/adapters/openai"
	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
	fstools "example.com/toolports.git/tools-fs"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: agent MODEL TASK")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, openai.NewClient(), os.Args[1], os.Args[2], os.Stdout)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, client openai.Client, model, task string, out io.Writer) error {
	files, err := fstools.New(".", fstools.Options{Write: true})
	if err != nil {
		return err
	}
	defer files.Close()

	// The agent gets the best level that the system has. It accepts Basic, which is
	// all that most containers give; there, commands can read .env and change .git.
	commands, err := exectools.New(".", exectools.Allow("go"), exectools.Options{
		Sandbox: exectools.SandboxOptions{Write: true, MinLevel: exectools.Basic},
	})
	if err != nil {
		return err
	}
	defer commands.Close()

	set, err := core.NewToolset(core.Options{OnToolCall: func(_ context.Context, e core.ToolCallEvent) {
		if e.Phase != core.Started {
			fmt.Fprintln(out, e.Tool, e.Phase)
		}
	}}, files.Tools(), commands.Tools())
	if err != nil {
		return err
	}

	res, err := openaitools.RunAgent(ctx, client, set, openai.ChatCompletionNewParams{
		Model:    model,
		Messages: []openaitools.Message{openai.UserMessage(task)},
	}, openaitools.Options{MaxSteps: 40})
	fmt.Fprintf(out, "%s\n(%s after %d steps)\n", res.Text, res.Stop, res.Steps)
	return err
}
