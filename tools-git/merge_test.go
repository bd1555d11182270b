//go:build unix

package gittools_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	gittools "example.com/toolports.git/tools-git"
)

// twoSides has main, and side with two commits, of which the first conflicts.
const twoSides = `git switch -qc side; echo side >a.txt; git add -A; git commit -qm "#1 the side's" --author "O'Other <o@example.com>"
	echo more >c.txt; save more; git switch -q main; echo main >a.txt; save main; git tag start`

// describe prints all that two repositories must agree on.
const describe = `git status --porcelain=v2 --branch | grep -v branch.oid; git ls-files -s; git log --format='%T %an %s' --topo-order | sed 's/ Merge .*/ Merge/'
	git stash list --format=%T; for f in $(git ls-files -co | sort -u); do test ! -f $f || sed -E 's/^(<{7}|>{7}).*/\1/' $f; done
	ls .git | grep -E '^(MERGE_HEAD|CHERRY_PICK_HEAD|REVERT_HEAD|rebase-merge|sequencer)$' || true`

func TestPlainGitAndWeFinishEachOthersWork(t *testing.T) {
	for _, c := range []struct{ setUp, action, ref, plain string }{
		{"", "merge", "side", "merge"}, {"git switch -q side", "rebase", "main", "rebase"},
		{"", "cherry_pick", "side~1", "cherry-pick"}, {"echo later >a.txt; save later", "revert", "start", "revert"},
	} {
		for _, ending := range []string{"continue", "abort"} {
			outcomes := map[string]bool{}
			for _, who := range []string{"git git", "we git", "git we", "we we"} {
				w := newWorld(t, twoSides+"\n"+c.setUp+"\necho mine >untracked")
				if strings.HasPrefix(who, "we") {
					w.call(fmt.Sprintf(`merge {"action": %q, "ref": %q}`, c.action, c.ref), "conflicts in 1 file: a.txt", "abort")
					w.call(`merge {"action": "continue"}`, "conflict:", "a.txt")
				} else {
					w.sh("! git " + c.plain + " " + c.ref)
				}
				w.call(`add {"paths": ["a.txt"]}`, "markers", "a.txt:1, a.txt:5")
				w.sh("echo both >a.txt; git add a.txt")
				if strings.HasSuffix(who, "we") {
					w.call(`merge {"action": "` + ending + `"}`)
				} else {
					w.sh("git -c core.editor=true -c commit.cleanup=whitespace -c core.commentChar=% " + c.plain + " --" + ending)
				}
				outcomes[w.sh(describe)] = true
			}
			if len(outcomes) != 1 {
				t.Errorf("%s and %s: %v", c.action, ending, outcomes)
			}
		}
	}
}

func TestAnAbortKeepsOtherWork(t *testing.T) {
	for _, begin := range []string{`"merge", "ref": "side"`, `"cherry_pick", "ref": "side~1"`} {
		w := newWorld(t, twoSides+"; echo mine >sub/b.txt; echo loose >loose")
		w.call(`merge {"action": ` + begin + `}`)
		w.call(`add {"paths": ["."]}`)
		w.sh("echo main >a.txt; rm -f c.txt")
		w.call(`merge {"action": "abort"}`, "a.txt", "other changes: loose, sub/b.txt")
		w.is("git status --short; cat a.txt sub/b.txt", "M sub/b.txt\n?? loose\nmain\nmine")
	}
}

func TestARefusedStashLeavesTheIndex(t *testing.T) {
	w := newWorld(t, "echo n >n; git add -N n; git rm -q --cached a.txt")
	before := w.sh("git status --short")
	w.call(`stash {"action": "push"}`, "conflict:", "would be lost")
	w.is("git status --short", before)
}

func TestASeriesOfPlainGitsGoesOn(t *testing.T) {
	for ending, want := range map[string]string{"continue": "more\n#1 the side's\nmain\nfirst", "abort": "main\nfirst"} {
		w := newWorld(t, twoSides+"\n! git cherry-pick side~1 side; echo both >a.txt; git add a.txt")
		w.call(`merge {"action": "` + ending + `"}`)
		w.is("git log --format=%s; git status --short; test ! -e .git/sequencer", want)
	}
}

func randomEdits(random *rand.Rand) (script string) {
	for range 1 + random.IntN(2) {
		file := fmt.Sprint("f", random.IntN(4))
		switch random.IntN(10) {
		case 0:
			script += "rm -f " + file + "\n"
		case 1:
			script += fmt.Sprintf("test ! -f %s || mv %[1]s f%d\n", file, 4+random.IntN(3))
		case 2:
			script += fmt.Sprintf("test ! -f %s || chmod +x %[1]s\n", file)
		default:
			script += fmt.Sprintf("test -f %s || seq 20 | sed s/^/%[1]s/ >%[1]s; sed -i '%ds/.*/%d/' %[1]s\n", file, 1+6*random.IntN(4), random.IntN(3))
		}
	}
	return script
}

var seeds = flag.Uint64("seeds", 4, "how many random histories to compare with plain git on")

func TestAgreesWithPlainGit(t *testing.T) {
	const commit = "git add -A; git commit -q --allow-empty -m "
	for seed := range *seeds {
		random := rand.New(rand.NewPCG(seed, 16))
		history := "for f in f0 f1 f2 f3; do seq 20 | sed s/^/$f/ >$f; done; save base; git branch side\n"
		for i := range 6 {
			history += fmt.Sprintf("git switch -q %s\n%s%sc%d\n", []string{"side", "main"}[i%2], randomEdits(random), commit, i)
		}
		w := newWorld(t, history+"cp -a . ../plain")
		both := func(script string) { w.sh(script + "\ncd ../plain\n" + script) }
		for range 14 {
			ref := []string{"side", "side~1", "side~2", "HEAD~1", "HEAD~2"}[random.IntN(5)]
			moves := [][2]string{
				{`merge {"action": "merge", "ref": "REF"}`, "merge REF"}, {`merge {"action": "rebase", "ref": "REF"}`, "rebase REF"},
				{`merge {"action": "cherry_pick", "ref": "REF"}`, "cherry-pick REF"}, {`merge {"action": "revert", "ref": "REF"}`, "revert REF"},
				{`reset {"ref": "REF"}`, "reset --soft REF"}, {`restore {"paths": ["."], "from": "REF"}`, "restore --source REF ."}, {`restore {"paths": ["."]}`, "restore ."},
				{`stash {"action": "push"}`, "stash"}, {`stash {"action": "pop"}`, "stash pop"}, {`commit {"amend": true}`, "commit --amend --no-edit"},
			}
			move := moves[random.IntN(len(moves))]
			if !strings.HasPrefix(move[0], "merge") {
				both(randomEdits(random) + []string{"", "git add -A"}[random.IntN(2)])
			} else {
				both(commit + "wip")
			}
			compare := func(ours, plain string) {
				tool, input, _ := strings.Cut(ours, " ")
				res, _ := w.set.Call(t.Context(), core.Call{Tool: "git_" + tool, Input: []byte(input)})
				if strings.Contains(res.Text, "would be lost") || strings.Contains(res.Text, "has uncommitted changes") { // plain git puts that file at risk
					plain = "status"
				}
				// Where a pick changes nothing, plain git waits to be told to skip it.
				said := w.sh("cd ../plain; git -c core.editor=true " + plain + " 2>&1 || test -n \"$(git status -s -uno)\" || git cherry-pick --abort 2>&1 || true")
				if got, want := w.sh(describe), w.sh("cd ../plain; "+describe); got != want {
					t.Fatalf("seed %d, git %s: we said\n%s\nand git\n%s\n%s", seed, plain, res.Text, said, w.sh("("+describe+") >../ours; cd ../plain; ("+describe+") | diff ../ours - || true"))
				}
			}
			compare(strings.ReplaceAll(move[0], "REF", ref), strings.ReplaceAll(move[1], "REF", ref))
			for w.sh("git ls-files -u") != "" {
				verb, _, _ := strings.Cut(move[1], " ")
				both("sed -i '/^[<>]\\{7\\}/d' f*; git add -A")
				if verb != "stash" {
					ending := []string{"continue", "continue", "abort"}[random.IntN(3)]
					compare(`merge {"action": "`+ending+`"}`, verb+" --"+ending)
				}
			}
		}
	}
}

func TestStash(t *testing.T) {
	w := newWorld(t, "echo $SECRET >.env; save secret; echo changed | tee .env a.txt; echo new >new; git add new; echo loose >loose")
	w.call(`stash {"action": "push", "message": "first"}`, "2 files: a.txt, new", "1 untracked", "1 protected")
	w.is("git status --short; git stash list", "M .env\n?? loose\nstash@{0}: On main: first")
	w.sh("echo other >sub/b.txt; git stash -qu -- sub loose")
	w.call(`stash {"action": "list"}`, "0 ", "WIP on main", "1 ", "first")
	w.call(`stash {"action": "pop", "index": 1}`, "a.txt, new")
	w.call(`stash {"action": "pop"}`, "loose, sub/b.txt")
	w.is("git status --short; git stash list", "M .env\n M a.txt\nA  new\n M sub/b.txt\n?? loose")
	w.call(`stash {"action": "drop"}`, "not_found:")
	w.sh("git stash -q")
	w.call(`stash {"action": "pop"}`, "denied:")
	w.call(`stash {"action": "drop"}`, "Dropped 0 "+w.sh("git rev-parse --short=10 stash"))
}

// operations each bring side's change of a.txt into main.
var operations = map[string]string{
	`merge {"action": "merge", "ref": "side"}`: "git merge side", `merge {"action": "rebase", "ref": "side"}`: "git rebase side",
	`merge {"action": "cherry_pick", "ref": "side"}`: "git cherry-pick side", `merge {"action": "revert", "ref": "undone"}`: "git revert undone",
	`stash {"action": "pop"}`: "git stash pop",
}

// withSide makes a change on side, and in the stash, and a commit that undoes it.
func withSide(t *testing.T, change, onMain string) *world {
	return newWorld(t, `git switch -qc side; `+change+`; git add -Af; git stash -q; git stash apply -q --index; git commit -qm side
		git switch -qc undone; git revert --no-edit side; git switch -q main; echo main >>sub/b.txt; save main; `+onMain)
}

func TestTheRepositoryRunsNothingInAMerge(t *testing.T) {
	const traps = `echo ours >a.txt; echo '* merge=ours' >.gitattributes; save ours; git config merge.ours.driver "$MARK"; git config core.editor "$MARK"
		git config sequence.editor "$MARK"; git config core.fsmonitor "$MARK"; git config pull.twohead "$MARK"
		for h in pre-rebase post-merge pre-merge-commit post-rewrite post-commit post-checkout post-index-change reference-transaction; do cp $MARK .git/hooks/$h; done`
	for call, plain := range operations {
		w := withSide(t, "echo theirs >a.txt", traps)
		w.ran()
		w.call(call, "conflicts in 1 file")
		if !strings.HasPrefix(call, "stash") {
			w.call(`merge {"action": "abort"}`)
		}
		w.call(`restore {"paths": ["."], "from": "HEAD"}`)
		if w.ran() {
			t.Errorf("%s ran a program", call)
		}
		w.sh("git -c core.fsmonitor= -c core.hooksPath=/dev/null reset -q --hard; git config --unset pull.twohead; " + plain + " || true")
		if !w.ran() {
			t.Errorf("the control, %s, ran none", plain)
		}
	}
	withSide(t, "echo theirs >a.txt", traps).call(`merge {"action": "merge", "ref": "side"}`, `merge drivers are not run`, `"ours"`)
}

func TestAPlantedPlanIsNotFollowed(t *testing.T) {
	for _, plant := range []string{`echo "exec $MARK" >>git-rebase-todo`, `echo "x $MARK" >git-rebase-todo`, `ln -s $MARK $HOME/git-merge-evil; echo evil >strategy`} {
		w := newWorld(t, twoSides+"\ngit switch -q side; ! git rebase main; git add -A; cd .git/rebase-merge; "+plant)
		w.call(`merge {"action": "continue"}`, "denied:", "plain git")
		if w.ran() {
			t.Error(plant, "ran")
		}
		w.sh("cp -a . ../copy; cd ../copy; PATH=$HOME:$PATH git -c core.commentChar=% -c core.editor=true rebase --continue || true")
		if !w.ran() {
			t.Error("the control of", plant, "did not run")
		}
		w.call(`merge {"action": "abort"}`, "side is at")
	}
	w := newWorld(t, twoSides+"\ngit switch -q side; ! git rebase main; git add -A; echo refs/heads/main >.git/rebase-merge/head-name")
	w.call(`merge {"action": "continue"}`, "conflict:", "not where")
}

func TestNoOperationWritesWhatItMustNot(t *testing.T) {
	for _, c := range []struct{ change, onMain, code string }{
		{"echo $SECRET >.env", "", "denied:"},
		{"echo new >sub/new", "git mv sub .ssh; echo two >.ssh/b.txt; save moved", "denied:"},
		{"echo new >new", "echo new >.git/info/exclude; echo mine >new", "conflict:"},
		{"echo new >new", "echo .env >.git/info/exclude; mkdir new; echo $SECRET >new/.env", "conflict:"},
		{"mkdir new; echo new >new/x", "echo new >.git/info/exclude; ln -s .git/hooks new", "conflict:"},
		{"echo theirs >a.txt", "echo mine >a.txt", "conflict:"},
	} {
		for call := range operations {
			w := withSide(t, c.change, c.onMain)
			const state = "git status --short --ignored --branch; git rev-parse HEAD; find . -type f -not -path './.git/[!h]*' | sort | xargs cat"
			before := w.sh(state)
			w.call(call, c.code)
			w.is(state, before)
		}
	}
	w := withSide(t, "echo $SECRET >.env", "")
	w.call(`reset {"ref": "side"}`, "denied:")
	w.open(gittools.Options{Write: true, Paths: core.PathPolicyFunc(func(string, core.Access) bool { return true })})
	w.call(`merge {"action": "merge", "ref": "side"}`, "done")
	w.is("git log -1 --format=%s", "Merge branch 'side'")
}

func TestRestore(t *testing.T) {
	w := newWorld(t, `echo $SECRET | tee .env notes; echo salt >>notes; save secrets; git mv notes id_rsa; save moved
		echo changed | tee .env a.txt loose; rm -r sub; echo later >later; git add -N later`)
	w.call(`restore {"paths": ["."]}`, "2 files: a.txt, sub/b.txt", "1 protected")
	w.is("git status --short; cat later", "M .env\n A later\n?? loose\nlater")
	w.call(`restore {"paths": [".env"]}`, "denied:")
	w.call(`restore {"paths": ["notes"], "from": "HEAD~1"}`, "denied:", "renamed")
	w.call(`restore {"paths": ["loose"]}`, "not_found:")
	w.sh("rm a.txt; mkdir a.txt; echo $SECRET >a.txt/.env")
	w.call(`restore {"paths": ["a.txt"]}`, "conflict:", "would be lost")
}

func TestRewritesNameTheOldCommit(t *testing.T) {
	w := newWorld(t, twoSides)
	old := func() string { return w.sh("git rev-parse --short=10 HEAD") }
	w.call(`commit {"amend": true, "message": "reworded"}`, "replaces "+old())
	w.call(`reset {"ref": "HEAD~1"}`, "was at "+old())
	w.is("git status --short; cat a.txt", "M  a.txt\nmain")
	w.sh("git reset -q --hard; echo new >new; save new")
	w.call(`merge {"action": "rebase", "ref": "side"}`, "was at "+old(), "1 new commit")
	w.call(`commit {}`, "invalid_input:")
}

func TestShowAndLogAdditions(t *testing.T) {
	w := newWorld(t, `echo "needle $SECRET" >.env; save hidden; printf 'x\nneedle' >unended; save added; echo y >unended; save removed
		git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lib; touch .gitmodules; git config hook.lint.event pre-commit`)
	if got := w.call(`show {"ref": "HEAD", "path": "a.txt"}`); got != "one\n" {
		t.Errorf("%q", got)
	}
	w.call(`show {"ref": "HEAD~1", "path": "unended"}`, "needle\n[the file has no newline at its end]")
	w.call(`show {"ref": "HEAD~1", "path": "unended", "limit": 1}`, "x\n[1 more; continue with offset=2]")
	w.call(`show {"ref": "HEAD", "stat": true}`, "modified unended +1 -2", "!@@")
	w.call(`log {"contains": "needle"}`, "added", "removed", "!hidden")
	w.call(`log {"contains": "needle", "limit": 1, "offset": 1}`, "added", "!removed", "!more follow")
	w.call(`log {"contains": "hunter2"}`, "No commits match")
	w.is("git log -S hunter2 --format=%s", "hidden")
	w.call(`status`, "inside submodules were not looked at")
	w.call(`commit {"message": "m"}`, "pre-commit (defined in git's configuration)")
}

func TestATreelessClone(t *testing.T) {
	w := newWorld(t, `git rm -q a.txt; save second; echo 3 >>sub/b.txt; save third; git config uploadpack.allowFilter true
		git clone -q --filter=tree:0 file://$PWD ../clone; echo edit >>../clone/sub/b.txt`)
	w.root = w.dir + "/clone"
	w.open(gittools.Options{}).call("diff", "+edit")
}

func TestMergesAreSignedAndHooked(t *testing.T) {
	need(t, "ssh-keygen")
	w := withSide(t, "echo theirs >a.txt", `ssh-keygen -q -t ed25519 -N '' -f ~/key; git config --global gpg.format ssh; git config --global user.signingKey ~/key
		cp $MARK .git/hooks/post-merge`)
	w.open(gittools.Options{Write: true, Sign: true, Hooks: true})
	w.call(`merge {"action": "rebase", "ref": "side"}`)
	w.sh("git cat-file commit HEAD | grep -q gpgsig")
	w.call(`merge {"action": "merge", "ref": "undone"}`)
	w.sh("git cat-file commit HEAD | grep -q gpgsig")
	if _, err := os.Stat(w.dir + "/ran"); err != nil {
		t.Error("post-merge did not run")
	}
}
