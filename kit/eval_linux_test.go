package kit_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"example.com/toolports.git/kit"
)

func TestACellInAWorktreeStaysThere(t *testing.T) {
	need(t, "git", "python3")
	root := repository(t)
	h := open(t, kit.Config{
		Root: root, Write: true, Eval: kit.Eval{Languages: []string{"python"}}, Commands: kit.Commands{CacheDir: t.TempDir()},
		Agent: kit.Agent{State: filepath.Join(t.TempDir(), "s.db"), Children: kit.Children{Runner: runPromptAsCell, WorktreeDir: t.TempDir()}},
	})
	code := fmt.Sprintf("import os\ntools.write_file(path='b.txt', content='mine')\nprint(open('b.txt').read(), os.path.exists(%q))", root+"/a.txt")
	h.expect("agent", fmt.Sprintf(`{"mode": "work", "worktree": true, "prompt": %q}`, code), "mine False")
	h.expect("eval", cell("import os\nos.path.exists('a.txt'), os.path.exists('b.txt')"), "(True, False)")
}
