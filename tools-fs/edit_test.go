package fstools_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf16"

	"golang.org/x/text/encoding/charmap"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
)

func utf16Text(bigEndian bool) func(string) string {
	return func(s string) string {
		var out []byte
		for _, unit := range utf16.Encode([]rune(s)) {
			out = append(out, byte(unit), byte(unit>>8))
			if bigEndian {
				slices.Reverse(out[len(out)-2:])
			}
		}
		return string(out)
	}
}

// forms are the ways in which people's editors store text.
var forms = []struct {
	name, bom string
	encode    func(string) string
}{
	{"utf-8", "", strings.Clone},
	{"utf-8", "\xef\xbb\xbf", strings.Clone},
	{"utf-16le", "\xff\xfe", utf16Text(false)},
	{"utf-16be", "\xfe\xff", utf16Text(true)},
	{"utf-16le", "", utf16Text(false)},
	{"windows-1252", "", func(s string) string { out, _ := charmap.Windows1252.NewEncoder().String(s); return out }},
}

func TestEditChangesOnlyTheNamedBytes(t *testing.T) {
	for _, c := range []struct{ before, old, replacement, after string }{
		{"a\r\nb\r\nc\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\nc\r\n"},
		{"a\r\nb\r\n", "a\r\nb", "x\r\ny", "x\r\ny\r\n"},
		{"a\nb\r\nc\nd\r\n", "a\nb\nc\nd", "A\nb\nc\nD", "A\nb\r\nc\nD\r\n"},
		{"a\nb\r\nc\n", "a\nb\nc\n", "x\ny\nz\n", "x\ny\r\nz\n"},
		{"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		{"a\rb\r", "a", "a\nx", "a\rx\rb\r"},
		{"a\rb\nc\n", "c", "d", "a\rb\nd\n"},
		{"\xef\xbb\xbfk=1", "1", "2", "\xef\xbb\xbfk=2"},
		{"\xef\xbb\xbfk=1", "k=1", "", "\xef\xbb\xbf"},
		{"n=1\n# Z\xfcrich\n", "n=1", "n=2", "n=2\n# Z\xfcrich\n"},
		{"Z\xfcrich \x81", "Zürich", "Genève", "Gen\xe8ve \x81"},
		{"é é \xfc x", "ü x", "ü 語", "é é \xfc 語"},
		{"\xff\xfea\x00\x00\xd8b\x00!", "b", "🙂", "\xff\xfea\x00\x00\xd8\x3d\xd8\x42\xde!"},
		{"X", "X", "$$ $& $1 ${a}", "$$ $& $1 ${a}"},
		{"é", "é", "è", "è"},
	} {
		w := writable(t, "f="+c.before)
		w.ok("edit_file", replace("f", c.old, c.replacement))
		w.holds("f", c.after)
	}
}

// The model keeps each character's bytes apart, and an edit swaps some of them.
func TestEditsAgainstByteModel(t *testing.T) {
	random, w := rand.New(rand.NewPCG(4, 1)), writable(t)
	for round := range 360 {
		form, mixed := forms[round%len(forms)], round%5 == 0
		endings := [][]string{{"\n"}, {"\r\n"}, {"\r"}}[random.IntN(3)]
		if mixed {
			endings = []string{"\n", "\r\n"}
		}
		chars := func(alphabet string, n int) (list []string) {
			for range n {
				letters := strings.Split(alphabet, "")
				list = append(list, strings.Replace(letters[random.IntN(len(letters))], "\n", endings[random.IntN(len(endings))], 1))
			}
			return list
		}
		seen := func(list []string) string {
			return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.Join(list, ""))
		}
		stored := func(list []string) string { return form.bom + form.encode(strings.Join(list, "")) }

		// The first line fixes the encoding and the ending, and "@" makes old unique.
		head := slices.Concat([]string{"ü", "h", "e", "a", "d", endings[0], "x"}, chars("abc é\n", random.IntN(20)))
		left, right := chars("abc é\n", random.IntN(12)), chars("abc é\n", random.IntN(12))
		tail, inserted := chars("abc é\n", random.IntN(20)), chars("XYZ€\n", random.IntN(8))
		if mixed { // which ending a new line takes there is not the model's business
			inserted = chars("XYZ€", random.IntN(8))
		}
		w.put("f=" + stored(slices.Concat(head, left, []string{"@"}, right, tail)))
		w.ok("edit_file", replace("f", seen(left)+"@"+seen(right), seen(left)+seen(inserted)+seen(right)))
		w.holds("f", stored(slices.Concat(head, left, inserted, right, tail)))
	}
}

func TestEditsThatAreRefused(t *testing.T) {
	w := writable(t, "f=x\nx\naaa\nfunc total(items []int) int {\n\tsum := 0\n\treturn sum\n}\n", "latin=Z\xfcrich", "mac=cafe\u0301")
	w.fails(core.ErrNotFound, "edit_file", replace("mac", "caf\u00e9", "y"), "accents")
	w.fails(core.ErrInvalidInput, "edit_file", replace("f", "", "y"), "old_string is empty")
	w.fails(core.ErrInvalidInput, "edit_file", `{"path":"f","old_string":"aaa"}`, "new_string is missing")
	w.fails(core.ErrInvalidInput, "edit_file", replace("f", "aaa", "aaa"), "the same")
	w.fails(core.ErrInvalidInput, "edit_file", replace("latin", "rich", "語"), "8-bit", "語")
	w.fails(core.ErrConflict, "edit_file", replace("f", "x\n", "y"), "2 times", "lines 1, 2")
	w.fails(core.ErrConflict, "edit_file", replace("f", "aa", "y"), "2 times", "lines 3, 3")
	w.fails(core.ErrNotFound, "edit_file", replace("f", "zebra", "y"), "nothing there is like it")
	w.fails(core.ErrNotFound, "edit_file", replace("f", "func total(items []int) int {\n\tsum := 1\n\treturn sum", "y"), "at line 4", "\t\tsum := 0")
	w.fails(core.ErrNotFound, "edit_file", replace("f", "    sum := 0\n    return sum", "y"), "at line 5 and differs only in white space")
	w.fails(core.ErrNotFound, "edit_file", replace("new", "a", "b"))
	w.fails(core.ErrConflict, "edit_file", `{"path":"f","old_string":"aaa","new_string":"b","version":"000000000000"}`, "read it again")
	w.fails(core.ErrTooLarge, "edit_file", fstools.EditArgs{Path: "f", OldString: "a", NewString: new(strings.Repeat("y", 11<<20)), ReplaceAll: true})
}

func TestEditResult(t *testing.T) {
	w := writable(t, "f="+numbered(20))
	args := fstools.EditArgs{Path: "f", OldString: "line 2", NewString: new("two\nand"), ReplaceAll: true, DryRun: true}
	contains(t, w.ok("edit_file", args), "nothing written", "2 places")
	w.holds("f", numbered(20))

	args.DryRun = false
	result := w.ok("edit_file", args)
	version, a := anchors(w.ok("read_file", `{"path":"f"}`))
	want := strings.Join([]string{
		"edited f in 2 places version=" + version, " " + a[1] + "\tline 1", "-2\tline 2", "+" + a[2] + "\ttwo", "+" + a[3] + "\tand",
		" " + a[4] + "\tline 3", " " + a[5] + "\tline 4", "…", " " + a[19] + "\tline 18", " " + a[20] + "\tline 19",
		"-20\tline 20", "+" + a[21] + "\ttwo", "+" + a[22] + "\tand0",
	}, "\n")
	if result != want {
		t.Errorf("got:\n%s\nwant:\n%s", result, want)
	}

	w.put("f=" + numbered(5000))
	if result := w.ok("edit_file", fstools.EditArgs{Path: "f", OldString: "line", NewString: new("row"), ReplaceAll: true}); len(result) > 5000 {
		t.Errorf("the result takes %d bytes", len(result))
	}
}

func TestPastedPrefixesAreCaught(t *testing.T) {
	w := writable(t, "f=alpha\nbeta\n", "table.tsv=1\tone\n2\ttwo\n", "log=1#abcd\tkept\n")
	version, a := anchors(w.ok("read_file", `{"path":"f"}`))
	pasted := a[1] + "\talpha\n" + a[2] + "\tBETA\n"
	for _, c := range []toolCall{
		{"write_file", fstools.WriteArgs{Path: "f", Content: pasted}},
		{"write_file", fstools.WriteArgs{Path: "copy", Content: pasted}},
		{"write_file", fstools.WriteArgs{Path: "f", Content: "1\talpha\n2\tBETA\n"}},
		{"edit_file", replace("f", a[1]+"\talpha", "x")},
		{"edit_file", replace("f", "alpha", "new\nnew\n"+a[1]+"\tALPHA")},
		{"edit_file", fstools.EditArgs{Path: "f", Version: version, Patch: []fstools.Patch{{Anchor: a[1], Op: fstools.OpReplace, Content: &pasted}}}},
	} {
		w.fails(core.ErrInvalidInput, c.tool, c.args, "line prefixes")
	}
	w.ok("write_file", fstools.WriteArgs{Path: "table.tsv", Content: "1\tone\n2\ttwo\n3\tthree\n"})
	w.ok("write_file", fstools.WriteArgs{Path: "doc", Content: "Lines look like this:\n12#a3f1\ttext\nand so on.\n"})
	w.ok("edit_file", replace("log", "1#abcd\tkept", "1#abcd\tchanged"))
}

func TestParallelEditsAllLand(t *testing.T) {
	const n = 50
	w := writable(t, "f="+numbered(n), "alias -> f")
	version, a := anchors(w.ok("read_file", `{"path":"f"}`))
	var group sync.WaitGroup
	for i := 1; i <= n; i++ {
		args := replace([]string{"f", "alias"}[i/2%2], fmt.Sprintf("line %d\n", i), fmt.Sprintf("done %d\nextra\n", i))
		if i%2 == 0 {
			args = fstools.EditArgs{Path: args.Path, Version: version, Patch: []fstools.Patch{{Anchor: a[i], Op: fstools.OpReplace, Content: args.NewString}}}
		}
		group.Go(func() {
			if res, code := w.call("edit_file", args); code != "" {
				t.Error(res.Text)
			}
		})
	}
	group.Wait()
	w.holds("f", strings.NewReplacer("line", "done", "\n", "\nextra\n").Replace(numbered(n)))
}

func TestWrite(t *testing.T) {
	w := writable(t, "dos=a\r\nb\r\n")
	created := w.ok("write_file", `{"path":"a/b/c","content":"x\r\ny"}`)
	version, _ := anchors(created)
	contains(t, created, "created a/b/c (4 bytes)")
	w.holds("a/b/c", "x\r\ny")
	w.fails(core.ErrInvalidInput, "write_file", `{"path":"a/b/c"}`, "content")

	again := fstools.WriteArgs{Path: "a/b/c", Version: version}
	contains(t, w.ok("write_file", again), "replaced")
	contains(t, w.ok("write_file", again), "unchanged")
	w.holds("a/b/c", "")
	w.fails(core.ErrConflict, "write_file", fstools.WriteArgs{Path: "a/b/c", Content: "z", Version: version})
	w.fails(core.ErrConflict, "write_file", fstools.WriteArgs{Path: "gone/x", Content: "z", Version: version}, "no longer exists")
	contains(t, w.ok("write_file", `{"path":"dos","content":"a\n"}`), "CRLF")
}

func TestMoveAndDelete(t *testing.T) {
	w := writable(t, "a=1", "b=2", "d/x=3", "d/sub/y=4", "d/out -> ../../outside", "../outside/keep=5", "link -> b", "crashed/.toolports-tmp=half")
	w.fails(core.ErrConflict, "move_file", `{"from":"a","to":"b"}`, "never overwrites")
	w.fails(core.ErrConflict, "move_file", `{"from":"a","to":"d"}`)
	w.fails(core.ErrConflict, "move_file", `{"from":"a","to":"a"}`)
	w.fails(core.ErrInvalidInput, "move_file", `{"from":"d","to":"d/new/in"}`, "into itself")
	w.fails(core.ErrInvalidInput, "move_file", `{"from":"a","to":"new/"}`)
	w.fails(core.ErrNotFound, "move_file", `{"from":"none","to":"new/x"}`)
	w.fails(core.ErrConflict, "delete_file", `{"path":"d"}`, "recursive")
	w.fails(core.ErrInvalidInput, "delete_file", `{"path":"d/out/","recursive":true}`)

	w.gives("move_file", `{"from":"a","to":"new/deep/a"}`, "moved a to new/deep/a")
	w.gives("move_file", `{"from":"d","to":"e"}`, "moved d to e")
	w.gives("delete_file", `{"path":"link"}`, "deleted link")
	w.gives("delete_file", `{"path":"crashed"}`, "deleted crashed")
	w.gives("delete_file", `{"path":"e","recursive":true}`, "deleted e and 4 entries in it")
	if got, want := w.tree(".."), "outside/ outside/keep=5 root/ root/b=2 root/new/ root/new/deep/ root/new/deep/a=1"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestEditsAreBounded(t *testing.T) {
	w := writable(t, "f=end"+strings.Repeat("\n", 2_000_001))
	w.fails(core.ErrTooLarge, "edit_file", replace("f", "end", "x"), "2000000 lines")

	w.put("f=" + strings.Repeat("a", 250_001) + strings.Repeat("b", 1000))
	all := func(old, replacement string) fstools.EditArgs {
		args := replace("f", old, replacement)
		args.ReplaceAll = true
		return args
	}
	w.fails(core.ErrTooLarge, "edit_file", all("a", "x"), "250001 times")
	w.fails(core.ErrTooLarge, "edit_file", all("b", strings.Repeat("\n", 2001)), "2000000 lines")
	contains(t, w.ok("edit_file", all("b", "c")), "1000 places")

	args := w.patchOf("0 insert_after x")
	args.Patch = slices.Repeat(args.Patch, 2001)
	w.fails(core.ErrTooLarge, "edit_file", args, "in parts")
	args.Patch = args.Patch[1:]
	contains(t, w.ok("edit_file", args), "2000 places")
}

func TestClippedLinesAreNotWrittenBack(t *testing.T) {
	w := writable(t, "f="+strings.Repeat("x", 3000)+"\nshort\n")
	shown := strings.Repeat("x", 2000) + "… [+1000 bytes]"
	contains(t, w.ok("read_file", `{"path":"f"}`), "\t"+shown+"\n")
	w.fails(core.ErrInvalidInput, "write_file", fstools.WriteArgs{Path: "f", Content: shown + "\nchanged\n"}, "would be lost")
	w.fails(core.ErrInvalidInput, "edit_file", w.patchOf("1 replace y"+shown), "would be lost")

	w.ok("write_file", fstools.WriteArgs{Path: "notes", Content: "a long line ends in … [+1000 bytes]"})
	w.put("f=" + shown)
	w.ok("write_file", fstools.WriteArgs{Path: "f", Content: shown + "\nchanged\n"})
}

func TestAFoldersSpellingNeverMeansAFile(t *testing.T) {
	w := writable(t, "d/a=x", "link -> d", "f=x")
	for _, end := range []string{"/", "/.", "/a/.."} {
		w.fails(core.ErrInvalidInput, "write_file", fstools.WriteArgs{Path: "new" + end}, "folder")
		w.fails(core.ErrInvalidInput, "move_file", fstools.MoveArgs{From: "f", To: "new" + end}, "folder")
		w.fails(core.ErrInvalidInput, "move_file", fstools.MoveArgs{From: "link" + end, To: "new"}, "folder")
		w.fails(core.ErrInvalidInput, "delete_file", fstools.DeleteArgs{Path: "link" + end, Recursive: true}, "folder")
	}
	w.ok("move_file", fstools.MoveArgs{From: "d/", To: "e/"})
}
