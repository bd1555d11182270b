package integration

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

var gitAddAll = gitArgs{"paths": []string{"."}}

// A hook can be the model's code, so it gets no more than a command does, and .git.
func TestGitHooksAreConfined(t *testing.T) {
	const hostile = `cat .env; cat ../outside; cd "$(git rev-parse --absolute-git-dir)"
		echo planted >>config; echo planted >hooks/pre-push; echo planted >>"$GIT_COMMON_DIR/config" && echo changed-its-settings`
	for _, flags := range [][]string{{}, {"--git-sign"}} {
		t.Run(fmt.Sprint(flags), func(t *testing.T) {
			w := newGitWorld(t, nil)
			w.sh(`signing; echo "$CANARY" >../outside; cp .git/config ../config; echo '` + hostile + `' >tool; ln -s tool link
				hook pre-commit 'sh ./link >seen 2>/dev/null; echo ran >>seen'
				hook commit-msg 'echo Checked: yes >>"$1"'; hook post-commit 'touch committed'; hook post-checkout 'echo "$@" >switched'`)
			w.serve(append(flags, "--write", "--git-run-hooks")...)
			w.call("git_add", gitAddAll)
			w.call("git_commit", gitArgs{"message": "second"}, "Committed")
			w.is(`cat seen; test ! -e .git/hooks/pre-push; cmp .git/config ../config; ls committed`, "ran\ncommitted")
			w.is(`git log -1 --format=%B; git cat-file commit HEAD | grep -c 'BEGIN SSH SIG' || true`, "second\nChecked: yes\n\n"+strconv.Itoa(len(flags)))
			w.call("git_switch", gitArgs{"branch": "old", "create": true, "from": "HEAD~"})
			w.is(`cat switched`, w.sh(`echo $(git rev-parse main old) 1`))

			w.sh(`git switch -q main; hook pre-commit 'echo too ugly; exit 1'; echo two >a.txt; git add a.txt`)
			w.refuses("git_commit", gitArgs{"message": "third"}, "too ugly")
			w.sh(`hook pre-commit 'echo ../elsewhere >.git/commondir; sleep 5'`)
			w.refuses("git_commit", gitArgs{"message": "third"}, "commondir")
			w.is(`test ! -e .git/commondir; git rev-list --count HEAD`, "2")

			// Outside the sandbox the same code does reach it all.
			w.is(`sh ./link 2>/dev/null | grep -c "$CANARY"; cat .git/hooks/pre-push`, "2\nplanted")
		})
	}
}

// A filter such as "python3 -m tidy" runs the workspace's code.
func TestGitFiltersAreMasked(t *testing.T) {
	w := newGitWorld(t, nil)
	w.sh(`echo old >tracked.pem; save key; echo 'a.txt filter=tidy' >.gitattributes; echo 'tr a-z A-Z; cat .env 2>/dev/null; true' >tidy; save filter
		git config --global filter.tidy.clean 'sh tidy'; echo two >a.txt`)
	w.serve("--write", "--git-filter=tidy")
	if text := w.call("git_status", nil, " M a.txt"); strings.Contains(text, "protected") {
		t.Errorf("a masked file counts as changed: %s", text)
	}
	w.sh(`echo newer >tracked.pem`)
	w.call("git_status", nil, "1 protected path")
	w.call("git_diff", nil, "+TWO")
	w.call("git_add", gitAddAll, "Staged 1")
	w.call("git_commit", gitArgs{"message": "m"})
	w.is(`git show HEAD:a.txt; echo three >a.txt; git diff a.txt | grep -c "$CANARY"`, "TWO\n1")
}

func TestGitLFSInTheSandbox(t *testing.T) {
	_, err := exec.LookPath("git-lfs")
	gitNeeds(t, err)
	w := newGitWorld(t, nil)
	w.sh(`git lfs install; git lfs track '*.bin'; echo main >big.bin; save main; git switch -qc side; echo side >big.bin`)
	w.serve("--write", "--git-filter=lfs", "--git-run-hooks")
	w.call("git_diff", nil, "+oid")
	w.call("git_add", gitAddAll, "Staged 1")
	w.call("git_commit", gitArgs{"message": "side"})
	w.call("git_switch", gitArgs{"branch": "main"})
	w.is(`cat big.bin; git switch -q side; cat big.bin`, "main\nside")
}

// Git may not follow the link, and must still see that the folder's files are gone.
func TestGitSeesALinkInPlaceOfAFolder(t *testing.T) {
	w := newGitWorld(t, nil)
	w.sh(`mkdir sub other; echo two >sub/b.txt; save sub; rm -r sub; ln -s other sub`)
	w.serve("--write")
	w.call("git_status", nil, " D sub/b.txt", "?? sub")
	w.call("git_diff", nil, "-two")
	w.call("git_diff", gitArgs{"from": "HEAD", "paths": []string{"sub/b.txt"}}, "-two")
	w.call("git_add", gitAddAll, "Staged 2")
	w.is(`git status --short`, "A  sub\nD  sub/b.txt")
}

// The descriptors run short at each step of the first call in turn.
func TestGitKeepsItsSandboxAfterAShortage(t *testing.T) {
	_, err := exec.LookPath("prlimit")
	gitNeeds(t, err)
	w := newGitWorld(t, nil)
	w.sh(`echo 'a.txt filter=where' >.gitattributes; echo two >a.txt; echo "$CANARY" >../outside
		git config --global filter.where.clean 'cat; cat ../outside 2>/dev/null; true'`)
	w.is(`git diff | grep -c "$CANARY"`, "1")
	failures := 0
	for spare := 4; spare <= 16; spare += 2 {
		w.serve("--git-filter=where")
		open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", w.server.Process.Pid))
		w.check(err)
		limit := func(n int) { w.sh(fmt.Sprintf("prlimit --pid %d --nofile=%d:", w.server.Process.Pid, n)) }
		limit(len(open) + spare)
		if _, ok := w.try("git_diff", nil); !ok {
			failures++
		}
		limit(1024)
		w.call("git_diff", nil, "+two")
		w.session.Close()
	}
	if failures == 0 {
		t.Error("no call ran short")
	}
}

func TestGitInstalledElsewhere(t *testing.T) {
	w := newGitWorld(t, nil)
	w.sh(`mkdir -p ~/prefix/bin ~/prefix/libexec; cp "$(command -v git)" ~/prefix/libexec/git
		printf '#!/bin/sh\nexec %s/prefix/libexec/git "$@"\n' ~ >~/prefix/bin/git; chmod +x ~/prefix/bin/git`)
	w.env = append(w.env, "PATH="+w.home+"/prefix/bin:/usr/bin:/bin")
	out, err := w.command("doctor").CombinedOutput()
	if err != nil || !strings.Contains(string(out), "/prefix/bin/git") || !strings.Contains(string(out), "git runs in the sandbox") {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestGitOnTheBasicLevel(t *testing.T) {
	w := newGitWorld(t, nil)
	w.withoutNamespaces()
	w.sh(`signing; mkdir sub; git worktree add -q ../linked; echo two >a.txt; touch toolports.toml`)
	const commands = " --write --sandbox=basic --allow-cmd=true"
	for flags, refusal := range map[string]string{
		"--write --git-sign":                      "",
		"--write --git-run-hooks":                 "needs the full sandbox",
		"--write --git-run-hooks --git-sign":      "needs the full sandbox",
		"--write --git-run-hooks --sandbox=basic": "",
		commands:                                                 "",
		"--git-sign" + commands:                                  "--git-sign cannot go",
		"--root=sub --git-subfolder" + commands:                  "--git-subfolder cannot go",
		"--root=sub --git-subfolder --write":                     "",
		"--root=../linked" + commands:                            "linked worktree",
		"--root=../linked --write":                               "",
		"--root=../linked" + commands + " --sandbox=unsafe-none": "",
	} {
		out, err := w.command("call", append(strings.Fields(flags), "git_log")...).CombinedOutput()
		if (err == nil) != (refusal == "") || !strings.Contains(string(out), refusal) {
			t.Errorf("%s: %v, want %q:\n%s", flags, err, refusal, out)
		}
	}
	w.serve("--write", "--git-sign", "--config=toolports.toml", "--state=../state.db")
	w.call("git_add", gitAddAll, "Staged 1")
	w.call("git_commit", gitArgs{"message": "m"})
	w.call("get_diagnostics", nil, "git runs in the sandbox at the level basic")
}

// A command could write a filter into the settings that git is about to read.
func TestGitSettingsAreOutOfCommandsReach(t *testing.T) {
	w := newGitWorld(t, nil)
	w.sh(`mkdir ~/tmp ~/.cache`)
	w.env = append(w.env, "TMPDIR="+w.home+"/tmp")
	for flags, want := range map[string]string{"--exec-read": "tmp", "--exec-write": ".cache"} {
		w.serve(flags+"="+w.home+"/tmp", "--allow-cmd=true")
		w.call("git_status", nil)
		w.is(`cd; dirname $(ls -d tmp/toolports-git-* .cache/toolports-git-* 2>/dev/null || true)`, want)
		w.session.Close()
	}
}

func TestGitAsTheRepositorysOwner(t *testing.T) {
	for _, flags := range [][]string{{}, {"--git-sign", "--git-run-hooks"}} {
		t.Run(fmt.Sprint(flags), func(t *testing.T) {
			owner := &syscall.Credential{Uid: gitOtherUser, Gid: gitOtherUser}
			w := newGitWorld(t, owner)
			w.sh(`signing; hook post-checkout 'touch switched'; mkdir new; echo new >new/c.txt`)
			w.user = nil
			w.serve(append(flags, "--write")...)
			w.user = owner
			w.call("git_status", nil, "?? new/")
			w.call("write_file", gitArgs{"path": "made/deep/d.txt", "content": "made"})
			w.call("git_add", gitAddAll, "Staged 2")
			w.call("git_commit", gitArgs{"message": "second"})
			w.call("git_switch", gitArgs{"branch": "old", "create": true, "from": "HEAD~"})
			w.is(`ls -d made new 2>/dev/null || true`, "")
			w.call("git_switch", gitArgs{"branch": "main"})
			w.is(`cat new/c.txt; find . -user 0; git fsck`, "new")

			// A file that git cannot remove is no success.
			w.sh(`chmod 555 made/deep`)
			if text, ok := w.try("git_switch", gitArgs{"branch": "old"}); ok || !strings.Contains(text, "made/deep/d.txt") {
				t.Errorf("the switch left a file behind, and said: %s", text)
			}
		})
	}
}
