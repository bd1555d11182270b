package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
)

// checkSandbox reports the best level that the system has, under these grants.
func checkSandbox(h *host) []finding {
	opts := h.sandboxOptions()
	opts.MinLevel = exectools.UnsafeNone
	sandbox, err := h.newSandbox(opts)
	if err != nil {
		return []finding{problem("sandbox", err)}
	}
	level := finding{Topic: "sandbox", Status: statusOK, Text: "level " + string(sandbox.Level())}
	if sandbox.Level() != exectools.Full {
		level.Status, opts.MinLevel = statusNote, exectools.Full
		if _, err := h.newSandbox(opts); err != nil {
			level.Text += ", because " + message(err)
		}
	}
	findings := []finding{level}
	for _, g := range sandbox.Guarantees() {
		f := finding{Topic: "sandbox " + g.Name, Status: statusOK, Text: g.Promise}
		if !g.Holds {
			f.Status, f.Text = statusNote, "does not hold: "+g.Promise
		}
		findings = append(findings, f)
	}
	return slices.Concat(findings, checkPrograms(h, sandbox))
}

func checkPrograms(h *host, sandbox *exectools.Sandbox) (findings []finding) {
	names, astGrep := h.grants.Exec.programs()
	for _, name := range names {
		path, err := sandbox.LookPath(name)
		found := outcome("program "+filepath.Base(name), path, err)
		if err == nil && hides(h.ctx, sandbox, filepath.Dir(realPath(path))) {
			found.Status, found.Text = statusNote, path+" cannot see the rest of its installation; if it needs that, add --exec-read DIR"
		}
		findings = append(findings, found)
	}
	if len(h.grants.Exec.SSH) > 0 {
		path, err := sandbox.LookPath("ssh")
		findings = append(findings, outcome("program ssh", path, err))
	}
	engine, err := newASTEngine(sandbox, astGrep)
	if err != nil {
		return append(findings, problem("program ast-grep", err))
	}
	path, version, err := engine.Program(h.ctx)
	found := outcome("program ast-grep", path+", version "+cmp.Or(version, "unknown"), err)
	if astGrep == "" && core.CodeOf(err) == core.ErrUnavailable {
		found.Status = statusNote
	}
	return append(findings, found)
}

// hides reports whether a command sees less of a folder than the host does.
func hides(ctx context.Context, sandbox *exectools.Sandbox, dir string) bool {
	ls, err := sandbox.LookPath("ls")
	if err != nil {
		return false
	}
	var listing strings.Builder
	_, err = sandbox.Run(ctx, core.Command{Path: ls, Args: []string{"-A", dir}, Stdout: &listing})
	entries, _ := os.ReadDir(dir)
	return err == nil && strings.Count(listing.String(), "\n") < len(entries)
}
