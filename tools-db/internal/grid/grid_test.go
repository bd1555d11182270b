package grid

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func format(rows ...[]Cell) string {
	g := Grid{Limits: Limits{Rows: 200, CellBytes: 1 << 20, Bytes: 1 << 30}}
	g.Start(strings.Split("abcdefgh"[:len(rows[0])], ""))
	for _, row := range rows {
		g.Add(row)
	}
	text, remarks := Format(g.Columns, g.Rows)
	return text + "\n" + strings.Join(remarks, "; ")
}

func TestAtMostAThirdOverCSV(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, cell := range map[string]func() Cell{
		"digits":       func() Cell { return Cell{Kind: Number, Data: fmt.Append(nil, random.IntN(10))} },
		"numeric text": func() Cell { return Cell{Kind: Text, Data: fmt.Append(nil, random.IntN(100))} },
		"prose":        func() Cell { return Cell{Kind: Text, Data: []byte(`She said "no", twice.`[random.IntN(15):])} },
		"sparse": func() Cell {
			return []Cell{{Kind: Null}, {Kind: Null}, {Kind: Number, Data: []byte("7")}}[random.IntN(3)]
		},
		"some nulls": func() Cell {
			return []Cell{{Kind: Null}, {Kind: Text, Data: []byte("a longer piece of text")}}[random.IntN(2)]
		},
	} {
		var plain strings.Builder
		writer, rows := csv.NewWriter(&plain), make([][]Cell, 200)
		for i := range rows {
			rows[i] = []Cell{cell(), cell(), cell()}
			if err := writer.Write([]string{string(rows[i][0].Data), string(rows[i][1].Data), string(rows[i][2].Data)}); err != nil {
				t.Fatal(err)
			}
		}
		writer.Flush()
		if ratio := float64(len(format(rows...))) / float64(plain.Len()); ratio > 1.3 {
			t.Errorf("%s: %.2f times the CSV", name, ratio)
		}
	}
}

func FuzzValuesLookDifferent(f *testing.F) {
	for _, seed := range []string{"", "NULL", "1", "1e999", "true", "x'31'", "e'\\x00'", `""`, "a\nb", "\xff", "Infinity"} {
		f.Add(seed, "\x00")
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		cells := []Cell{
			{Kind: Null}, {Kind: Number, Data: []byte("1")}, {Kind: Number, Data: []byte("1e999")}, {Kind: Number, Data: []byte("Infinity")},
			{Kind: Bool, Data: []byte("true")}, {Kind: Blob, Data: []byte("1")}, {Kind: Text, Data: []byte(a)}, {Kind: Text, Data: []byte(a + b + "!")},
		}
		for _, beside := range cells {
			seen := map[string]bool{}
			for _, c := range cells {
				text := format([]Cell{c}, []Cell{beside})
				if seen[text] || !utf8.ValidString(text) {
					t.Fatalf("two values, or a broken one, give %q", text)
				}
				seen[text] = true
			}
		}
	})
}
