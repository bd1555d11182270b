package office_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/office"
)

// claimSize makes the last part of a zip say that it is longer by this much, which spares
// packing a real bomb.
func claimSize(raw []byte, more int) []byte {
	const sizeField = 24
	field := raw[bytes.LastIndex(raw, []byte("PK\x01\x02"))+sizeField:]
	binary.LittleEndian.PutUint32(field, binary.LittleEndian.Uint32(field)+uint32(more))
	return raw
}

func TestAPartCannotExceedItsStatedSize(t *testing.T) {
	raw := docxOf(t, strings.Repeat(paragraph("a"), 1000))
	read(t, raw, core.Document{})
	fails(t, claimSize(raw, -10_000), core.Document{}, core.ErrFailed, "damaged")
}

func TestBombsAreRefused(t *testing.T) {
	// Each is made at a size that is read, and at one that is not.
	for message, bomb := range map[string]struct {
		make         func(n int) []byte
		small, large int
	}{
		"zip bomb":      {func(n int) []byte { return claimSize(docxOf(t, paragraph("a")), n) }, 0, 33 << 20},
		"unbroken text": {func(n int) []byte { return docxOf(t, paragraph(strings.Repeat("a", n))) }, 1 << 16, 4<<20 + 1<<16},
		"levels deep":   {func(n int) []byte { return docxOf(t, strings.Repeat("<sdt>", n)+strings.Repeat("</sdt>", n)) }, 200, 300},
		"MiB of memory": {func(n int) []byte {
			cell := `<table-cell number-columns-repeated="256"><p>` + strings.Repeat("a", 4000) + `</p></table-cell>`
			return odfOf(t, "text", "<table><table-row>"+strings.Repeat(cell, n)+"</table-row></table>")
		}, 1, 200},
	} {
		read(t, bomb.make(bomb.small), core.Document{})
		fails(t, bomb.make(bomb.large), core.Document{}, core.ErrTooLarge, message)
	}
}

func TestEntitiesAreNeverExpanded(t *testing.T) {
	for _, entity := range []string{`"lol"`, `SYSTEM "testdata/review.fodt"`} {
		raw := zipOf(t, map[string]string{
			"_rels/.rels": relations("officeDocument", "d.xml"),
			"d.xml":       `<!DOCTYPE d [<!ENTITY e ` + entity + `>]><document><body>` + paragraph("&e;") + `</body></document>`,
		})
		fails(t, raw, core.Document{}, core.ErrFailed, "declares XML entities")
	}
}

func TestOneStringInEveryCell(t *testing.T) {
	row := "<row>" + strings.Repeat(`<c t="s"><v>0</v></c>`, 1000) + "</row>"
	raw := xlsxOf(t, row+row, "<si><t>"+strings.Repeat("a", 1<<18)+"</t></si>")
	text := read(t, raw, core.Document{})
	contains(t, text, "row 1 is clipped", "offset=2")
	_, err := decodeWith(t.Context(), office.Options{SQL: tablePrinter{}}, raw, core.Document{Query: "select 1"})
	if len(text) > core.DefaultMaxOutputBytes || core.CodeOf(err) != core.ErrTooLarge {
		t.Errorf("%d bytes; the query gave %v", len(text), err)
	}
}

func TestTheLimitOnXML(t *testing.T) {
	endless := `<table name="S"><table-row number-rows-repeated="9000"><table-cell><p>a</p></table-cell></table-row></table>`
	for _, raw := range [][]byte{docxOf(t, strings.Repeat(paragraph("a"), 9000)), odfOf(t, "spreadsheet", endless)} {
		small := office.Options{MaxBytes: 100 << 10}
		_, err := decodeWith(t.Context(), small, raw, core.Document{Limit: 5})
		must(t, err)
		_, err = decodeWith(t.Context(), small, raw, core.Document{Offset: -1})
		if core.CodeOf(err) != core.ErrTooLarge {
			t.Errorf("the end is beyond the limit, but got %v", err)
		}
		read(t, raw, core.Document{Offset: -1})
	}
}

func TestALargeReadWaitsForMemory(t *testing.T) {
	const budgetBytes = 16 << 20
	budget := core.NewBudget(budgetBytes)
	other, release := budget.Hold(t.Context())
	_, err := core.Reserve(other, budgetBytes)
	must(t, err)
	raw := docxOf(t, paragraph(strings.Repeat("word ", 40_000)))
	try := func(ctx context.Context) error {
		ctx, done := budget.Hold(ctx)
		defer done()
		_, err := decodeWith(ctx, office.Options{}, raw, core.Document{})
		return err
	}
	hurried, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if err := try(hurried); !errors.Is(err, core.ErrTimeout) {
		t.Errorf("while another call held the memory: %v", err)
	}
	release()
	must(t, try(t.Context()))
}

func BenchmarkLargeSheet(b *testing.B) {
	var rows, shared strings.Builder
	for n := range 100_000 {
		fmt.Fprintf(&shared, "<si><t>item %d</t></si>", n)
		fmt.Fprintf(&rows, `<row r="%d"><c r="A%[1]d" t="s"><v>%d</v></c>`, n+1, n)
		for _, column := range "BCDEFGHIJ" {
			fmt.Fprintf(&rows, `<c r="%c%d"><v>%d.5</v></c>`, column, n+1, n*int(column)%9973)
		}
		rows.WriteString("</row>")
	}
	raw := xlsxOf(b, rows.String(), shared.String())
	for name, doc := range map[string]core.Document{"first": {}, "last": {Offset: 99_990}, "query": {Query: "select 1"}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := decodeWith(b.Context(), office.Options{SQL: tablePrinter{}}, raw, doc)
				must(b, err)
			}
		})
	}
}
