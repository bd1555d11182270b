package astgrep_test

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
	"example.com/toolports.git/tools-exec/internal/exectest"
)

func TestANameSwappedForALinkShowsNothing(t *testing.T) {
	exectest.Need(t, "ast-grep")
	dir := exectest.Tree(t, files{"root/a.js": "f(1)\n", "root/link": "=> ../lent/b.js", "lent/b.js": "f('canary')\n"})
	call := tools(t, dir+"/root", exectools.SandboxOptions{ReadDirs: []string{dir + "/lent"}}, "")
	const input = `{"pattern":"f($A)","path":"a.js"}`
	exectest.Has(t, call("ast_grep", input), "a.js:1:f(1)")
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stop:
				return
			default:
				_ = unix.Renameat2(unix.AT_FDCWD, dir+"/root/a.js", unix.AT_FDCWD, dir+"/root/link", unix.RENAME_EXCHANGE)
			}
		}
	}()
	for range 60 {
		if got := call("ast_grep", input); strings.Contains(got, "canary") {
			t.Error(got)
			break
		}
	}
	close(stop)
	<-stopped
}

func TestDenialsHoldWithoutASandbox(t *testing.T) {
	exectest.Need(t, "ast-grep")
	policy, err := core.NewPathPolicy(core.PathRules{Deny: []string{"donn\u00e9es"}})
	exectest.Must(t, err)
	dir := exectest.Tree(t, files{"a.js": "f(1)\n", "donne\u0301es/b.js": "f(2)\n", "hidden.js": "f(3)\n"})
	opts := exectools.SandboxOptions{MaxLevel: exectools.UnsafeNone}
	exectest.Has(t, tools(t, dir, opts, "")("ast_grep", `{"pattern":"f($A)"}`), "f(2)", "f(3)")
	opts.Paths, opts.Hide = policy, []string{dir + "/hidden.js"}
	if got := tools(t, dir, opts, "")("ast_grep", `{"pattern":"f($A)"}`); got != "a.js:1:f(1)" {
		t.Errorf("got %s", got)
	}
}

func TestAReplacedRootIsRefused(t *testing.T) {
	exectest.Need(t, "ast-grep")
	dir := exectest.Tree(t, files{"ws/a.js": "f(1)\n", "new/a.js": "f(2)\n"})
	call := tools(t, dir+"/ws", exectools.SandboxOptions{}, "")
	exectest.Has(t, call("ast_grep", `{"pattern":"f($A)"}`), "f(1)")
	exectest.Must(t, os.Rename(dir+"/ws", dir+"/old"))
	exectest.Must(t, os.Rename(dir+"/new", dir+"/ws"))
	exectest.Has(t, call("ast_grep", `{"pattern":"f($A)"}`), "root was moved or replaced")
}
