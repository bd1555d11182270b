//go:build unix

package gitdir

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"example.com/toolports.git/tools-exec/internal/exectest"
)

func TestPlain(t *testing.T) {
	exectest.Need(t, "git")
	const setUp = `set -e; git init -q; git config user.name t; git config user.email t@example.com; git commit -q --allow-empty -m first; `
	const created = "git init -q new; "
	for script, want := range map[string]bool{
		created:              true,
		"git clone -q . new": true,
		"git clone -q --no-local . new; cd new; git config user.name t; git config user.email t@example.com; git commit -q --allow-empty -m b; git fetch -q": true,
		created + "git -C new remote add origin git@host.test:me/a.git; git -C new remote add up https://host.test/a":                                        true,
		created + "git -C new config extensions.refStorage files":                                                                                            true,
		"git worktree add -q new": true,
		"git clone -q . lib; git -c protocol.file.allow=always submodule -q add \"$PWD/lib\" new": true,

		"mkdir -p new/.git":                                                                     false,
		"mkdir new; ln -s ../.git new/.git":                                                     false,
		"mkdir new; mkfifo new/.git":                                                            false,
		"mkdir new; git init -q --bare b; echo gitdir: ../b >new/.git":                          false,
		"git worktree add -q old; mkdir new; cp old/.git new":                                   false,
		"git worktree add -q new; ln new/.git again":                                            false,
		"mkdir -p new .git/modules/m; echo gitdir: ../l/../.git/modules/m >new/.git":            false,
		"git clone -q --shared . new":                                                           false,
		created + "echo true >new/.git/hooks/pre-commit":                                        false,
		created + "git -C new config core.fsmonitor true":                                       false,
		created + "git -C new config include.path ../more":                                      false,
		created + "git -C new config remote.origin.url ext::true":                               false,
		created + "echo '[core] pager = true' >>new/.git/config":                                false,
		created + `printf '[user]\n\t[core]\n\tname = x\n' >>new/.git/config`:                   false,
		created + "git -C new config extensions.refStorage files://$PWD/.git":                   false,
		created + "git -C new config extensions.objectFormat other":                             false,
		created + "git -C new config remote.origin.url helper://x":                              false,
		created + "git -C new config remote.origin.url ../planted":                              false,
		created + "git -C new config remote.origin.url $PWD/planted":                            false,
		created + "git -C new config remote.origin.url file://$PWD/planted":                     false,
		created + "git -C new config branch.main.remote planted":                                false,
		created + "mkdir -p new/.git/branches; echo ../planted >new/.git/branches/origin":       false,
		created + "mkdir new/.git/reftable; echo ../../../x.ref >new/.git/reftable/tables.list": false,
		created + "echo ../.. >new/.git/commondir":                                              false,
		created + "ln new/.git/config again":                                                    false,
		created + "mkdir -p new/.git/logs; ln -s ../../x new/.git/logs/HEAD":                    false,
	} {
		top := exectest.Tree(t, nil)
		cmd := exec.Command("sh", "-c", setUp+script)
		cmd.Dir, cmd.Env = top, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", script, err, out)
		}
		if got := Plain(top, "new/.git", []string{filepath.Join(top, ".git")}); got != want {
			t.Errorf("%s: got %t", script, got)
		}
	}
}
