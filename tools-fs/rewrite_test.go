package fstools_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
)

func patchOf(lines ...string) fstools.ApplyPatchArgs {
	return fstools.ApplyPatchArgs{Patch: strings.Join(lines, "\n") + "\n"}
}

func envelope(lines ...string) fstools.ApplyPatchArgs {
	return patchOf(slices.Concat([]string{"*** Begin Patch"}, lines, []string{"*** End Patch"})...)
}

func TestPatchesAsModelsWriteThem(t *testing.T) {
	const twice = "def a():\n  x\n  y\ndef b():\n  x\n  y\n"
	for _, c := range []struct {
		before string
		patch  fstools.ApplyPatchArgs
		after  string
	}{
		{"a\nb\nc\n", patchOf("--- a/f", "+++ b/f", "@@ -70,9 +80,1 @@", " a", "-b", "+B"), "a\nB\nc\n"},
		{"a\n\nb\n", patchOf("Here it is:", "```diff", "--- f.orig\t2026-01-01", "+++ f", "@@ ... @@", " a", "", "-b", "+B", "", "```"), "a\n\nB\n"},
		{twice, patchOf("--- f", "+++ f", "@@ -5 +5 @@", "-  x", "+  X"), "def a():\n  x\n  y\ndef b():\n  X\n  y\n"},
		{"-- a\nb\n", patchOf("--- f", "+++ f", "@@ -1 +1 @@", "--- a", "+++ a", "@@ -2 +2 @@", "-b", "+c", "-- ", "2.39"), "++ a\nc\n"},
		{"a\nb", patchOf("--- f", "+++ f", "@@", " b", "+c"), "a\nb\nc"},
		{"a\nb\nc\n", patchOf("--- f", "+++ f", "@@", " b", "-c", "+C", "@@", "-a", "+A", " b"), "A\nb\nC\n"},
		{"\ufeffa\r\nb\nc\r\n", patchOf("--- f", "+++ f", "@@", "-\ufeffa\r", "+\ufeffA\r", "+new", " b", " c"), "\ufeffA\r\nnew\r\nb\nc\r\n"},
		{"\xff\xfea\x00\r\x00\n\x00", patchOf("\ufeff--- f\r", "+++ f\r", "@@\r", "-a\r", "+é\r"), "\xff\xfe\xe9\x00\r\x00\n\x00"},
		{"caf\xe9\nb\n", envelope("*** Update File: f", " café", "-b", "+ü"), "caf\xe9\n\xfc\n"},
		{twice, envelope("*** Update File: f", "@@ def b():", "-  x", "+  X"), "def a():\n  x\n  y\ndef b():\n  X\n  y\n"},
		{twice, envelope("*** Update File: f", "@@", "-  y", "+  Y", "*** End of File"), "def a():\n  x\n  y\ndef b():\n  x\n  Y\n"},
		{"a\n", envelope("*** Update File: f", "@@", "+z", "", "*** Update File: f", "-z", "+Z"), "a\nZ\n"},
		{"a\n", envelope("*** Delete File: f", "*** Add File: f", "+new", "", "+end"), "new\n\nend\n"},
	} {
		w := writable(t, "f="+c.before)
		c.patch.DryRun = true
		contains(t, w.ok("apply_patch", c.patch), "nothing written")
		w.holds("f", c.before)
		c.patch.DryRun = false
		w.ok("apply_patch", c.patch)
		w.holds("f", c.after)
	}
}

func TestARefusedPatchChangesNothing(t *testing.T) {
	w := writable(t, "ok=1\n", "f=x\ny\nx\ny\n", "g=one\ntwo\n", "bin=\x00", ".env=CANARY\n", "link -> g", "../outside=CANARY\n")
	for _, c := range []struct {
		code  core.Code
		words string
		lines []string
	}{
		{core.ErrConflict, "fits at lines 1, 3", []string{"*** Update File: f", "-x", "+X"}},
		{core.ErrNotFound, "differs only in white space", []string{"*** Update File: g", "- one", "+1"}},
		{core.ErrConflict, "never overwrites", []string{"*** Add File: g", "+new"}},
		{core.ErrConflict, "never overwrites", []string{"*** Update File: f", "*** Move to: g"}},
		{core.ErrNotFound, "does not exist", []string{"*** Delete File: nothing"}},
		{core.ErrInvalidInput, "line 6 of the patch", []string{"*** Update File: g", "one", "+1"}},
		{core.ErrInvalidInput, "same lines", []string{"*** Update File: g", "-one", "+1", "@@", "-one", "+2"}},
		{core.ErrInvalidInput, "binary", []string{"*** Update File: bin", "+x"}},
		{core.ErrInvalidInput, "as it is", []string{"*** Update File: g", "-one", "+one\r"}},
		{core.ErrInvalidInput, "is a link", []string{"*** Delete File: link"}},
		{core.ErrDenied, "policy", []string{"*** Update File: .env", "*** Move to: shown"}},
		{core.ErrDenied, "policy", []string{"*** Add File: .git/hooks/pre-commit", "+x"}},
		{core.ErrDenied, "outside", []string{"*** Update File: ../outside", "-CAN", "+x"}},
	} {
		w.fails(c.code, "apply_patch", envelope(append([]string{"*** Update File: ok", "-1", "+2"}, c.lines...)...), c.words)
	}
	w.fails(core.ErrInvalidInput, "apply_patch", patchOf("*** Begin Patch", "*** Add File: new", "+half"), "cut short")
	w.fails(core.ErrInvalidInput, "apply_patch", patchOf("--- g", "+++ g", "@@", "-one", "two", "+three"), "in no hunk")
	w.fails(core.ErrConflict, "apply_patch", patchOf("--- a/g", "+++ /dev/null", "@@ -1 +0,0 @@", "-one"), "more than")
	w.fails(core.ErrInvalidInput, "apply_patch", patchOf("diff --git a/l b/l", "new file mode 120000"), "link")
	w.fails(core.ErrInvalidInput, "apply_patch", patchOf("just words"), "names no file")
}

func TestPatchesFromGit(t *testing.T) {
	if _, err := exec.LookPath("git"); onWindows || err != nil && os.Getenv("CI") != "true" {
		t.Skip("it needs git, and Unix's modes")
	}
	random := rand.New(rand.NewPCG(16, 0))
	theirs, ours := writable(t), writable(t)
	git := func(script string) string {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir, cmd.Env = theirs.dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_DIR=../git", "GIT_WORK_TREE=."}
		out, err := cmd.Output()
		must(t, err)
		return string(out)
	}
	git("git init -q")
	names := []string{"a", "b c", "d/é", "d/e", "a\"q"}
	for range 60 {
		for range 3 {
			changeAtRandom(theirs, random, names)
		}
		patch := git(fmt.Sprintf("old=$(git write-tree); git add -A; git diff --cached -M -U%d $old", random.IntN(4)))
		if patch == "" {
			continue
		}
		ours.ok("apply_patch", fstools.ApplyPatchArgs{Patch: patch})
		for _, name := range names {
			got, _ := ours.Load(t.Context(), name)
			want, _ := theirs.Load(t.Context(), name)
			if got.Exists != want.Exists || got.Mode != want.Mode || string(got.Content) != string(want.Content) {
				t.Fatalf("%s is %v %q, and should be %v %q, after:\n%s", name, got.Mode, got.Content, want.Mode, want.Content, patch)
			}
		}
	}
}

func changeAtRandom(w *workspace, random *rand.Rand, names []string) {
	name, other := names[random.IntN(len(names))], names[random.IntN(len(names))]
	old, _ := os.ReadFile(w.path(name))
	switch random.IntN(8) {
	case 0:
		_ = os.Remove(w.path(name))
	case 1:
		_ = os.Rename(w.path(name), w.path(other))
	case 2:
		_ = os.Chmod(w.path(name), []os.FileMode{0o644, 0o755}[random.IntN(2)])
	default:
		lines := strings.Split(string(old), "\n")
		for range 4 {
			at, line := random.IntN(len(lines)+1), []string{"", "x", "x", "-- y", "++ y", "@@ z", " ", "\\ w", "*** End Patch", "- "}[random.IntN(10)]
			lines = slices.Replace(lines, at, min(at+random.IntN(2), len(lines)), line)
		}
		w.put(name + "=" + strings.Join(lines, "\n"))
	}
}

func TestReplaceText(t *testing.T) {
	w := writable(t, "a.go=old(olden, éold)\r\nold_x old\n", "d/b.go=\xff\xfeo\x00l\x00d\x00", "part.go=bold", "c.txt=old", ".env=old CANARY", ".gitignore=gen\n", "gen/x.go=old")
	before := w.tree(".")
	args := fstools.ReplaceTextArgs{Pattern: "old", Replacement: "new", Word: true, Glob: "*.go"}
	contains(t, w.ok("replace_text", args), "would change 2 files in 3 places", "new(olden, éold)", "1 ignored", "1 denied")
	if w.tree(".") != before {
		t.Error("the preview wrote")
	}
	args.Apply = true
	version := regexp.MustCompile(`a.go in 2 places version=(\w+)`).FindStringSubmatch(w.ok("replace_text", args))[1]
	if want := strings.NewReplacer("old(", "new(", " old\n", " new\n", "o\x00l\x00d", "n\x00e\x00w").Replace(before); w.tree(".") != want {
		t.Error(w.tree("."))
	}
	w.ok("write_file", fstools.WriteArgs{Path: "a.go", Version: version, Content: "f(1,  \r\n  2)\r\n"})

	w.ok("replace_text", `{"pattern": "\\s+$", "replacement": "", "path": "a.go", "apply": true}`)
	w.ok("replace_text", `{"pattern": "(\\d),\\n +(\\d)", "replacement": "${2},\n$$$1", "apply": true}`)
	w.ok("replace_text", `{"pattern": "f(", "replacement": "$1(", "literal": true, "apply": true}`)
	w.holds("a.go", "$1(2,\r\n$1)\r\n")
	w.fails(core.ErrInvalidInput, "replace_text", `{"pattern": "(o)ld", "replacement": "$1x", "apply": true}`, "${1}x")
	w.fails(core.ErrInvalidInput, "replace_text", `{"pattern": "(o)ld", "replacement": "\\1", "apply": true}`, "${1}")
	w.put("z.txt=old caf\xe9")
	w.fails(core.ErrInvalidInput, "replace_text", `{"pattern": "old", "replacement": "漢", "apply": true}`, "z.txt")
}

// The child moves every file to its next name and content, again and again.
func TestABatchSurvivesAKill(t *testing.T) {
	const files = 12
	name := func(i, round int) string { return fmt.Sprintf("d%d/f%d-%d", i%3, i, round*(i%2)) }
	roundOf := func(w *workspace) (round int) {
		_, err := fmt.Sscan(w.content(name(0, 0)), &round)
		must(t, err)
		return round
	}
	if dir := os.Getenv("BATCH_ROOT"); dir != "" {
		w := workspace{t: t, dir: dir}.reopen(fstools.Options{Write: true})
		fmt.Println("ready")
		for round := roundOf(w); ; round++ {
			var lines []string
			for i := range files {
				lines = append(lines, "*** Update File: "+name(i, round), "*** Move to: "+name(i, round+1), fmt.Sprint("-", round), fmt.Sprint("+", round+1))
			}
			w.ok("apply_patch", envelope(lines...))
		}
	}
	whole := func(round int) (entries []string) {
		for i := range files {
			entries = append(entries, fmt.Sprintf("%s=%d\n", name(i, round), round))
		}
		return entries
	}
	w, random, torn := writable(t, whole(0)...), rand.New(rand.NewPCG(9, 0)), 0
	for kills := 0; kills < 20 || torn == 0 && kills < 500; kills++ {
		child := exec.Command(os.Args[0], "-test.run=^TestABatchSurvivesAKill$")
		child.Env = append(os.Environ(), "BATCH_ROOT="+w.dir)
		out, err := child.StdoutPipe()
		must(t, err)
		must(t, child.Start())
		_, _ = out.Read(make([]byte, 1))
		time.Sleep(time.Duration(random.IntN(30_000)) * time.Microsecond)
		for start := time.Now(); kills%2 == 1 && time.Since(start) < time.Second; { // aim at the renames
			if _, err := os.Lstat(w.path(".toolports-tmp-2")); err == nil {
				break
			}
		}
		must(t, child.Process.Kill())
		_ = child.Wait()
		if strings.Contains(w.tree("."), ".toolports-tmp-2=") {
			torn++
		}
		w.reopen(fstools.Options{Write: true})
		if got, want := w.tree("."), writable(t, whole(roundOf(w))...).tree("."); got != want {
			t.Fatalf("got\n%s\nwant\n%s", got, want)
		}
	}
	if torn == 0 {
		t.Error("no kill fell among the renames")
	}
}

func TestAPlantedJournalGainsNothing(t *testing.T) {
	w := writable(t, ".env=CANARY", "mine=1", "known=1", "../outside=CANARY", ".toolports-tmp-3=planted")
	var entries []string
	for _, path := range []string{".env", "../outside", "known", "mine"} {
		info, err := os.Lstat(w.path(path))
		must(t, err)
		when := info.ModTime().UnixNano()
		if path == "mine" {
			when++
		}
		entries = append(entries, fmt.Sprintf(`{"Path": %q, "Remove": %t, "Existed": true, "Size": %d, "Time": %d}`, path, path != ".env", info.Size(), when))
	}
	w.put(".toolports-tmp-2=[" + strings.Join(entries, ",") + "]")
	w.ok("list_dir", `{}`)
	if got := w.tree(".."); got != "outside=CANARY root/ root/.env=CANARY root/.toolports-tmp-3=planted root/mine=1" {
		t.Error(got)
	}
}
