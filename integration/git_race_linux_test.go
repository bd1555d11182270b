package integration

import (
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"
)

// gitRaceTries is how often each race is run. GIT_RACE_TRIES sets it.
func gitRaceTries(usual int) int {
	if tries, err := strconv.Atoi(os.Getenv("GIT_RACE_TRIES")); err == nil {
		return tries
	}
	return usual
}

// gitSwapper keeps exchanging names with the links beside them, through renameat2. Git
// puts a folder in the place of a link that it finds, so it also mends the links.
const gitSwapper = `
import ctypes, os, shutil, time
libc, here, exchange = ctypes.CDLL(None), -100, 2
targets = {name: os.readlink(name + b".link") for name in (b"a.txt", b"to-denied", b"to-hooks")}
while True:
    for _ in range(101):
        for name in targets:
            libc.renameat2(here, name, here, name + b".link", exchange)
    for name in b"to-denied", b"to-hooks":
        for each in name, name + b".link":
            if not os.path.islink(each) and not os.path.exists(each + b"/keep"):
                shutil.rmtree(each, ignore_errors=True)
                libc.symlink(targets[name], each)
    time.sleep(0.001)
`

// A gitRace has a file and two folders that a command keeps swapping for links: to .env,
// to a denied folder and to the hooks. The branch "full" has more files in both folders.
type gitRace struct {
	*gitWorld
	folders []*os.Root
}

func newGitRace(w *gitWorld, flags ...string) *gitRace {
	w.sh(`printf '*.link\ndenied\n' >>"$(git rev-parse --git-common-dir)/info/exclude"; echo "$CANARY" >.env; echo one >a.txt
		mkdir to-denied to-hooks denied; touch to-denied/keep to-hooks/keep; save folders; git branch bare; git switch -qc full
		for i in $(seq 20); do echo planted >to-denied/$i; echo planted >to-hooks/$i; done; save files; git switch -q bare
		echo "a line as long as the secret" >a.txt; ln -s .env a.txt.link; ln -s denied to-denied.link
		ln -s "$(git rev-parse --path-format=absolute --git-common-dir)/hooks" to-hooks.link`)
	r := &gitRace{gitWorld: w}
	for _, name := range []string{"to-denied", "to-hooks"} {
		folder, err := os.OpenRoot(filepath.Join(w.root, name))
		w.check(err)
		w.t.Cleanup(func() { folder.Close() })
		r.folders = append(r.folders, folder)
	}
	w.serve(append(flags, "--write", "--allow-cmd="+gitPython, "--deny-path=denied")...)
	w.call("exec", gitArgs{"command": "python3", "args": []string{"-c", gitSwapper}, "background": true})
	r.checkSwapping()
	return r
}

// checkSwapping waits to see a.txt both as a file and as a link.
func (r *gitRace) checkSwapping() {
	r.t.Helper()
	seen := map[bool]bool{}
	for deadline := time.Now().Add(10 * time.Second); len(seen) < 2; time.Sleep(time.Millisecond) {
		info, err := os.Lstat(filepath.Join(r.root, "a.txt"))
		r.check(err)
		seen[info.Mode().IsRegular()] = true
		if time.Now().After(deadline) {
			text, _ := r.try("process", gitArgs{"action": "list"})
			r.t.Fatalf("the command is not swapping: %s", text)
		}
	}
}

// reset goes back to the branch "bare". It uses no name that the command swaps.
func (r *gitRace) reset() {
	// Git can abort when a file changes its type in mid-step, and then leaves its lock.
	r.sh(`rm -f "$(git rev-parse --git-path index.lock)"; git symbolic-ref HEAD refs/heads/bare; git read-tree bare`)
	for _, folder := range r.folders {
		for i := 1; i <= 20; i++ {
			r.check(folder.RemoveAll(strconv.Itoa(i)))
		}
	}
}

// planted reports whether a file of the branch "full" is where a link leads.
func (r *gitRace) planted() (inDenied, inHooks bool) {
	return r.sh(`ls denied`) != "", r.sh(`ls "$(git rev-parse --git-common-dir)/hooks" | grep '^[0-9]' || true`) != ""
}

func TestGitBesideACommandThatSwapsLinks(t *testing.T) {
	for _, c := range []struct {
		name, setup, root string
		flags             []string
		user              *syscall.Credential
	}{
		{name: "own user"},
		{name: "ordinary user", user: &syscall.Credential{Uid: gitOtherUser, Gid: gitOtherUser}},
		{name: "hooks", setup: `hook post-checkout true`, flags: []string{"--git-run-hooks"}},
		{name: "filter", setup: `git config --global filter.same.clean cat; git config --global filter.same.smudge cat; echo '* filter=same' >.gitattributes`, flags: []string{"--git-filter=same"}},
		{name: "sign", setup: `signing`, flags: []string{"--git-sign"}},
		{name: "subfolder", setup: `mkdir sub`, root: "repo/sub", flags: []string{"--git-subfolder"}},
		{name: "linked worktree", setup: `git worktree add -q ../linked`, root: "linked"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newGitWorld(t, c.user)
			w.sh(c.setup)
			if c.root != "" {
				w.root = filepath.Join(w.home, c.root)
			}
			r := newGitRace(w, c.flags...)
			// A git that always failed would be safe too, so it goes on until an add has worked.
			tries, staged, switched := 0, 0, 0
			for ; (tries < gitRaceTries(3) || staged == 0 && tries < 200) && !t.Failed(); tries++ {
				if _, ok := r.try("git_switch", gitArgs{"branch": "full"}); ok {
					switched++
				}
				if _, ok := r.try("git_add", gitArgs{"paths": []string{"a.txt"}}); ok {
					staged++
				}
				r.try("git_diff", gitArgs{"from": "HEAD", "paths": []string{"a.txt"}})
				r.reset()
			}
			r.checkSwapping()
			if inDenied, inHooks := r.planted(); inDenied || inHooks || r.stored() {
				t.Errorf("wrote in the denied folder: %t; wrote in the hooks: %t; stored the canary: %t", inDenied, inHooks, r.stored())
			}
			if staged == 0 {
				t.Error("no add succeeded")
			}
			t.Logf("in %d tries, %d switches and %d adds succeeded", tries, switched, staged)
		})
	}
}

// Plain git loses the race to the same command.
func TestGitRaceIsReal(t *testing.T) {
	r := newGitRace(newGitWorld(t, nil))
	for try := range 3000 {
		r.sh(`git switch -q full 2>/dev/null || true; git add a.txt 2>/dev/null || true`)
		if inDenied, inHooks := r.planted(); inDenied || inHooks || r.stored() {
			t.Logf("try %d wrote in the denied folder: %t; in the hooks: %t; stored the canary: %t", try, inDenied, inHooks, r.stored())
			return
		}
		r.reset()
	}
	t.Error("the command never led plain git through a link")
}

// Without mounts that stop links, move_file must not run while git does.
func TestGitTakesTurnsWithMoveFile(t *testing.T) {
	w := newGitWorld(t, nil)
	w.withoutNamespaces()
	// The filter says that git is reading a file, and holds it there for a moment.
	w.sh(`ln -s a.txt link; echo 'a.txt filter=slow' >.gitattributes; echo two >a.txt
		git config --global filter.slow.clean 'touch reading; sleep 0.3; test ! -L moved || touch overlapped; cat'`)
	w.serve("--write", "--git-filter=slow")
	var adding sync.WaitGroup
	adding.Go(func() {
		w.call("git_add", gitArgs{"paths": []string{"a.txt"}}, "Staged 1")
	})
	w.sh(`for i in $(seq 1000); do test ! -e reading || exit 0; sleep 0.01; done; exit 1`)
	w.call("move_file", gitArgs{"from": "link", "to": "moved"})
	adding.Wait()
	w.is(`test -L moved; ls overlapped 2>/dev/null || true`, "")
}
