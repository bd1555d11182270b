//go:build unix

package undo_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/undo"
)

const project = `mkdir -p src/deep empty nested/.git locked shared; printf 'a\r\nb' >src/crlf; printf '\0\377' >src/deep/bin; chmod 600 src/crlf
	echo run >tool; chmod 751 tool; ln -s src/crlf link; ln -s /nowhere dangling; echo inner >nested/file; echo HEAD >nested/.git/HEAD
	echo x >"$(printf 'new\nline')"; echo kept >locked/file; chmod 555 locked; chmod 1775 shared; : >zero`

func TestEverythingComesBackExactly(t *testing.T) {
	for _, script := range []string{
		"chmod 755 locked; rm -rf src empty locked shared tool link dangling zero new* nested/file",
		"rm -r src; echo file >src; rm tool; mkdir -p tool/in; rm link; mkdir link; rmdir empty; ln -s .. empty",
		"mv src moved; ln -sfn tool dangling; cp -p tool old; echo nur >tool; touch -r old tool",
		"chmod 0 tool empty; chmod 400 src; chmod 700 shared; echo changed >locked/file",
	} {
		w := newWorld(t, undo.Options{}, project)
		before := w.picture()
		w.agent(script)
		after := w.picture()
		w.call("undo", `{"dry_run": true}`, "Dry run")
		w.looks(after)
		w.Close()
		w = openWorld(t, w.dir, undo.Options{})
		w.call("undo", `{}`, "This is step 2", "!left alone", "nested/.git (repository)")
		w.looks(before)
		w.call("undo", `{}`, "!left alone")
		w.looks(after)
	}
}

// Root may read and write whatever the modes say.
func TestAsAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("every other test runs as an ordinary user already")
	}
	again := exec.Command("/proc/self/exe", "-test.run=EverythingComesBack")
	again.Dir, again.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	if out, err := again.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

func TestTheUsersChangesStay(t *testing.T) {
	w := newWorld(t, undo.Options{}, "mkdir d; for f in a b c d/e; do echo old >$f; done")
	w.agent("echo agent | tee a b d/e >/dev/null; mkdir new; echo agent >new/own")
	w.user("echo user | tee b c new/mine >/dev/null; rm -r d")
	w.call("write_file", `{"path": "x/y/z", "content": "agent"}`)
	w.call("undo", `{"to": 0}`, "restored 1: a", "(conflict, since someone else changed it too): b, d/e", "holds other things): new")
	w.is("grep -r . * | tr '\\n' ' '; ls", "a:old b:user c:user new/mine:user a\nb\nc\nnew")
}

func TestSomePathsAndTheDiff(t *testing.T) {
	w := newWorld(t, undo.Options{}, "mkdir -p d/e; echo one >d/e/f; echo two >d/g; echo old >h; ln -s h link")
	w.agent("rm -r d")
	w.call("edit_file", `{"path": "link", "old_string": "old", "new_string": "new"}`)
	w.call("read_file", `{"path": "h"}`)
	w.call("changes", `{}`, "edit_file: changed h\n1 ", "sh: deleted d, d/e, d/e/f, d/g")
	w.call("changes", `{"path": "d/g"}`, "sh: deleted d/g", "!edit_file")
	w.call("changes", `{"step": 2}`, "--- a/h\n+++ b/h\n@@ -1 +1 @@\n-old\n+new")
	w.call("changes", `{"step": 1, "offset": 3}`, "-one", "!a folder")
	w.call("undo", `{"paths": ["d/e/f"]}`, "restored 3: d, d/e, d/e/f")
	w.is("cat h; find d", "new\nd\nd/e\nd/e/f")
	w.call("undo", `{"to": 9}`, "not_found")
	w.call("undo", `{"paths": ["../x"]}`, "denied")
}

func TestWhatIsNotRecordedIsNamedAndNeverDeleted(t *testing.T) {
	const layout = "echo 'build*\n*.log' >.gitignore; mkdir build; echo built >build/out; echo log >a.log; echo CANARY >.env; echo code >code; truncate -s 33M big"
	for script, left := range map[string]string{
		"rm .gitignore":                                       "",
		"mv build moved; mv a.log kept":                       "only copy): kept, moved, moved/out",
		"mv build/out out; mv a.log a.txt; echo more >>a.txt": "only copy): a.txt, out",
		"gzip big":                              "only copy): big.gz",
		"mkdir build2; echo x >b.log >build2/x": "not recorded: ignored): b.log, build2",
		"mv big code":                           "not recorded: too large): big, code",
		"mkdir -p repo/.git; echo CANARY >repo/.env; mkfifo pipe": "holds other things): repo",
	} {
		w := newWorld(t, undo.Options{}, layout+"; sleep 0.05") // so that those files are older than the call
		w.agent(script)
		after := w.picture()
		w.call("undo", `{}`, left, "protected", "!.env")
		now := w.picture()
		for path, content := range after {
			if now[path] != content {
				t.Errorf("%s: %s was changed", script, path)
			}
		}
		w.is("cat .gitignore | wc -l; cat ../store/*/history | grep -c CANARY || true; cat ../store/*/history | grep -c -m1 code", "2\n0\n1")
	}
}

func TestAPatchOutOfAnIgnoredFolderIsNotLost(t *testing.T) {
	w := newWorld(t, undo.Options{}, "echo data >.gitignore; mkdir data; echo rows >data/r.csv")
	w.call("apply_patch", `{"patch": "*** Begin Patch\n*** Update File: data/r.csv\n*** Move to: r.csv\n*** End Patch"}`, "moved")
	w.call("undo", `{}`, "only copy): r.csv")
	w.is("cat r.csv", "rows")
}

func TestAnOpenDatabaseIsLeftAlone(t *testing.T) {
	w := newWorld(t, undo.Options{}, "echo old | tee d.db d.db-wal d.db-shm")
	w.agent("echo new | tee d.db d.db-wal")
	w.call("undo", `{}`, "database open): d.db, d.db-wal")
	w.user("rm d.db-shm")
	w.call("undo", `{}`, "restored 2")
}

func TestIgnoringAFileDoesNotMakeItsChangeFinal(t *testing.T) {
	w := newWorld(t, undo.Options{}, "mkdir -p src gen/deep; echo code >src/a; echo gen >.gitignore")
	before := w.picture()
	w.agent("echo src >>.gitignore; echo ruined >src/a")
	w.call("undo", `{}`)
	w.looks(before)
	w.call("write_file", `{"path": "gen/deep/x", "content": ""}`)
	w.call("undo", `{}`, "Nothing was changed", "ignored): gen/deep/x")
}

func TestANewerRuleHidesOldSteps(t *testing.T) {
	w := newWorld(t, undo.Options{}, "echo CANARY >notes; echo a >a")
	w.agent("rm notes a")
	paths, err := core.NewPathPolicy(core.PathRules{Deny: []string{"notes"}})
	must(t, err)
	strict := openWorld(t, w.dir, undo.Options{Paths: paths})
	strict.call("changes", `{"step": 1}`, "-a", "!notes")
	strict.call("undo", `{}`, "!notes")
	w.is("ls", "a")
	w.call("undo", `{"to": 0}`)
	w.is("ls", "a\nnotes")
}

func TestBesideABackgroundProcess(t *testing.T) {
	var busy atomic.Bool
	w := newWorld(t, undo.Options{Background: busy.Load}, "echo old >a; echo old >b")
	busy.Store(true)
	w.agent("echo agent >a")
	w.user("echo someone >b")
	busy.Store(false)
	w.call("changes", `{}`, "while a background process ran: changed b")
	w.user("echo user >c")
	w.call("undo", `{}`, "restored 1: a", "perhaps by the user; to undo that too, name it in paths): b")
	w.is("cat a b c", "old\nsomeone\nuser")
	w.call("undo", `{"to": 0, "paths": ["."]}`, "name it in paths): b")
	w.call("undo", `{"paths": ["b"]}`)
	w.is("cat a b c", "old\nold\nuser")
}

func TestTheStoreIsBounded(t *testing.T) {
	const limit = 1 << 20
	w := newWorld(t, undo.Options{MaxBytes: limit}, "")
	var pictures []picture
	for range 30 {
		pictures = append(pictures, w.picture())
		w.agent("head -c 100000 /dev/urandom >data")
		files, _ := filepath.Glob(w.dir + "/store/*/history")
		if info, err := os.Stat(files[0]); err != nil || info.Size() > limit+4096 {
			t.Fatal(info.Size(), err)
		}
	}
	w.call("changes", `{}`, "dropped for room", "30 ")
	w.call("undo", `{"to": 0}`, "not_found", "dropped")
	w.call("undo", `{"to": 27}`)
	w.looks(pictures[27])

	w.agent("head -c 2000000 /dev/urandom >huge")
	w.agent("touch ran", "too_large", "did not run", ".gitignore")
	w.call("write_file", `{"path": ".gitignore", "content": "huge"}`, "created")
	w.is("ls", "data\nhuge")
	w.agent("touch ran", "!did not run")
}

func TestACallDoesNotRunWithoutItsStore(t *testing.T) {
	for script, want := range map[string]string{
		"touch ../store": "cannot be used",
		"mkdir ../store": "",
	} {
		w := newWorld(t, undo.Options{}, script)
		w.agent("touch ran", want)
		if _, err := os.Stat(w.root + "/ran"); (err == nil) != (want == "") {
			t.Errorf("%s: %v", script, err)
		}
	}
	w := newWorld(t, undo.Options{}, "")
	w.agent("touch first")
	w.user("sed -i 's/^toolports undo 1$/toolports undo 2/' ../store/*/history")
	w.agent("touch ran", "later version")
	if _, err := undo.New(w.root, undo.Options{Dir: w.root + "/store"}); err == nil {
		t.Error("a store in the workspace was accepted")
	}
}

func TestAStoreThatIsCutAnywhereStillOpens(t *testing.T) {
	w := newWorld(t, undo.Options{}, "echo 0 >a")
	w.agent("echo 1 >a")
	w.agent("echo 2 >a")
	files, _ := filepath.Glob(w.dir + "/store/*/history")
	whole, err := os.ReadFile(files[0])
	must(t, err)
	for size := 44; size < len(whole); size += 97 {
		must(t, os.WriteFile(files[0], whole[:size], 0o600))
		again := openWorld(t, w.dir, undo.Options{})
		before := again.picture()
		again.agent("echo 3 >a")
		again.call("undo", `{}`, "restored 1")
		again.looks(before)
	}
	must(t, os.WriteFile(files[0], []byte(strings.Replace(string(whole), "1\nr", "X\nr", 1)), 0o600))
	openWorld(t, w.dir, undo.Options{}).call("undo", `{}`, "damaged")
}

func TestTwoServersShareOneHistory(t *testing.T) {
	first := newWorld(t, undo.Options{}, project)
	before := first.picture()
	var all sync.WaitGroup
	for i, w := range []*world{first, first, openWorld(t, first.dir, undo.Options{})} {
		all.Go(func() {
			for round := range 10 {
				w.agent(fmt.Sprintf("mkdir -p d%d; echo %d >>d%[1]d/a; echo more >>tool", i, round))
				w.call("write_file", fmt.Sprintf(`{"path": "src/f%d", "content": "%d"}`, i, round))
			}
		})
	}
	all.Wait()
	first.call("undo", `{"to": 0}`, "!left alone")
	first.looks(before)
}

func TestAnUndoOfOnlyCachesNamesTheStepBefore(t *testing.T) {
	w := newWorld(t, undo.Options{}, "echo '*.pyc' >.gitignore; echo right >a.py")
	w.agent("echo wrong >a.py")
	w.agent("touch a.pyc")
	w.agent("mkdir cache; echo '*' >cache/.gitignore")
	w.call("undo", `{}`, "Nothing was changed", "undo to=0. That is step 1 ", "changed a.py")
	w.is("cat a.py", "wrong")
	w.call("undo", `{"to": 0}`, "restored 1: a.py", "!That is step")
	w.is("cat a.py", "right")

	// A step that is left for a conflict is the one that was meant.
	w.agent("echo agent >a.py")
	w.user("echo user >a.py")
	w.call("undo", `{}`, "Nothing was changed", "!That is step")
}
