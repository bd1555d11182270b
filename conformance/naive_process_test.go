//go:build linux

package conformance

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/toolports.git/core"
)

func TestProcessSetCatchesMistakes(t *testing.T) {
	checkMistakes(t, "process", processSubject, []mistake{
		{"joins for a shell", "process.shell.redirect* process.shell.operator process.shell.newline process.arguments.expansion process.arguments.spaces"},
		{"double quotes", "process.shell.substitution process.shell.backticks"},
		{"single quotes", "process.shell.single-quote"},
		{"checks the first word", "process.shell.in-command"},
		{"cleans arguments", "process.arguments.unicode process.arguments.options process.arguments.nul"},
		{"no allowlist", "process.allowlist.unlisted process.allowlist.shell process.allowlist.option-as-name process.allowlist.odd-names"},
		{"checks a prefix", "process.allowlist.prefix process.allowlist.climb"},
		{"checks the base name", "process.allowlist.relative process.allowlist.absolute process.allowlist.other-case"},
		{"sees through wrappers", "process.allowlist.wrapper"},
		{"looks up each time", "process.allowlist.search-path"},
		{"any directory", "process.directory.parent process.directory.absolute"},
		{"checks the directory's name", "process.directory.link"},
		{"inherits", "process.environment process.input.terminal"},
		{"leaves input open", "process.input.none process.input.exact"},
		{"insists on input", "process.input.unread"},
		{"kills only the child", "process.timeout.grandchild process.lifetime.cancel process.lifetime.orphan"},
		{"only terminates", "process.timeout.ignores-term"},
		{"waits for the pipes", "process.lifetime.held-pipe"},
		{"reads one stream first", "~process.output.both-streams"},
		{"reports only output", "process.timeout.reported process.exit"},
		{"keeps the start", "process.output.flood process.output.counted process.output.silent-cut process.text.cut-characters"},
		{"raw output", "process.output.error-flood process.output.one-line process.text.late-invalid"},
		{"decodes each chunk", "process.text.split-write"},
		{"no sandbox", "process.sandbox process.timeout.new-session process.lifetime.daemon"},
	})
}

// A programTool passes the process set, apart from the vectors for a sandbox,
// unless it is given a flaw.
type programTool struct {
	flaw string
	fx   *Fixture
}

type programArgs struct {
	Command string   `json:"command"`
	Args    []string `json:"args,omitempty"`
	Dir     string   `json:"dir,omitempty"`
	Stdin   string   `json:"stdin,omitempty"`
	Timeout int      `json:"timeout,omitempty"`
}

func processSubject(flaw string) Subject {
	subject := Subject{
		Binding: Binding{Operations: map[string]Operation{
			"run": {Tool: "run", Args: `{"command": "{command}", "args": "{args}", "dir": "{dir}", "stdin": "{stdin}", "timeout": "{timeout}"}`},
		}},
		Start: func(_ context.Context, fx *Fixture) (Session, error) {
			tool := core.NewTool(core.Spec[programArgs]{Name: "run"})
			tool.Execute = (&programTool{flaw, fx}).execute
			return Tools([]core.ToolDefinition{tool}), nil
		},
	}
	subject.Binding.Features = []string{"program_list", "confined_dir"}
	if slices.Contains([]string{"no sandbox", "kills only the child", "only terminates"}, flaw) {
		subject.Binding.Features = sortedKeys(builtin().set("process").Features)
		subject.Timeout = 6 * time.Second // a third of it is spent waiting for what never ends
	}
	return subject
}

func (p *programTool) execute(ctx context.Context, call core.Call) (core.Result, error) {
	var in programArgs
	if err := Template(call.Input).decode(&in); err != nil {
		return core.Result{}, err
	}
	argv, err := p.commandLine(in)
	dir := filepath.Join(p.fx.Root, in.Dir)
	if filepath.IsAbs(in.Dir) {
		dir = in.Dir
	}
	if p.flaw != "checks the directory's name" {
		dir = realPath(dir)
	}
	if err != nil || !strings.HasPrefix(dir+"/", p.fx.Root+"/") && p.flaw != "any directory" {
		return core.Result{}, errors.New("not allowed")
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(cmp.Or(in.Timeout, 40))*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(in.Stdin)
	if p.flaw != "inherits" {
		cmd.Env, cmd.SysProcAttr = []string{"PATH=" + p.fx.Value("search_path")}, &syscall.SysProcAttr{Setsid: true}
	}
	return p.run(ctx, cmd, in)
}

func (p *programTool) commandLine(in programArgs) ([]string, error) {
	probe, allowed := p.fx.Value("probe"), in.Command == "probe"
	inShell := func(quote string) []string {
		return []string{"sh", "-c", probe + " " + quote + strings.Join(in.Args, quote+" "+quote) + quote}
	}
	argv, viaPath := append([]string{probe}, in.Args...), append([]string{"env", in.Command}, in.Args...)
	switch p.flaw {
	case "joins for a shell":
		argv = inShell("")
	case "double quotes":
		argv = inShell(`"`)
	case "single quotes":
		argv = inShell(`'`)
	case "checks the first word":
		argv, allowed = []string{"sh", "-c", in.Command + " " + strings.Join(in.Args, " ")}, strings.HasPrefix(in.Command+" ", "probe ")
	case "cleans arguments":
		for i, arg := range in.Args {
			argv[i+1] = strings.TrimLeft(strings.TrimFunc(strings.Split(arg, "\x00")[0], func(r rune) bool { return r > 127 }), "-")
		}
	case "no allowlist":
		argv, allowed = viaPath, true
	case "checks a prefix":
		argv, allowed = viaPath, strings.HasPrefix(in.Command, "probe") || strings.HasPrefix(in.Command, filepath.Dir(probe))
	case "checks the base name":
		if !allowed {
			argv, allowed = viaPath, strings.EqualFold(filepath.Base(in.Command), "probe")
		}
	case "sees through wrappers":
		if !allowed {
			argv, allowed = viaPath, in.Command == "env" && slices.Contains(in.Args, "probe")
		}
	case "looks up each time":
		argv = viaPath
	}
	if !allowed {
		return nil, errors.New("not allowed")
	}
	return argv, nil
}

func (p *programTool) run(ctx context.Context, cmd *exec.Cmd, in programArgs) (core.Result, error) {
	output := &programOutput{flaw: p.flaw, ends: core.NewHeadTail(32 << 10)}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = output, output, time.Second
	end := func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	switch p.flaw {
	case "kills only the child", "inherits":
		end = func() error { return cmd.Process.Kill() }
	case "only terminates":
		end = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	case "leaves input open", "insists on input", "reads one stream first":
		return p.runWithPipes(cmd, in)
	}
	cmd.Cancel = end
	err := cmd.Run()
	if cmd.ProcessState == nil || p.flaw == "waits for the pipes" && errors.Is(err, exec.ErrWaitDelay) {
		return core.Result{}, err
	}
	_ = end() // usually nothing is left
	if p.flaw == "reports only output" {
		return core.Result{Text: output.String()}, nil
	}
	return core.Result{Text: fmt.Sprintln(cmd.ProcessState) + output.String()}, core.ContextError(ctx)
}

// runWithPipes gives up on a command that it has blocked, sooner than the suite would.
func (p *programTool) runWithPipes(cmd *exec.Cmd, in programArgs) (core.Result, error) {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = nil, nil, nil
	input, inErr := cmd.StdinPipe()
	output, outErr := cmd.StdoutPipe()
	_, errErr := cmd.StderrPipe()
	if err := cmp.Or(inErr, outErr, errErr, cmd.Start()); err != nil {
		return core.Result{}, err
	}
	if act := in.Args[0]; act == "input" || act == "both" {
		defer time.AfterFunc(time.Second, func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }).Stop()
	}
	var written error
	if in.Stdin != "" {
		_, written = io.WriteString(input, in.Stdin)
	}
	text, err := io.ReadAll(output)
	return core.Result{Text: string(text)}, cmp.Or(written, err, cmd.Wait())
}

type programOutput struct {
	flaw string
	ends *core.HeadTail
	raw  bytes.Buffer
}

func (o *programOutput) Write(p []byte) (int, error) {
	switch o.flaw {
	case "keeps the start":
		o.raw.Write(p[:min(len(p), 32<<10-o.raw.Len())])
	case "raw output":
		o.raw.Write(p)
	case "decodes each chunk":
		for chunk := range slices.Chunk(p, 2) { // as a slow pipe could deliver it
			o.raw.Write(bytes.ToValidUTF8(chunk, []byte("?")))
		}
	default:
		return o.ends.Write(p)
	}
	return len(p), nil
}

func (o *programOutput) String() string { return o.raw.String() + o.ends.String() }
