package ipynb

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/toolports.git/tools-fs/internal/text"
)

func onlyCell(t *testing.T, notebook string) (cell Cell, err error) {
	_, err = Read(t.Context(), strings.NewReader(notebook), Visitor{Cell: func(c Cell) { cell = c }})
	return cell, err
}

// FuzzReplace checks that an edit of the JSON does to the source what strings.ReplaceAll does.
func FuzzReplace(f *testing.F) {
	f.Add("[\n \"a\\n\",\n \"\",\n \"b\\n\",\n \"a\\n\"\n]", "a\n", "\"x\"\n\n")
	f.Add(`["a\n", "b"]`, "\nb", "")
	f.Add(`"\u00e9\ud83d\ude42\ud83d\/\\u\"é"`, "é", "<\t\\\n")
	f.Fuzz(func(t *testing.T, source, old, replacement string) {
		const before = `{"cells": [{"cell_type": "raw", "source" : `
		notebook := before + source + " }]}"
		cell, err := onlyCell(t, notebook)
		if err != nil || !json.Valid([]byte(source)) || old == "" || !utf8.ValidString(old) || !utf8.ValidString(replacement) || !strings.Contains(cell.Source, old) {
			t.Skip()
		}
		edited := apply(notebook, cell.Replace(notebook, old, replacement))
		after, err := onlyCell(t, edited)
		if want := strings.ReplaceAll(cell.Source, old, replacement); err != nil || after.Source != want {
			t.Fatalf("%s has the source %q, want %q (%v)", edited, after.Source, want, err)
		}
	})
}

func apply(content string, splices []text.Splice) string {
	var out strings.Builder
	copied := 0
	for _, s := range splices {
		out.WriteString(content[copied:s.Start] + s.Text)
		copied = s.End
	}
	return out.String() + content[copied:]
}

type endless struct{}

func (endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat("a", min(len(p), 1<<20))), nil
}

func TestAnEndlessValueIsRefused(t *testing.T) {
	start := strings.NewReader(`{"cells": [{"cell_type": "raw", "source": "`)
	_, err := Read(t.Context(), io.MultiReader(start, endless{}), Visitor{})
	if damage, ok := errors.AsType[*Damage](err); !ok || !damage.TooLarge {
		t.Errorf("got %v", err)
	}
}
