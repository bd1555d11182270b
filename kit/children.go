package kit

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/kit/internal/chat"
	"example.com/toolports.git/tools-agent/child"
)

// Children grants child agents, which need a Model or a Runner. The fields without
// a comment are those of [child.Options].
type Children struct {
	// Model runs them on an OpenAI-compatible endpoint, with no SDK.
	Model Model
	// Runner runs them in any other way. See [ChildRunner].
	Runner child.Runner
	// WorktreeDir is where their worktrees go (--worktree-dir). The default is
	// ~/.local/state/toolports/worktrees.
	WorktreeDir string

	MaxChildren int           // --agent-count
	MaxDepth    int           // --agent-depth
	MaxSteps    int           // --agent-steps
	Timeout     time.Duration // --agent-time
	OnError     func(id string, err error)
}

// A Model is one model on a Chat Completions endpoint.
type Model struct {
	Name string // --model
	// URL is such as http://localhost:11434/v1 (--model-url). The default is OpenAI's.
	URL string
	// Key is sent to that address alone.
	Key string
	// OnRewind, if set, gets the messages that a child is about to drop, as a JSON array.
	// An error ends the child's run. On another model, set the option in [Adapter.Run].
	OnRewind func(ctx context.Context, conversation string, dropped []byte) error
}

// Instructions tell a model how to use a kit's tools. Put them in its system prompt.
const Instructions = "Paths are relative to the workspace root. An error starts with its code, and says what to try. " +
	"A denied call is the user's choice: do not look for a way round it."

const childInstructions = "You are doing one task for another agent, which sees only your last message. " +
	"Use the tools, then reply with the result. If you are on a git branch of your own, commit your work. " + Instructions

// An Adapter is the part of an SDK adapter that runs a child, for messages of the type M.
type Adapter[M any] struct {
	// Start returns a new child's first messages.
	Start func(instructions, prompt string) []M
	// Decode reads a saved transcript. It is the adapter's DecodeMessages.
	Decode func(transcript []byte) ([]M, error)
	// Run calls the adapter's RunAgent, with the host's client and model.
	Run func(ctx context.Context, set *core.Toolset, messages []M, opts agentloop.Options[M]) (agentloop.Result[M], error)
}

// ChildRunner returns a [Children.Runner] on any adapter's model. It saves a child
// after each step, and resumes it from there. The child has checkpoint and rewind.
func ChildRunner[M any](adapter Adapter[M]) child.Runner {
	return func(ctx context.Context, task child.Task) (err error) {
		messages := adapter.Start(childInstructions, task.Prompt)
		if task.Transcript != nil {
			messages, err = adapter.Decode(task.Transcript)
			if err != nil {
				return err
			}
		}
		save := func(ctx context.Context, soFar agentloop.Result[M]) error {
			transcript, err := json.Marshal(soFar.Messages)
			if err != nil {
				return err
			}
			return task.Save(ctx, child.Checkpoint{Transcript: transcript, Steps: soFar.Steps, Text: soFar.Text, Stop: soFar.Stop})
		}
		opts := agentloop.Options[M]{MaxSteps: task.MaxSteps, Conversation: task.Conversation, Tainted: task.Tainted, Save: save, Checkpoints: true}
		_, err = adapter.Run(ctx, task.Tools, messages, opts)
		return err
	}
}

func (m Model) runner() (child.Runner, error) {
	if strings.ContainsFunc(m.Key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, invalid("the model's key has a line break or another character that a header cannot carry")
	}
	base, err := url.Parse(cmp.Or(m.URL, "https://api.openai.com/v1"))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, invalid("--model-url takes a URL such as http://localhost:11434/v1")
	}
	endpoint := chat.Endpoint{URL: base.JoinPath("chat/completions").String(), Key: m.Key, Model: m.Name}
	return ChildRunner(Adapter[chat.Message]{
		Start: func(instructions, prompt string) []chat.Message {
			return []chat.Message{chat.Say("system", instructions), chat.Say("user", prompt)}
		},
		Decode: func(transcript []byte) (messages []chat.Message, err error) {
			err = json.Unmarshal(transcript, &messages)
			return messages, err
		},
		Run: func(ctx context.Context, set *core.Toolset, messages []chat.Message, opts agentloop.Options[chat.Message]) (agentloop.Result[chat.Message], error) {
			opts.OnRewind = func(ctx context.Context, dropped []chat.Message) error {
				return m.handOver(ctx, opts.Conversation, dropped)
			}
			return endpoint.Run(ctx, set, messages, opts)
		},
	}), nil
}

func (m Model) handOver(ctx context.Context, conversation string, dropped []chat.Message) error {
	if m.OnRewind == nil {
		return nil
	}
	encoded, err := json.Marshal(dropped)
	if err != nil {
		return err
	}
	return m.OnRewind(ctx, conversation, encoded)
}

func (s *site) openChildren(context.Context) (_ []core.ToolDefinition, err error) {
	grant := &s.config.Agent.Children
	runner := grant.Runner
	switch {
	case runner == nil && grant.Model.Name == "":
		return nil, nil
	case s.store == nil:
		return nil, invalid("child agents (--model) need --state")
	case grant.Timeout < 0:
		return nil, invalid("--agent-time is negative")
	case grant.WorktreeDir != "" && realPath(grant.WorktreeDir) == s.physical:
		return nil, invalid("--worktree-dir is the workspace itself; name a folder of its own")
	case runner == nil:
		runner, err = grant.Model.runner()
		if err != nil {
			return nil, err
		}
	}
	opts := child.Options{MaxChildren: grant.MaxChildren, MaxDepth: grant.MaxDepth, MaxSteps: grant.MaxSteps, Timeout: grant.Timeout, OnError: grant.OnError}
	// A child gets a branch only if its parent could make one itself.
	if s.repo != nil && s.config.Write && s.config.offers("git_switch") {
		opts.Worktree = s.openWorktree
	}
	s.children, err = child.New(s.store, s.set, runner, opts)
	if err != nil {
		return nil, err
	}
	s.closeLater(s.children)
	return s.children.Tools(), nil
}
