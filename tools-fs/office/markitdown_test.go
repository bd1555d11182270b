package office_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"example.com/toolports.git/core"
)

// scaffolding is what markitdown adds to a file's own words.
var scaffolding = regexp.MustCompile(`<!-- Slide number: \d+ -->|### Chart|\| Category |!\[\]\(data:.*\)`)

// decimalZeros pads markitdown's numbers to the length of others in their column.
var decimalZeros = regexp.MustCompile(`(\.\d*[1-9])0+ |\.0+ `)

// words leaves off leading zeros, which markitdown drops from identifiers.
// TestEveryCellsValue checks that we keep them.
func words(text string) []string {
	all := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range all {
		all[i] = strings.TrimLeft(word, "0")
	}
	return all
}

// The recordings are those of an independent reader, made by testdata/make.py.
func TestAgainstMarkitdown(t *testing.T) {
	for name, recording := range map[string]string{
		"report.docx": "report.docx", "report-libre.docx": "report-libre.docx", "report.odt": "report.docx",
		"sales.xlsx": "sales.xlsx", "sales-libre.xlsx": "sales-libre.xlsx", "sales.ods": "sales.xlsx",
		"deck.pptx": "deck.pptx", "deck-libre.pptx": "deck-libre.pptx", "deck.odp": "deck.pptx",
	} {
		ours, theirs := read(t, fixture(t, name), core.Document{}), string(fixture(t, recording+".markitdown"))
		have := map[string]int{}
		for _, word := range words(ours) {
			have[word]++
		}
		var missing []string
		wanted := words(decimalZeros.ReplaceAllString(scaffolding.ReplaceAllString(theirs, ""), "$1 "))
		for _, word := range wanted {
			have[word]--
			if have[word] < 0 {
				missing = append(missing, word)
			}
		}
		t.Logf("%s: %d of %d words in %d bytes, against %d; missing %q", name, len(wanted)-len(missing), len(wanted), len(ours), len(theirs), missing)
		if len(wanted) < 50 || 100*len(missing) > 2*len(wanted) || len(ours) > len(theirs) {
			t.Errorf("%s has under 98%% of the words, or more bytes", name)
		}
	}
}

// The cells are those that openpyxl reads, which is also how markitdown gets them.
func TestEveryCellsValue(t *testing.T) {
	var sheets map[string][][]string
	must(t, json.Unmarshal(fixture(t, "sales.cells.json"), &sheets))
	if len(sheets["Sales"]) != 41 {
		t.Fatal("the recording is incomplete")
	}
	for _, name := range []string{"sales.xlsx", "sales-libre.xlsx", "sales.ods"} {
		for sheet, rows := range sheets {
			want := []string{"## " + sheet}
			for i, row := range rows {
				want = append(want, fmt.Sprint(i+1, "|", strings.Join(row, "|")))
			}
			gives(t, fixture(t, name), core.Document{Entry: sheet}, want...)
		}
	}
}
