//go:build unix

package gittools_test

import (
	"strings"
	"testing"
)

func TestShowReadsTextAsItIsStored(t *testing.T) {
	w := newWorld(t, `printf '\377\376h\0\351\0\n\0\075\330\102\336' >little; printf '\376\377\0h\0\351\0\n\330\075\336\102' >big
		printf '\357\273\277hé\n🙂' >marked; printf 'h' >short; printf '\377\376\0\0h\0\0\0\n\0\0\0' >utf32; printf 'h\0i\0\n\0' >unmarked
		printf '\326\320\316\304\n' >gbk; printf '\225\134\n' >sjis; printf '\033$BI=\033(B\n' >jis; printf 'caf\351\n' >latin; printf 'a\rb\r' >mac
		printf 'sep = "\0"\n' >nul; printf 'a\r\n' >crlf; : >empty
		{ seq 1000; printf '\0\1'; seq 100000; } >early; { seq 2000; printf '\0\351\n'; } >late; git add .; git commit -qm text`)
	const unended = "\n[the file has no newline at its end]"
	const guess = "\n[windows-1252 is a guess: pass encoding if it reads wrong]"
	for request, want := range map[string]string{
		"little": "hé\n🙂\n[utf-16le, BOM]" + unended, "big": "hé\n🙂\n[utf-16be, BOM]" + unended, "marked": "hé\n🙂\n[BOM]" + unended,
		"short": "h" + unended, "utf32": "h\n[utf-32le, BOM]", "unmarked": "hi\n[utf-16le]", "utf32 gbk": "h\n[utf-32le, BOM]",
		"gbk": "ÖÐÎÄ" + guess, "gbk GB2312": "中文\n[gbk]", "sjis cp932": "表\n[shift_jis]", "latin": "café" + guess,
		"jis": "\x1b$BI=\x1b(B" + guess, "jis iso2022_jp": "表\n[iso-2022-jp]", "mac": "a\nb\n[CR]", "crlf": "a\r\n",
		"nul": "sep = \"\x00\"\n[has NUL]", "empty": "[empty]", "early": "[a binary file of 592790 bytes]",
	} {
		name, encoding, _ := strings.Cut(request, " ")
		if got := w.call(`show {"ref":"HEAD:` + name + `","encoding":"` + encoding + `"}`); got != want {
			t.Errorf("%s is shown as %.80q, want %q", request, got, want)
		}
	}
	w.call(`show {"ref":"HEAD:late"}`, "1999\n2000\n\x00é\n", "is a guess", "!binary")
	w.call(`show {"ref":"HEAD:gbk","encoding":"klingon"}`, "invalid_input:", "shift_jis")
	w.call(`show {"ref":"HEAD","encoding":"gbk"}`, "invalid_input:", "path")
}

func TestShowTakesNoClippedCharacterForAnotherEncoding(t *testing.T) {
	w := newWorld(t, `for i in $(seq 3000); do printf '語'; done >long; git add .; git commit -qm text`)
	w.call(`show {"ref":"HEAD:long"}`, "語[… 7002 more bytes]", "!guess")
}
