package lsp

import (
	"encoding/json"
	"strings"
	"testing"

	"example.com/toolports.git/tools-code/internal/source"
	"example.com/toolports.git/tools-code/lsp/internal/protocol"
)

func editOf(line, from, to int, text string) protocol.TextEdit {
	return protocol.TextEdit{Range: protocol.Range{Start: source.Position{Line: line, Character: from}, End: source.Position{Line: line, Character: to}}, NewText: text}
}

func TestApplyEdits(t *testing.T) {
	text := source.NewText([]byte("😀 old\xe9 {old}\r\nolder old"))
	for want, edits := range map[string][]protocol.TextEdit{
		"😀 new\xe9 {old}\r\nolder new":      {editOf(1, 6, 9, "new"), editOf(0, 3, 6, "new"), editOf(0, 3, 6, "new")},
		"😀 old\xe9 {new: old}\r\nolder old": {editOf(0, 9, 9, "new: ")},
		"is not a change of old on line 1":  {editOf(0, 2, 5, "new")}, // as a server that counts characters would have it
		"is not a change of old on line 2":  {editOf(1, 6, 9, "other code")},
		"overlaps another on line 1":        {editOf(0, 3, 12, "new"), editOf(0, 9, 12, "new")},
		"lies outside the text of line 1":   {editOf(0, 1, 6, "new")},
		"lies outside the text of line 8":   {editOf(7, 0, 3, "new")},
	} {
		got, _, err := applyEdits(text, edits, "old", "new")
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// FuzzAnswers gives each decoder whatever a server may send.
func FuzzAnswers(f *testing.F) {
	const span = `{"start":{"line":0,"character":2},"end":{"line":0,"character":5}}`
	f.Add(`[{"range":` + span + `,"newText":"new","name":"old","kind":12,"selectionRange":` + span + `,"children":[{"name":"x"}]}]`)
	f.Add(`{"uri":"file:///a","contents":["a",{"value":"b"}]}`)
	f.Fuzz(func(t *testing.T, answer string) {
		text := source.NewText([]byte("a old 😀 old\r\nkeep {\n"))
		var edits []protocol.TextEdit
		var symbols []protocol.Symbol
		var diagnostics []protocol.Diagnostic
		for _, into := range []any{&edits, &symbols, &diagnostics, new(protocol.Locations), new(protocol.Markup), new(protocol.WorkspaceEdit)} {
			_ = json.Unmarshal([]byte(answer), into) // a part may have been decoded
		}
		if body, starts, err := applyEdits(text, edits, "old", "new"); err == nil {
			if len(edits) > 0 && !strings.Contains(body, "new") {
				t.Fatalf("%q has no new name", body)
			}
			listLines(new([]Item), 10, "a", source.NewText([]byte(body)), starts)
		}
		outline := flatten(symbols, declaration{})
		for _, d := range outline {
			d.namePosition(text, bareName(d.label))
		}
		changedNames(outline, text, source.NewText(nil))
		for _, d := range diagnostics {
			wordsOf(d, text)
		}
	})
}

func TestAnErrorIsNewOnlyWithoutACounterpart(t *testing.T) {
	earlier := []finding{{line: 5, message: "undefined: x", code: "f(x)"}, {line: 9, message: "unused", code: "y := 1"}}
	found := []finding{{line: 2, message: "undefined: x", code: "g(x)"}, {line: 6, message: "undefined: x", code: "f(x)"}, {line: 10, message: "unused", code: "y := 2"}}
	markNew(found, earlier)
	if !found[0].isNew || found[1].isNew || found[2].isNew {
		t.Errorf("got %+v", found)
	}
}
