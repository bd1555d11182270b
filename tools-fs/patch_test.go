package fstools_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
)

// patchOf reads the file f, and builds a patch from steps such as "2-3 replace x".
func (w *workspace) patchOf(steps ...string) fstools.EditArgs {
	version, a := anchors(w.ok("read_file", `{"path":"f"}`))
	args := fstools.EditArgs{Path: "f", Version: version}
	for _, step := range steps {
		var from, to int
		parts := strings.SplitN(step, " ", 3)
		_, _ = fmt.Sscanf(parts[0], "%d-%d", &from, &to) // to may be absent
		p := fstools.Patch{Anchor: a[from], Op: fstools.PatchOp(parts[1])}
		if to > 0 {
			p.To = a[to]
		}
		if len(parts) == 3 {
			p.Content = &parts[2]
		}
		args.Patch = append(args.Patch, p)
	}
	return args
}

func TestPatch(t *testing.T) {
	for _, c := range []struct{ before, steps, after string }{
		{"a\nb\nc\n", "2 replace x\ny\n", "a\nx\ny\nc\n"},
		{"a\nb\nc\n", "3 delete|0 insert_after top|1 insert_after 1st|1 insert_after 2nd|2 replace ", "top\na\n1st\n2nd\n\n"},
		{"a\r\nb\r\nc\r\n", "1-2 replace x|2 insert_after y", "x\r\ny\r\nc\r\n"},
		{"a\nb", "2 replace x", "a\nx"},
		{"a\r\nb", "2 insert_after x", "a\r\nb\r\nx"},
		{"a\nb\nc", "2 delete|3 delete", "a"},
		{"a\nb", "2 delete|2 insert_after x", "a\nx"},
		{"a\nb", "1-2 delete", ""},
		{"", "0 insert_after x", "x\n"},
		{"\xef\xbb\xbfa\n", "0 insert_after x", "\xef\xbb\xbfx\na\n"},
		{"\xff\xfea\x00\r\x00\n\x00", "1 insert_after é", "\xff\xfea\x00\r\x00\n\x00\xe9\x00\r\x00\n\x00"},
	} {
		w := writable(t, "f="+c.before)
		w.ok("edit_file", w.patchOf(strings.Split(c.steps, "|")...))
		w.holds("f", c.after)
	}
}

func TestPatchesThatAreRefused(t *testing.T) {
	w := writable(t, "f=a\nb\nc\nd\n")
	for steps, why := range map[string]string{
		"1-3 delete|2 replace x": "overlap", "1-3 delete|2 insert_after x": "overlap", "1 delete|1 delete": "overlap", "3-1 delete": "comes before",
		"0 delete": "only for insert_after", "1 replace": "needs content", "1 delete x": "no content", "1-2 insert_after x": "takes no to",
	} {
		w.fails(core.ErrInvalidInput, "edit_file", w.patchOf(strings.Split(steps, "|")...), why)
	}
	args := w.patchOf("1 delete", "2 delete")
	args.Patch[1].Anchor = "3" + args.Patch[1].Anchor[1:]
	w.fails(core.ErrConflict, "edit_file", args, "patch[1]", "not a line of that version", "\tc")
	args.Patch[1].Anchor = "2"
	w.fails(core.ErrInvalidInput, "edit_file", args, "such as 12#a3f1")
	args.Version = ""
	w.fails(core.ErrInvalidInput, "edit_file", args, "needs version")
}

func TestPatchAfterOutsideChanges(t *testing.T) {
	w := writable(t, "f=a\nb\nc\nd\n")
	span, restarted := w.patchOf("1 replace A", "2-4 delete"), w.reopen(fstools.Options{Write: true})
	for _, changed := range []string{"a\nb\nX\nd\n", "a\nb\nX\nc\nd\n", "a\nb\nd\n"} {
		w.put("f=" + changed)
		text := w.fails(core.ErrConflict, "edit_file", span, "patch[1]", "have changed", "\td")
		if shown, _ := anchors(text); shown != w.patchOf().Version {
			t.Errorf("the context is not at the current version:\n%s", text)
		}
	}
	w.put("f=new\na\nb\nc\nd\n")
	restarted.fails(core.ErrConflict, "edit_file", span, "not remembered")
	w.ok("edit_file", span)
	w.holds("f", "new\nA\n")
	restarted.ok("edit_file", w.patchOf("1 delete")) // the current version needs no memory
}

// A tracked line knows which line of the first version it is, or 0.
type tracked struct {
	id   int
	text string
}

func joined(lines []tracked) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line.text + "\n")
	}
	return text.String()
}

// disturb makes one change near line at, as a person or a formatter might.
func disturb(random *rand.Rand, lines []tracked, at int, donor []string) []tracked {
	at = min(max(at+random.IntN(60)-30, 0), len(lines)-1)
	end := min(at+1+random.IntN(6), len(lines))
	switch random.IntN(4) {
	case 0:
		return slices.Delete(lines, at, end)
	case 1:
		lines[at] = tracked{text: lines[at].text + " // changed"}
		return lines
	case 2:
		block := slices.Clone(lines[at:end])
		lines = slices.Delete(lines, at, end)
		return slices.Insert(lines, random.IntN(len(lines)), block...)
	}
	for i, text := range donor[random.IntN(len(donor)-6):][:end-at] {
		lines = slices.Insert(lines, at+i, tracked{text: text})
	}
	return lines
}

func goSource(t testing.TB, rel string) string {
	if root := os.Getenv("GOROOT"); root != "" { // as under Wine, where there is no go to ask
		return filepath.Join(root, "src", rel)
	}
	out, err := exec.Command("go", "env", "GOROOT").Output()
	must(t, err)
	return filepath.Join(strings.TrimSpace(string(out)), "src", rel)
}

// Real Go code, where many lines repeat, changes around a patch's target. The
// patch must land on the very lines that it named, or not at all.
func TestPatchesUnderRandomChanges(t *testing.T) {
	source, err := os.ReadFile(goSource(t, "net/dial.go"))
	must(t, err)
	donor := strings.Split(string(source), "\n")
	random, w := rand.New(rand.NewPCG(5, 1)), writable(t)
	shifted, applied, refused := 0, 0, 0
	for range 600 {
		var lines []tracked
		for i, text := range donor[random.IntN(len(donor)-120):][:120] {
			lines = append(lines, tracked{i + 1, text})
		}
		w.put("f=" + joined(lines))
		from := random.IntN(len(lines) - 4)
		target := slices.Clone(lines[from : from+1+random.IntN(2)*random.IntN(4)])
		args := w.patchOf(fmt.Sprintf("%d-%d replace PATCHED", from+1, from+len(target)))
		for range 1 + random.IntN(3) {
			lines = disturb(random, lines, from, donor)
		}
		before, want := joined(lines), ""
		w.put("f=" + before)
		if at := slices.Index(lines, target[0]); at >= 0 && slices.Equal(lines[at:min(at+len(target), len(lines))], target) {
			want = joined(slices.Replace(lines, at, at+len(target), tracked{text: "PATCHED"}))
			shifted++
		}
		_, code := w.call("edit_file", args)
		switch {
		case code == "" && w.content("f") == want:
			applied++
		case code == core.ErrConflict && w.content("f") == before:
			refused++
		default:
			t.Errorf("%v was misapplied (%s) to:\n%s\ngiving:\n%s", target, code, before, w.content("f"))
		}
	}
	t.Logf("%d of %d merely shifted patches applied; %d were refused in all", applied, shifted, refused)
	if 10*applied < 9*shifted || refused == 0 {
		t.Fail()
	}
}
