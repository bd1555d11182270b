package table_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/table"
)

// A printer shows the table that an engine would get. The real one is in another module.
type printer struct{}

func (printer) QueryTable(_ context.Context, t core.Table, _ string, _ int) (core.Result, error) {
	out := fmt.Sprint("TABLE ", t.Columns)
	for row, err := range t.Rows {
		if err != nil {
			return core.Result{}, err
		}
		if len(row.Values) != len(t.Columns) {
			panic("a row is not as wide as the table")
		}
		out += " " + strings.TrimPrefix(fmt.Sprintf("%#v", row.Values), "[]interface {}")
	}
	return core.Result{Text: strings.ReplaceAll(out, "interface {}(nil)", "NULL")}, nil
}

func query(t testing.TB, content string, doc core.Document) (heading, rows string, err error) {
	decoder, err := table.New(table.Options{SQL: printer{}})
	if err != nil {
		t.Fatal(err)
	}
	doc.Name, doc.Content, doc.Size, doc.Query = "a.csv", strings.NewReader(content), int64(len(content)), "SELECT * FROM t"
	res, err := decoder.Decode(t.Context(), doc)
	heading, rows, _ = strings.Cut(res.Text, "TABLE ")
	rows, after, _ := strings.Cut(rows, "\n")
	return heading + after, rows, err
}

const (
	clean     = "id,name,price,qty\n007,Bolt,1234.5,3\n012,Nüt,0.25,\n100,Pin,-7,1200\n"
	cleanRows = `[{id TEXT} {name TEXT} {price REAL} {qty INTEGER}] {"007", "Bolt", 1234.5, 3} {"012", "Nüt", 0.25, NULL} {"100", "Pin", -7, 1200}`
	german    = "id;name;price;qty\n007;Bolt;1.234,50;3\n012;Nüt;0,25;\n100;Pin;-7,00;1.200\n"
)

func TestFilesAsPeopleSaveThemGiveTheCleanTable(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	for name, c := range map[string]struct{ content, stated string }{
		"clean":            {clean, "(separated by commas, header in row 1)\nt has 3 rows: id TEXT, name TEXT, price REAL, qty INTEGER"},
		"decimal commas":   {german, "price: read with a decimal comma"},
		"a mark and CRLF":  {"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), "header in row 1"},
		"CR":               {strings.ReplaceAll(clean, "\n", "\r"), "header in row 1"},
		"UTF-16 with tabs": {wide, "separated by tabs"},
		"bars and padding": {strings.ReplaceAll(clean, ",", " | "), "separated by bars"},
		"8-bit":            {strings.ReplaceAll(clean, "ü", "\xfc"), "which is a guess"},
		"empty rows":       {"\n" + strings.ReplaceAll(clean, "\n", "\n,,,\n\n"), "header in row 2)"},
		"a title":          {"Stock, by part;;;\nYear;2024\n\n" + german, "separated by semicolons, header in row 4, 2 rows above left out"},
		"a named":          {"sep=;\n" + german, "header in row 2)"},
		"empty columns":    {"," + strings.ReplaceAll(clean, "\n", ",,\n,"), "t has 3 rows"},
		"a second header":  {strings.Replace(clean, "100,", "id,name,price,qty\n100,", 1), "t has 3 rows"},
		"formatted":        {"id,name,price,qty\n=\"007\",Bolt,\"$1,234.50\",3\n012,Nüt,$0.25,N/A\n100,Pin,($7.00),\"1,200\"\n", "price: read without its $"},
	} {
		heading, rows, err := query(t, c.content, core.Document{})
		if err != nil || rows != cleanRows || !strings.Contains(heading, c.stated) {
			t.Errorf("%s: %v\n%s\n%s", name, err, heading, rows)
		}
	}
}

func TestWhatIsUnclearIsStated(t *testing.T) {
	for _, c := range []struct{ content, rows, stated string }{
		{"a;b\nx;1.234\ny;2.500\n", `{"x", "1.234"}`, `the mark in "1.234" in row 2 may be for decimals or for thousands`},
		{"a,b\nx,1.234\ny,2.500\n", `{"x", 1.234}`, "b REAL"},
		{"a,b\nx,\"1,234\"\ny,12\n", `{"x", "1,234"}`, "may be for decimals or for thousands"},
		{"a,b\nx,12.5%\ny,7%\n", `{"x", 0.125} {"y", 0.07}`, "fractions of 1"},
		{"a,b\nx,$5\ny,6 €\n", `{"x", "$5"}`, "mixes units"},
		{"a,b\nx,1\ny,2\nz,soon\n", `{"z", "soon"}`, `text in 1 cell, such as "soon" in row 4`},
		{"a,b\nNA,+4930123456\nDE,12345678901234567890\n", `{"NA", "+4930123456"} {"DE", "12345678901234567890"}`, "b TEXT"},
		{"a,b\nx,12e3\ny,3E4\n", `{"x", "12e3"}`, "b TEXT"},
		{"a,b\nx,1.5E+3\ny,9007199254740993\n", `{"x", 1500}`, "b REAL"},
		{"a,b\nx,01/02/2024\n", `"01/02/2024"`, "are text, which neither sorts"},
		{"a,b\nx,1\ny,2\nTotal,3\nSource: a survey\n", `{"Total", 3}`, `1 total, such as "Total" in row 4`},
		{"a,b\nx,1\ny,2\nSource: a survey\n", `{"y", 2}`, `a footer, from "Source: a survey" in row 4`},
		{"a,b\n,kg\nx,1\ny,2\n", `{NULL, "kg"}`, `units or a second header, from "kg" in row 2`},
		{"a,b\nx,1\ny,2,5\nz,3\n", `{"y", 2, 5}`, `values beyond the header in 1 row, such as "5" in row 3`},
		{"a,b\nx,1,4\ny,2,5\nz,3,6\n", `{b INTEGER} {column3 INTEGER}] {"x", 1, 4}`, "values beyond the header"},
		{"x,1\ny,2\n", `{column2 INTEGER}] {"x", 1}`, "no header, data from row 1"},
		{"land,2020,2021\nx,1,2\n", `{2020 INTEGER}`, `"2021" INTEGER`},
		{"a,A,,a\n1,2,3,4\n", `[{a INTEGER} {A_2 INTEGER} {column3 INTEGER} {a_3 INTEGER}]`, "header in row 1"},
		{"price\n1,5\n2,25\n", `{1.5} {2.25}`, "one column"},
		{"a,b\n\"x\ny, \"\"z\"\"\",1\n", `{"x\ny, \"z\"", 1}`, "1 row"},
		{"a,b\n5\" disk,1\n\"x, y\",2\n", `{"5\" disk", 1} {"x, y", 2}`, "2 rows"},
		{"a\tb\n\"Hi\" she said\t1\n\"x\t2\n", `{"\"Hi\" she said", 1} {"\"x", 2}`, "2 rows"},
	} {
		heading, rows, err := query(t, c.content, core.Document{})
		if err != nil || !strings.Contains(rows, c.rows) || !strings.Contains(heading, c.stated) {
			t.Errorf("%q: %v\n%s\n%s", c.content, err, heading, rows)
		}
	}
}

func TestSelectors(t *testing.T) {
	_, rows, err := query(t, "group,group\nx,y\n1,2\n", core.Document{Offset: 2})
	if want := `[{x INTEGER} {y INTEGER}] {1, 2}`; err != nil || rows != want {
		t.Errorf("offset: %s, %v", rows, err)
	}
	legacy, _ := japanese.ShiftJIS.NewEncoder().String("名|数\nポ表|1\n") // ポ ends in the byte of |
	_, rows, err = query(t, legacy, core.Document{Encoding: "shift_jis"})
	if want := `[{名 TEXT} {数 INTEGER}] {"ポ表", 1}`; err != nil || rows != want {
		t.Errorf("encoding: %s, %v", rows, err)
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	for content, want := range map[string]string{
		"a,b\nx,1\n\"y,2\nz,3\n":                      "line 3 has a quoted value that is not closed",
		"a,b\nx," + strings.Repeat("y", 2<<20) + "\n": "over 1 MiB",
		strings.Repeat("a,", 3000):                    "over 1999 columns",
		strings.Repeat(",", 30000):                    "over 20000 values",
		"":                                            "no rows",
		"\n\n":                                        "no rows",
	} {
		if _, _, err := query(t, content, core.Document{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: %v", content, err)
		}
	}
	if _, _, err := query(t, "\x00\x01\x02\xff", core.Document{}); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("a binary file: %v", err)
	}
}

func FuzzTable(f *testing.F) {
	for _, seed := range []string{clean, german, "a\tb\n\"x\t(1 234,5 €)\n", "sep=;\n=\"\";\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		_, _, err := query(t, content, core.Document{})
		if err != nil && !errors.Is(err, errors.ErrUnsupported) && core.CodeOf(err) == core.ErrFailed {
			t.Fatal(err)
		}
	})
}
