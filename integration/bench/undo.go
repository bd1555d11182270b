package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	exectools "example.com/toolports.git/tools-exec"
	fstools "example.com/toolports.git/tools-fs"
)

// undo times what recording adds, in a copy of the Go source tree.
func (b *bench) undo() {
	root := b.folder()
	check(os.CopyFS(root, os.DirFS(b.goSource)))
	output("", "sync")
	grants := []string{"--write", "--allow-cmd", "true"}
	command := exectools.ExecArgs{Command: "true"}

	var gitDir string
	git := func(args ...string) string {
		return output(root, "git", append([]string{"--git-dir", gitDir, "--work-tree", root}, args...)...)
	}
	snapshot := func() {
		git("add", "-A")
		git("write-tree")
	}
	recording := func() *server { return b.serve(root, append(grants, "--undo", "--undo-dir", b.folder())...) }
	b.compare("undo's first record of the Go source tree, with the server's start", "`git add -A`, `write-tree`", inTurn(3, func() {
		s := recording()
		defer s.close()
		s.call("exec", command)
	}, func() {
		gitDir = b.folder()
		git("init", "--quiet")
		snapshot()
	}), 0.5)

	with, without := recording(), b.serve(root, grants...)
	defer with.close()
	defer without.close()
	times := inTurn(41, func() { with.call("exec", command) }, func() { without.call("exec", command) }, snapshot)
	b.compare("what undo adds to a command there", "git's rescan", []time.Duration{times[0] - times[1], times[2]}, 1)

	const file = "net/http/server.go"
	check(os.WriteFile(filepath.Join(root, file), append(must(os.ReadFile(filepath.Join(root, file))), "// edit 0\n"...), 0o644))
	edits := 0
	edit := func(s *server) func() {
		return func() {
			edits++
			s.call("edit_file", fstools.EditArgs{Path: file, OldString: fmt.Sprint("// edit ", edits-1), NewString: new(fmt.Sprint("// edit ", edits))})
		}
	}
	times = inTurn(101, edit(with), edit(without))
	agree("the last step", strings.Fields(with.call("changes", struct{}{}))[0], "102")
	b.compare("what undo adds to an edit there", "the limit", []time.Duration{times[0] - times[1], 5 * time.Millisecond}, 1)
}
