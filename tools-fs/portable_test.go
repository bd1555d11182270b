package fstools_test

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
)

// These tests make no links, so that they run on every system.

func TestAnAbsoluteGlobUsesTheSystemsSeparator(t *testing.T) {
	w := open(t, fstools.Options{}, "src/a.go=x", "src/deep/b.go=x", "c.go=x")
	w.gives("glob", fstools.GlobArgs{Pattern: w.path("src/**/*.go")}, "src/a.go", "src/deep/b.go")
	w.gives("glob", fstools.GlobArgs{Pattern: w.path("*.go"), Path: "src"}, "c.go")
	w.gives("grep", fstools.GrepArgs{Pattern: "x", Glob: w.path("src/*.go")}, "src/a.go:1:x")
	w.fails(core.ErrDenied, "glob", fstools.GlobArgs{Pattern: w.path("../*")})
}

func TestTheSystemsErrorsAreExplained(t *testing.T) {
	w := writable(t, "d/a=x")
	w.fails(core.ErrConflict, "delete_file", `{"path":"d"}`, "not empty")
	w.fails(core.ErrInvalidInput, "write_file", fstools.WriteArgs{Path: strings.Repeat("a", 300)}, "too long")
	w.fails(core.ErrInvalidInput, "write_file", `{"path":"d/a/b","content":""}`, "uses a file as a folder")
	w.ok("move_file", `{"from":"d/a","to":"e/a"}`)
	w.ok("delete_file", `{"path":"d"}`)
}

func TestTheViewSplitsOnlyAtSlashes(t *testing.T) {
	view := open(t, fstools.Options{}, "d/b=x").FS()
	must(t, fstest.TestFS(view, "d/b"))
	if _, err := fs.ReadFile(view, `d\b`); err == nil {
		t.Error(`d\b was read`)
	}
}

func TestAReplacedRootFailsEveryCall(t *testing.T) {
	w := writable(t, "a=CANARY")
	if err := os.Rename(w.dir, w.dir+".old"); err != nil && onWindows {
		t.Skipf("this system does not rename an open folder: %v", err)
	}
	w.put("a=new")
	for _, use := range append(uses("a"), toolCall{"list_dir", `{}`}, toolCall{"glob", `{"pattern":"*"}`},
		toolCall{"move_file", `{"from":"a","to":"b"}`}, toolCall{"delete_file", `{"path":"a"}`}) {
		w.fails(core.ErrConflict, use.tool, use.args, "root was moved or replaced")
	}
	if _, err := fs.ReadFile(w.FS(), "a"); !errors.Is(err, core.ErrConflict) {
		t.Errorf("the view gave %v", err)
	}
	must(t, os.RemoveAll(w.dir))
	must(t, os.Rename(w.dir+".old", w.dir))
	contains(t, w.ok("read_file", `{"path":"a"}`), "CANARY")
}
