package fstools_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode/utf32"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
)

// stored returns text in an encoding.
func stored(t testing.TB, label, text string) string {
	t.Helper()
	codec, err := htmlindex.Get(label)
	if label == "utf-32le" {
		codec, err = utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), nil
	}
	must(t, err)
	raw, err := codec.NewEncoder().String(text)
	must(t, err)
	return raw
}

func inEncoding(label string, args fstools.EditArgs) fstools.EditArgs {
	args.Encoding = label
	return args
}

func everywhere(args fstools.EditArgs) fstools.EditArgs {
	args.ReplaceAll = true
	return args
}

func TestACharacterThatEndsInABackslashSurvives(t *testing.T) {
	for label, word := range map[string]string{"shift_jis": "表", "big5": "功", "gbk": "乗"} {
		w := writable(t, "f="+stored(t, label, word+" a\\b\n"))
		slashes := everywhere(replace("f", `\`, "/"))
		w.fails(core.ErrInvalidInput, "edit_file", slashes, "encoding")
		w.fails(core.ErrInvalidInput, "replace_text", `{"pattern":"\\\\","replacement":"/","apply":true}`, "encoding")
		w.ok("edit_file", inEncoding(label, slashes))
		w.holds("f", stored(t, label, word+" a/b\n"))
	}
}

func TestNewCharactersNeedTheEncoding(t *testing.T) {
	w := writable(t, "f="+stored(t, "gbk", "温度\n25 C\n"))
	version, a := anchors(w.ok("read_file", `{"path":"f"}`))
	content := "25 °C"
	patch := fstools.EditArgs{Path: "f", Version: version, Patch: []fstools.Patch{{Anchor: a[2], Op: fstools.OpReplace, Content: &content}}}
	w.fails(core.ErrInvalidInput, "edit_file", patch, "encoding")
	w.fails(core.ErrInvalidInput, "edit_file", replace("f", "25 C", content), "encoding")
	w.fails(core.ErrInvalidInput, "apply_patch", fstools.ApplyPatchArgs{Patch: "--- a/f\n+++ b/f\n@@ -2 +2 @@\n-25 C\n+25 °C\n"}, "encoding")
	w.fails(core.ErrInvalidInput, "write_file", fstools.WriteArgs{Path: "f", Content: "ÎÂ¶È\n26 C\n"}, "encoding")
	w.fails(core.ErrInvalidInput, "edit_file", inEncoding("gbk", replace("f", "C", "🙂")), "gbk has no '🙂'")
	w.fails(core.ErrInvalidInput, "edit_file", inEncoding("klingon", replace("f", "C", "K")), "shift_jis")
	w.ok("edit_file", inEncoding("gbk", patch))
	w.ok("edit_file", replace("f", "25", "26")) // which is the same in any encoding
	w.holds("f", stored(t, "gbk", "温度\n26 °C\n"))
}

func TestWesternTextNeedsNoEncoding(t *testing.T) {
	for _, text := range []string{"café\n", "Größe: 5 m²\n", "¿Qué año?\n", "“it’s” – 5 €\n", "« déjà »\n", "ação\n", "© 2020\n", "25°C ±2\n", "määrä\n", "½ cup, 3×4\n", "nº1 1ª\n", "£5\n"} {
		w := writable(t, "f="+stored(t, "windows-1252", text+"end\n"))
		contains(t, w.ok("edit_file", replace("f", "end", "süß")), "windows-1252, which is a guess")
		w.holds("f", stored(t, "windows-1252", text+"süß\n"))
	}
}

func TestReadAndGrepInAnEncoding(t *testing.T) {
	for label, word := range map[string]string{"gbk": "温度", "shift_jis": "表示", "euc-kr": "한글", "windows-1251": "слово", "iso-2022-jp": "日本"} {
		w := open(t, fstools.Options{}, "old="+stored(t, label, "x\n"+word+"\n"), "new="+word+"\n")
		contains(t, w.ok("read_file", `{"path":"old"}`), "is a guess: pass encoding")
		contains(t, w.ok("grep", fstools.GrepArgs{Pattern: word}), "new:1:", "1 file not in UTF-8", "pass encoding")
		w.gives("read_file", fstools.ReadArgs{Path: "old", Encoding: label}, "old (2 lines, "+label+")", "1\tx", "2\t"+word)
		w.gives("grep", fstools.GrepArgs{Pattern: word, Encoding: label}, "new:1:"+word, "old:2:"+word)
		w.gives("grep", fstools.GrepArgs{Pattern: `x\n` + word, Encoding: label, Multiline: true}, "old:1:x", "old:2:"+word)
	}
	w := writable(t, "f="+stored(t, "utf-32le", "\ufeffé🙂\r\n"))
	contains(t, w.ok("read_file", `{"path":"f","encoding":"gbk"}`), "(1 line, utf-32le, BOM, CRLF)", "\té🙂")
	w.gives("grep", `{"pattern":"🙂$"}`, "f:1:é🙂")
	w.ok("edit_file", replace("f", "é", "a\nb"))
	w.holds("f", stored(t, "utf-32le", "\ufeffa\r\nb🙂\r\n"))
}

func TestWriteInAnEncoding(t *testing.T) {
	w := writable(t, "marked=\xef\xbb\xbfa\r\n", "damaged=\x95\x5c\xff\n")
	w.ok("write_file", fstools.WriteArgs{Path: "f", Content: "表\n", Encoding: "cp932"})
	w.holds("f", "\x95\x5c\n")
	w.fails(core.ErrInvalidInput, "write_file", fstools.WriteArgs{Path: "f", Content: "한", Encoding: "sjis"}, "shift_jis has no '한'")
	contains(t, w.ok("write_file", fstools.WriteArgs{Path: "f", Content: "plain\n"}), "the old file had bytes that are not UTF-8")
	w.ok("write_file", fstools.WriteArgs{Path: "f", Content: "a", Encoding: "utf-16"})
	w.holds("f", "\xff\xfea\x00")
	contains(t, w.ok("write_file", fstools.WriteArgs{Path: "marked", Content: "b\n"}), "a byte order mark and CRLF")
	contains(t, w.ok("read_file", `{"path":"damaged","encoding":"sjis"}`), "invalid bytes", "表\ufffd")
	w.fails(core.ErrInvalidInput, "write_file", fstools.WriteArgs{Path: "damaged", Content: "表\ufffd!\n", Encoding: "sjis"})
}

func TestAWrongEncodingDamagesNoUTF8File(t *testing.T) {
	w := writable(t, "f=café x\n")
	w.fails(core.ErrInvalidInput, "edit_file", inEncoding("latin1", replace("f", "x", "ü")), "valid UTF-8")
}

// Each file is random pieces around a marker, with bytes among them that its encoding
// does not define or spells in two ways, and that would not survive being decoded.
func TestBytesOutsideAnEditSurviveInEveryEncoding(t *testing.T) {
	random := rand.New(rand.NewPCG(17, 1))
	w := writable(t)
	for _, c := range []struct{ label, letters, odd string }{
		{"shift_jis", "表ソ能ｱあ", "\x87\x90\xed\x40\xff"}, {"euc-jp", "日本ｱ丂", "\xff"}, {"iso-2022-jp", "日本あ", ""},
		{"gbk", "乗温度€", "\xa2\xe3\xff"}, {"gb18030", "温🙂ß", "\xff"}, {"big5", "功許蓋", "\xa2\xcc\xff"}, {"euc-kr", "한글똠", "\xff"},
		{"windows-1251", "слов", "\x98"}, {"windows-1252", "éß€", "\x81"}, {"koi8-r", "слов", ""}, {"windows-1253", "αβγ", "\xaa"},
		{"utf-16le", "é語🙂", "\x00\xdc"}, {"utf-16be", "é語🙂", "\xdc\x00"}, {"utf-32le", "é語🙂", "\xff\xff\xff\x7f"}, {"utf-8", "é語🙂", "\xff"},
	} {
		pieces := append(strings.Split(c.letters+`ab\ 1`, ""), "\r\n")
		some := func(most int) string {
			var text strings.Builder
			for range random.IntN(most) {
				text.WriteString(pieces[random.IntN(len(pieces))])
			}
			return text.String()
		}
		for range 20 {
			before, after := some(40), some(40)+"\r\n"
			old, replacement := "<"+some(4)+">", "("+some(6)+")"
			file := func(middle string) string { return c.odd + stored(t, c.label, before+middle+after) + c.odd }
			w.put("f=" + file(old))
			w.ok("edit_file", inEncoding(c.label, replace("f", old, replacement)))
			w.holds("f", file(replacement))
		}
	}
}

// Whatever is asked of the guessed text, the edit is refused or is right in the real encoding.
func TestNoEditDamagesAFileWhoseEncodingIsNotGiven(t *testing.T) {
	random := rand.New(rand.NewPCG(17, 2))
	w := writable(t)
	for label, text := range map[string]string{
		"shift_jis": "表示ソース ポート", "gbk": "温度乗法 丂丄", "gb18030": "温度🙂ß", "big5": "功能許可 一", "euc-kr": "한글 똠방",
		"windows-1251": "слово и дело", "iso-2022-jp": "日本語の表", "euc-jp": "日本語",
	} {
		text += " a\\b|@[0] A\n" + text + "\n"
		done := 0
		for range 40 {
			old := string(`\|@[]0Aab`[random.IntN(9)])
			replacement := []string{"/", "", "é", "°"}[random.IntN(4)]
			w.put("f=" + stored(t, label, text))
			want := text
			if _, code := w.call("edit_file", everywhere(replace("f", old, replacement))); code == "" {
				want = strings.ReplaceAll(text, old, replacement)
				done++
			}
			w.holds("f", stored(t, label, want))
		}
		if done == 0 {
			t.Errorf("%s: even the safe edits were refused", label)
		}
	}
}

func TestAccentsMatchHoweverTheyAreStored(t *testing.T) {
	const composed, decomposed = "r\u00e9sum\u00e9", "re\u0301sume\u0301"
	for have, asked := range map[string]string{decomposed: composed, composed: decomposed} {
		path := have + "/" + have + ".md"
		w := writable(t, path+"=my "+have+"\n")
		for _, pattern := range []string{"**/" + asked + ".md", asked + "/*", "*/r?sum?.md", asked + "/" + asked + ".md"} {
			if got := w.ok("glob", fstools.GlobArgs{Pattern: pattern}); got != path && got != asked+"/"+have+".md" && got != pattern {
				t.Errorf("glob %+q gave %+q", pattern, got)
			}
		}
		w.gives("grep", fstools.GrepArgs{Pattern: asked + "$", Glob: asked + ".*"}, path+":1:my "+have)
		w.gives("grep", fstools.GrepArgs{Pattern: "R[\u00e9\u00e8]SUM\u00c9", IgnoreCase: true}, path+":1:my "+have)
		w.fails(core.ErrNotFound, "edit_file", replace(path, "my "+asked, "x"), "accents")
		w.ok("write_file", fstools.WriteArgs{Path: asked + "/" + asked + ".md", Content: "new"})
		w.ok("write_file", fstools.WriteArgs{Path: asked + "/a", Content: "a"})
		w.ok("apply_patch", fstools.ApplyPatchArgs{Patch: "*** Begin Patch\n*** Add File: " + asked + "/b\n+b\n*** End Patch"})
		w.ok("move_file", fstools.MoveArgs{From: have + "/a", To: asked + "/c"})
		w.fails(core.ErrConflict, "move_file", fstools.MoveArgs{From: have + "/c", To: asked + "/" + asked + ".md"})
		if got, want := w.tree("."), have+"/ "+have+"/b=b\n "+have+"/c=a "+path+"=new"; got != want {
			t.Errorf("the tree is %+q, want %+q", got, want)
		}
	}
}

func TestASourceFileWithANUL(t *testing.T) {
	w := writable(t, "a.js=const sep = '\x00';\nrun();\n", "blob=ab\x00\x00\x01\x02run\n")
	contains(t, w.ok("read_file", `{"path":"a.js"}`), "(2 lines, has NUL)")
	w.gives("grep", `{"pattern":"run"}`, "a.js:2:run();", "[left out: 1 binary]")
	w.ok("edit_file", replace("a.js", "run", "go"))
	w.holds("a.js", "const sep = '\x00';\ngo();\n")
	contains(t, w.ok("write_file", fstools.WriteArgs{Path: "a.js", Content: "x\n"}), "a NUL")
}

func TestTextIsNotWrittenBackOverADocument(t *testing.T) {
	for _, old := range []string{"PK\x03\x04\x14\x00\x00\x00", "\x1f\x8b\x08\x00\x00\x00", "%PDF-1.4\n", "SQLite format 3\x00"} {
		w := writable(t, "f="+old)
		w.fails(core.ErrInvalidInput, "write_file", fstools.WriteArgs{Path: "f", Content: "# Contract\n"}, "would destroy it")
		w.holds("f", old)
		w.ok("write_file", fstools.WriteArgs{Path: "f"})
		w.holds("f", "")
	}
	w := writable(t, "f=%PDF-1.4\n")
	w.ok("write_file", fstools.WriteArgs{Path: "f", Content: "%PDF-1.7\n"})
	w.holds("f", "%PDF-1.7\n")
}
