package kit

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
)

// checkCommands reports the best level that the system has, under these grants.
func (s *site) checkCommands(ctx context.Context) []Finding {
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
	names, astGrep := s.config.Commands.programs()
	for _, name := range names {
		path, err := sandbox.LookPath(name)
		found := outcome("program "+filepath.Base(name), path, err)
		if err == nil && seesLessOf(ctx, sandbox, filepath.Dir(realPath(path))) {
			found.Status, found.Text = Note, path+" cannot see the rest of its installation; if it needs that, add --exec-read DIR"
		}
		findings = append(findings, found)
	}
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
