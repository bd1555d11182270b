package kit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit/internal/remedy"
	exectools "example.com/toolports.git/tools-exec"
)

// checkCommands reports the best level that the system has, under these grants.
func (s *site) checkCommands(ctx context.Context) []Finding {
	if _, err := s.openToolchains(ctx); err != nil {
		return []Finding{problem("toolchain", err)}
	}
	opts := s.sandboxOptions()
	opts.MinLevel = exectools.UnsafeNone
	sandbox, err := exectools.NewSandbox(s.root, opts)
	if err != nil {
		return []Finding{problem("sandbox", err)}
	}
	defer sandbox.Close()
	level := Finding{"sandbox", OK, "level " + string(sandbox.Level())}
	if sandbox.Level() != exectools.Full {
		level.Status = Note
		level.Text += s.whyNotFull()
	}
	findings := []Finding{level}
	if sandbox.Level() != exectools.Full {
		findings = append(findings, Finding{"sandbox remedy", Note, remedy.ForThisSystem()})
	}
	for _, g := range sandbox.Guarantees() {
		f := Finding{"sandbox " + g.Name, OK, g.Promise}
		if !g.Holds {
			f.Status, f.Text = Note, "does not hold: "+g.Promise
		}
		findings = append(findings, f)
	}
	return append(findings, s.checkPrograms(ctx, sandbox)...)
}

func (s *site) whyNotFull() string {
	opts := s.sandboxOptions()
	opts.MinLevel = exectools.Full
	sandbox, err := exectools.NewSandbox(s.root, opts)
	if err != nil {
		return ", because " + message(err)
	}
	sandbox.Close()
	return ""
}

func (s *site) checkPrograms(ctx context.Context, sandbox *exectools.Sandbox) (findings []Finding) {
	_, astGrep := s.config.Commands.programs()
	findings = s.tryPrograms(ctx, sandbox.Options())
	if len(s.config.Commands.SSH) > 0 {
		path, err := sandbox.LookPath("ssh")
		findings = append(findings, outcome("program ssh", path, err))
	}
	engine, err := s.newASTEngine(sandbox, astGrep)
	if err != nil {
		return append(findings, problem("program ast-grep", err))
	}
	path, version, err := engine.Program(ctx)
	found := outcome("program ast-grep", path+", version "+cmp.Or(version, "unknown"), err)
	if astGrep == "" && core.CodeOf(err) == core.ErrUnavailable {
		found.Status = Note
	}
	return append(findings, found)
}

// tryPrograms asks each program for its version, where it can change nothing of the user's.
func (s *site) tryPrograms(ctx context.Context, opts exectools.SandboxOptions) (findings []Finding) {
	granted := len(s.config.Commands.WriteDirs) // the rest is the toolchains' cache
	opts.ReadDirs = slices.Concat(opts.ReadDirs, opts.WriteDirs[:granted])
	opts.Write, opts.WriteDirs, opts.Network = false, opts.WriteDirs[granted:], false
	sandbox, err := exectools.NewSandbox(s.root, opts)
	if err != nil {
		return []Finding{problem("sandbox", err)}
	}
	defer sandbox.Close()
	for _, name := range s.execPrograms() {
		findings = append(findings, tryProgram(ctx, sandbox, name))
	}
	return findings
}

// versionArguments are for the programs that are sure to answer them, if they work at all.
var versionArguments = map[string]string{
	"go": "version", "gofmt": "-l", "node": "--version", "npm": "--version", "python3": "--version", "uv": "--version",
	"cargo": "--version", "rustc": "--version", "java": "-version", "javac": "-version", "mvn": "--version",
}

func tryProgram(ctx context.Context, sandbox *exectools.Sandbox, name string) Finding {
	const seconds = 20
	topic := "program " + filepath.Base(name)
	path, err := sandbox.LookPath(name)
	if err != nil {
		return problem(topic, err)
	}
	argument, sure := versionArguments[filepath.Base(name)]
	out, err := sandbox.Capture(ctx, exectools.Job{Path: path, Args: []string{cmp.Or(argument, "--version")}, TimeoutSeconds: seconds})
	if out == nil || err != nil && !errors.Is(err, core.ErrTimeout) {
		return problem(topic, err)
	}
	if err == nil && out.Exit.Code == 0 {
		return Finding{topic, OK, path}
	}
	found := Finding{topic, Note, fmt.Sprintf("%s fails in the sandbox when asked for its version: %s", path, core.Clip(strings.Join(strings.Fields(out.Text), " "), 300))}
	const cannotRun, notFound = 126, 127 // as a shell or the loader exits
	if sure || out.Exit.Code == cannotRun || out.Exit.Code == notFound {
		found.Status = Problem
	}
	if seesLessOf(ctx, sandbox, filepath.Dir(realPath(path))) {
		found.Text += ". It cannot see the rest of its installation; if it needs that, add --toolchain NAME or --exec-read DIR"
	}
	return found
}

// seesLessOf reports whether a command sees less of a folder than the host does.
func seesLessOf(ctx context.Context, sandbox *exectools.Sandbox, dir string) bool {
	ls, err := sandbox.LookPath("ls")
	if err != nil {
		return false
	}
	var listing strings.Builder
	_, err = sandbox.Run(ctx, core.Command{Path: ls, Args: []string{"-A", dir}, Stdout: &listing})
	entries, _ := os.ReadDir(dir)
	return err == nil && strings.Count(listing.String(), "\n") < len(entries)
}
