//go:build unix

package gittools_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	gittools "example.com/toolports.git/tools-git"
)

func TestFirstCommit(t *testing.T) {
	for _, flags := range []string{"", "--object-format=sha256", "--ref-format=reftable"} {
		t.Run(flags, func(t *testing.T) {
			w := newWorld(t, "")
			if w.sh(`rm -rf .git; git init -q `+flags+` || true`) != "" {
				t.Skip("this git lacks", flags)
			}
			w.call(`status`, "no commits yet", "?? sub/")
			w.call(`log`, "No commits yet")
			w.call(`branches`, "no commits yet")
			w.call(`show {"ref":"HEAD"}`, "not_found:", "no commits yet")
			w.call(`switch {"branch":"trunk","create":true}`)
			w.call(`commit {"message":"m"}`, "conflict:", "nothing is staged")
			w.call(`add {"paths":[".","./a.txt"]}`, "Staged 2")
			w.call(`add {"paths":["sub"],"unstage":true}`, "Unstaged 1")
			w.call(`diff {"staged":true}`, "+one", "!two")
			w.call(`commit {"message":" \n"}`, "invalid_input:")
			w.call(`commit {"message":"--amend $(x)\n\n# kept"}`, "on trunk as Tester <tester@example.com>")
			w.is(`git log --format=%B; git reflog | wc -l | tr -d ' '; git fsck --no-dangling`, "--amend $(x)\n\n# kept\n\n1")
			w.call(`show {"ref":"trunk"}`, "    # kept", "+one")
			if _, err := w.repo.AddWorktree(t.Context(), gittools.AddWorktreeArgs{Dir: w.dir + "/tree", Branch: "side"}); err != nil {
				t.Fatal(err)
			}
			w.is(`git -C ../tree status -sb`, "## side")
		})
	}
}

func TestIdentity(t *testing.T) {
	w := newWorld(t, `rm ../.gitconfig; echo 2 >a.txt; git add a.txt`)
	w.call(`commit {"message":"m"}`, "unavailable:", "user.name")
	w.sh(`printf '[user]\nname=Work\nemail=work@example.com\n' >../work; git config --global "includeIf.gitdir:$HOME/root/.path" work
		echo '*.tmp' >../ignored; git config --global core.excludesFile '~/ignored'; touch x.tmp`)
	w.call(`commit {"message":"m"}`, "Work <work@example.com>")
	w.call(`status`, "clean")
	w.call(`add {"paths":["x.tmp"]}`, "invalid_input:", "ignored")
}

func TestOddNamesAndContent(t *testing.T) {
	w := newWorld(t, `for n in żółw.txt 'é"q.txt' 'p[1].go' p1.go ' b/x' -rf ':(top)y' "$(printf 'new\nline')"; do mkdir -p "./$(dirname -- "$n")"; echo x >"./$n"; done
		printf 'na\357ve\r\n' >latin; printf '\377\376h\0i\0\n\0' >wide; printf '\0\1' >bin; git config color.ui always; git config diff.noprefix true`)
	w.call(`status`, "?? żółw.txt", `?? é"q.txt`, `?? "new\nline"`)
	w.call(`add {"paths":["p[1].go"]}`, "Staged 1 file: p[1].go")
	w.call(`add {"paths":["*.go"]}`, "not_found:")
	w.call(`add {"paths":["\"new\\nline\"", ":(top)y", "-rf", "`+w.root+`/żółw.txt"]}`, "Staged 4")
	w.call(`add {"paths":["."]}`)
	w.call(`diff {"staged":true,"stat":true}`, "added  b/x +1", `added é"q.txt +1`, `added "new\nline" +1`, "bin binary")
	w.call(`commit {"message":"odd"}`)
	w.call(`show {"ref":"HEAD"}`, "+++ b/żółw.txt", "+na\uFFFDve\r\n", "not UTF-8", "!\x1b")
	w.call(`show {"ref":"HEAD","path":"wide"}`, "hi")
	w.call(`show {"ref":"HEAD:bin"}`, "binary file of 2 bytes")
	w.call(`blame {"path":"é\"q.txt"}`, "odd\n1\tx")
	w.sh(`rm -r sub a.txt; echo file >sub; mkdir a.txt; echo in >a.txt/in`)
	w.call(`add {"paths":["."]}`, "Staged 4")
	w.is(`git diff --name-only; git ls-files sub a.txt`, "a.txt/in\nsub")
}

func TestBadArguments(t *testing.T) {
	w := newWorld(t, `git branch feature`)
	for _, line := range []string{
		`log {"ref":"--output=x"}`, `log {"ref":"main..--output=x"}`, `log {"since":"--output=x"}`, `log {"grep":"a\nb"}`, `show {"ref":"--output=x"}`,
		`diff {"from":"--output=x"}`, `diff {"from":"HEAD","to":"--output=x"}`, `diff {"to":"HEAD"}`, `blame {"path":"a.txt","ref":"--output=x"}`,
		`blame {"path":"a.txt","offset":9}`, `blame {"path":"sub"}`, `show {"ref":"HEAD","offset":999}`, `switch {"branch":"--detach"}`, `switch {"branch":"a b","create":true}`,
		`switch {"branch":"@{-1}"}`, `switch {"branch":"x","create":true,"from":"--orphan"}`, `add {"paths":[]}`,
	} {
		w.call(line, "invalid_input:")
	}
	w.call(`log {"grep":"--output=x","author":"--output=x","paths":["--output=x"]}`, "No commits match")
	w.call(`log {"grep":"FIRST","author":"tester","since":"2 weeks ago"}`, "first")
	w.call(`log {"since":"2037-01-01"}`, "No commits match")
	w.call(`show {"ref":"featrue"}`, "not_found:", `did you mean "feature"`)
	w.call(`diff {"paths":["*.txt"]}`, "not_found:", "literal")
	w.call(`diff {"paths":["sub"],"from":"feature...main"}`, "No changes")
	w.call(`status`, "clean")
}

func TestPagesAddUp(t *testing.T) {
	w := newWorld(t, `seq -f 'line number %g of a long file' 4113 >long; save long; head -c 99999 /dev/zero | tr '\0' x >a.txt`)
	next := regexp.MustCompile(`continue with offset=(\d+)\]$`)
	for _, start := range []string{`blame {"path":"long"`, `show {"ref":"HEAD"`, `show {"ref":"HEAD:long"`, `diff {"from":"HEAD~","to":"HEAD"`} {
		seen, pages := 0, 0
		for offset := []string{"", "0"}; offset != nil; pages++ {
			text := w.call(start+`,"offset":`+offset[1]+`}`, "!left out")
			for line := range strings.Lines(text) {
				if strings.Contains(line, fmt.Sprintf("line number %d of", seen+1)) {
					seen++
				} else if strings.Contains(line, "line number") {
					t.Fatalf("%s: after line %d came %q", start, seen, line)
				}
			}
			offset = next.FindStringSubmatch(text)
		}
		if seen != 4113 || pages < 2 {
			t.Errorf("%s: %d lines in %d pages", start, seen, pages)
		}
	}
	w.call(`diff`, "[… 98000 more bytes]")
	w.call(`log {"limit":1}`, "long", "offset=1")
	w.call(`log {"offset":1}`, "first", "!long", "!offset")
}

func TestMergeConflict(t *testing.T) {
	w := newWorld(t, `git switch -qc side; echo side >sub/b.txt; echo "s$SECRET" >sub/.env; save side; git switch -q main; echo main >sub/b.txt; echo "m$SECRET" >sub/.env; save main; git merge side || true`)
	w.call(`status`, "a merge is in progress", "UU sub/b.txt (conflict)")
	w.call(`diff`, "+<<<<<<< HEAD", "+side", "!.env")
	w.call(`diff {"staged":true}`, "Unmerged path sub/b.txt", "!.env")
	w.call(`add {"paths":["sub/b.txt"],"unstage":true}`, "conflict:")
	w.root += "/sub"
	w.open(gittools.Options{Write: true, Subfolder: true})
	w.call(`diff`, "+++ b/b.txt", "!sub/", "!.env")
	w.call(`diff {"staged":true}`, "!sub/", "!.env")
	w.sh(`git checkout -q HEAD .env`)
	w.call(`commit {"message":"m"}`, "conflict:", "b.txt")
	w.call(`switch {"branch":"side"}`, "denied:")
	w.sh(`echo both >b.txt`)
	w.call(`add {"paths":["b.txt"]}`)
	w.call(`commit {"message":"merged"}`)
	w.call(`show {"ref":"HEAD"}`, "Merge of", "-main\n+both")
}

func TestSwitchLosesNothing(t *testing.T) {
	w := newWorld(t, `git switch -qc side; echo side >a.txt; echo built >out; save side; git switch -q main; echo out >.git/info/exclude; echo mine >a.txt; git pack-refs --all`)
	w.call(`switch {"branch":"side"}`, "conflict:")
	w.sh(`test "$(cat a.txt)" = mine; git checkout -q a.txt; echo mine >out`)
	w.call(`switch {"branch":"side"}`, "conflict:")
	w.sh(`test "$(cat out)" = mine; rm out; echo carried >sub/b.txt`)
	w.call(`switch {"branch":"side"}`, "On branch side")
	w.is(`cat a.txt sub/b.txt`, "side\ncarried")
	w.call(`switch {"branch":"main","create":true}`, "conflict:")
	w.call(`switch {"branch":"mian"}`, "not_found:", `"main"`)
	w.sh(`git switch -q --detach; save adrift`)
	w.call(`status`, "HEAD detached")
	w.call(`switch {"branch":"main"}`, "conflict:", "no branch")
	w.call(`switch {"branch":"kept","create":true}`)
	w.call(`branches`, "* kept", "  side")
	w.sh(`touch .git/index.lock; echo 3 >a.txt`)
	w.call(`status`, " M a.txt")
	w.call(`add {"paths":["."]}`, "conflict:", "lock")
}

func TestSubfolder(t *testing.T) {
	w := newWorld(t, `echo "$SECRET" >a.txt; save "$SECRET"; echo "2$SECRET" >a.txt; echo 2 >>sub/b.txt`)
	w.root += "/sub"
	if _, err := gittools.New(w.root, gittools.Options{}); !errors.Is(err, core.ErrNotFound) {
		t.Errorf("without the option: %v", err)
	}
	w.open(gittools.Options{Write: true, Subfolder: true})
	w.call(`status`, " M b.txt", "!a.txt")
	w.call(`diff {"from":"HEAD~"}`, "+++ b/b.txt", "!a.txt")
	w.call(`log`, "first")
	w.call(`branches`, "main")
	w.call(`show {"ref":"HEAD"}`, "not_found:")
	w.call(`show {"ref":"HEAD","path":"."}`, "b.txt", "!a.txt")
	w.call(`show {"ref":"HEAD:../a.txt"}`, "denied:")
	w.call(`blame {"path":"b.txt"}`, "1\ttwo\nnot committed yet\n2\t2")
	w.call(`add {"paths":["."]}`, "Staged 1 file: b.txt")
	w.sh(`git add ../a.txt`)
	w.call(`commit {"message":"m"}`, "denied:")
}

func TestRootIsASubmodule(t *testing.T) {
	w := newWorld(t, `git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add "$HOME/lib" lib; save lib; cd lib; echo 2 >a.txt; save second`)
	w.call(`diff`, "1 changed submodule")
	w.call(`add {"paths":["."]}`, "Staged 0", "not staged: lib")
	w.root += "/lib"
	w.open(gittools.Options{}).call(`status`, "1 ahead of and 0 behind origin/main")
}

func TestWorktrees(t *testing.T) {
	w := newWorld(t, `git worktree add -q ../plain`)
	ctx, repo := t.Context(), w.repo
	args := gittools.AddWorktreeArgs{Dir: w.dir + "/trees/child", Branch: "agent/1"}
	remove := gittools.RemoveWorktreeArgs{Dir: args.Dir}
	expect := func(code core.Code, err error) {
		t.Helper()
		if core.CodeOf(err) != code {
			t.Fatalf("got %v, want the code %q", err, code)
		}
	}

	// A call that dies before its checkout is finished by the next.
	dying, die := context.WithCancel(ctx)
	defer die()
	w.beforeEachProcess(func(c core.Command) {
		if c.Args[0] == "read-tree" {
			die()
		}
	})
	_, err := w.repo.AddWorktree(dying, args)
	expect(core.ErrCanceled, err)
	tree, err := repo.AddWorktree(ctx, args)
	expect("", err)
	w.is(`git worktree prune; cd ../trees/child; git status -sb; cat a.txt; echo work >a.txt`, "## agent/1\none")
	if again, err := repo.AddWorktree(ctx, args); err != nil || again != tree || tree.Root != args.Dir {
		t.Errorf("a replay gave %v, %v, want %v", again, err, tree)
	}
	_, err = repo.AddWorktree(ctx, gittools.AddWorktreeArgs{Dir: w.dir + "/new", Branch: "main"})
	expect(core.ErrConflict, err)
	if trees, err := repo.Worktrees(ctx); err != nil || len(trees) != 3 || trees[0].Branch != "main" || trees[1].Branch != "plain" || trees[2] != tree {
		t.Errorf("Worktrees = %v, %v", trees, err)
	}
	expect(core.ErrConflict, repo.RemoveWorktree(ctx, remove))
	expect(core.ErrInvalidInput, repo.RemoveWorktree(ctx, gittools.RemoveWorktreeArgs{Dir: w.root, DiscardChanges: true}))
	expect(core.ErrInvalidInput, repo.RemoveWorktree(ctx, gittools.RemoveWorktreeArgs{Dir: w.dir + "/trees", DiscardChanges: true}))

	main := w.root
	w.root = tree.Root
	w.open(gittools.Options{Write: true})
	w.call(`switch {"branch":"main"}`, "conflict:", "another worktree")
	w.call(`add {"paths":["."]}`)
	w.call(`commit {"message":"done"}`, "on agent/1")
	expect("", repo.RemoveWorktree(ctx, remove))
	expect("", repo.RemoveWorktree(ctx, remove))
	w.root = main
	w.is(`git show agent/1:a.txt; git worktree list | grep -c .; ls ../trees`, "work\n2")
}
