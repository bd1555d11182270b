package office_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/office"
)

var formatted = []string{"formats.xlsx", "formats-libre.xlsx", "formats.ods"}

func TestValuesAreShownAsTheyAreMeant(t *testing.T) {
	for _, name := range formatted {
		text := read(t, fixture(t, name), core.Document{Entry: "Formats"})
		contains(t, text, "\n1|date|2024-02-29\n2|moment|2024-02-29 13:05:09\n3|time|08:30\n4|elapsed|30:15:00\n5|percent|12.3%\n"+
			"6|money|-€1234.5\n7|postcode|00501\n8|sum|0.3\n9|truth|TRUE\n", `12|text|a\|b<br>c`)
		if name == "formats.xlsx" { // openpyxl calculates nothing
			contains(t, text, "10|formula|=6*7\n", "saved with no value")
		} else {
			contains(t, text, "10|formula|42\n11|error|#DIV/0!\n")
		}
	}
}

func TestLayoutOfASheet(t *testing.T) {
	for _, name := range formatted {
		book := fixture(t, name)
		text := read(t, book, core.Document{})
		contains(t, text, `"Layout", "Old prices" (hidden), "Empty")`,
			"## Layout\n[hidden columns, which are included: B]\n1|Teams [merged to C1]\n3|Site|Team|Size\n",
			"4|North [merged to A5]|red [link https://example.com/red]|3 [comment",
			"One is on leave]\n5||blue|4\n6 (hidden)|South|green|5\n## Empty\n[no cells]")
		if strings.Contains(text, "near") {
			t.Errorf("%s: a hidden sheet was shown unasked", name)
		}
		gives(t, book, core.Document{Entry: "old prices"}, "## Old prices", "2|||near", "900|[AA] far")
		fails(t, book, core.Document{Entry: "Prices"}, core.ErrNotFound, `its sheets are "Formats", "Layout"`)
	}
}

func TestOffsetIsARowsNumber(t *testing.T) {
	for _, name := range []string{"sales.xlsx", "sales-libre.xlsx", "sales.ods"} {
		book := fixture(t, name)
		gives(t, book, core.Document{Offset: 3, Limit: 1}, "## Sales", "3|00074|Zürich|2024-01-19|4|-4.5", `[more follows; continue with entry="Sales" offset=4]`)
		gives(t, book, core.Document{Entry: "Stock", Offset: -1}, "## Stock", "7|Billing|49")
		fails(t, book, core.Document{Offset: 42}, core.ErrInvalidInput, "nothing from row 42")

		isTitle := func(line string) bool { return strings.HasPrefix(line, "## ") }
		whole, _ := pages(t, book, core.DefaultMaxOutputBytes)
		paged, calls := pages(t, book, 900)
		if !slices.Equal(slices.DeleteFunc(paged, isTitle)[:41], slices.DeleteFunc(whole, isTitle)[:41]) || calls < 3 {
			t.Errorf("%s: %d pages give %q", name, calls, paged)
		}
	}
}

func TestWhatExcelItselfWrites(t *testing.T) {
	shared := `<si><r><t>東</t></r><r><t>京_x000D_</t></r><rPh><t>トウキョウ</t></rPh></si>`
	rows := `<row><c t="s"><v>0</v></c><c t="inlineStr"><is><t>inline</t></is></c><c t="str"><f>A1</f><v/></c>` +
		`<c t="d"><v>2024-03-01T00:00:00Z</v></c><c><v>12345678901234567890</v></c><c><v>1.2E-3</v></c></row>`
	gives(t, xlsxOf(t, rows, shared), core.Document{}, "## S", "1|東京<br>|inline||2024-03-01|12345678901234567890|0.0012")
}

func TestStruckCellsAreMarked(t *testing.T) {
	shared := `<si><r><rPr><strike/></rPr><t>80</t></r><r><t> 70</t></r></si><si><r><t>old</t></r><r><rPr/><t> new</t></r></si>`
	rows := `<row><c t="s"><v>0</v></c><c t="s" s="1"><v>1</v></c><c s="1"><v>5</v></c><c t="s"><v>1</v></c></row>`
	excel := partsOf(t, xlsxOf(t, rows, shared))
	excel["_rels/b.xml.rels"] = relations("worksheet", "s.xml", "sharedStrings", "t.xml", "styles", "y.xml")
	excel["y.xml"] = `<styleSheet><fonts><font><strike val="0"/></font><font><strike/></font></fonts><cellXfs><xf/><xf fontId="1"/></cellXfs></styleSheet>`

	open := partsOf(t, odfOf(t, "spreadsheet", `<table name="S"><table-column number-columns-repeated="2"/><table-column default-cell-style-name="cell"/><table-row>`+
		`<table-cell><p><span style-name="on">80</span> 70</p></table-cell><table-cell style-name="cell"><p>old<span style-name="off"> new</span></p></table-cell>`+
		`<table-cell value-type="float" value="5"><p>5,00</p></table-cell><table-cell><p>old new</p></table-cell></table-row></table>`))
	styles := `<style family="table-cell" name="cell"><text-properties text-line-through-style="solid"/></style>` +
		`<style family="text" name="on"><text-properties text-line-through-style="solid"/></style>` +
		`<style family="text" name="off"><text-properties text-line-through-style="none"/></style>`
	open["content.xml"] = strings.Replace(open["content.xml"], "<body>", "<automatic-styles>"+styles+"</automatic-styles><body>", 1)

	for _, book := range [][]byte{zipOf(t, excel), zipOf(t, open)} {
		gives(t, book, core.Document{}, "## S", "1|80 70 [struck out: 80]|old new [struck out: old]|5 [struck out]|old new")
		res, err := decodeWith(t.Context(), office.Options{SQL: tablePrinter{}}, book, core.Document{Query: "select * from t"})
		must(t, err)
		contains(t, res.Text, "struck-out cells such as A1 included")
	}
}

func TestUnitsInOpenDocument(t *testing.T) {
	cell := func(value, shown string) string {
		return `<table-cell value-type="float" value="` + value + `"><p>` + shown + `</p></table-cell>`
	}
	row := cell("1234.5", "1.234,50 kg") + cell("1234567", "1.2 M") + cell("12000", "1.20E+04") + cell("-5", "(5)")
	gives(t, odfOf(t, "spreadsheet", `<table name="S"><table-row>`+row+`</table-row></table>`), core.Document{}, "## S", "1|1234.5 kg|1234567|12000|-5")
}

func TestRepeatsInOpenDocument(t *testing.T) {
	sheet := `<table name="S"><table-row number-rows-repeated="5"><table-cell number-columns-repeated="16384"/></table-row>` +
		`<table-row number-rows-repeated="2"><table-cell/><table-cell number-columns-repeated="2" value-type="boolean" boolean-value="true"/></table-row>` +
		`<table-row number-rows-repeated="1048569"><table-cell/></table-row></table>`
	gives(t, odfOf(t, "spreadsheet", sheet), core.Document{}, "## S", "6||TRUE|TRUE", "7||TRUE|TRUE")
}

// tablePrinter is an engine that shows the table which it is given, with each value's type.
type tablePrinter struct{}

func (tablePrinter) QueryTable(_ context.Context, table core.Table, _ string, _ int) (core.Result, error) {
	var out strings.Builder
	for row, err := range table.Rows {
		if err != nil || out.Len() > 8000 {
			return core.Result{Text: out.String()}, err
		}
		fmt.Fprint(&out, row.ID, ":")
		for _, value := range row.Values {
			fmt.Fprintf(&out, " %#v", value)
		}
		out.WriteString("\n")
	}
	return core.Result{Text: out.String()}, nil
}

func query(t *testing.T, name, sheet string) string {
	t.Helper()
	res, err := decodeWith(t.Context(), office.Options{SQL: tablePrinter{}}, fixture(t, name), core.Document{Entry: sheet, Query: "select * from t"})
	must(t, err)
	return res.Text
}

func TestASheetAsATable(t *testing.T) {
	for _, name := range []string{"sales.xlsx", "sales-libre.xlsx", "sales.ods"} {
		contains(t, query(t, name, ""), `sheet "Sales" of "Sales", "Stock"`, "t has 40 rows: Code TEXT, Region TEXT, Day TEXT, Units INTEGER, Price REAL",
			`2: "00037" "South" "2024-01-10" 1 -5.75`)
		contains(t, query(t, name, "Stock"), `7: "Billing" 49`)
	}
	for _, name := range formatted {
		contains(t, query(t, name, "Layout"), "header in row 3", "hidden rows such as 6", "merged cells such as A4",
			`4: "North" "red" 3`+"\n"+`5: "North" "blue" 4`+"\n"+`6: "South" "green" 5`)
		contains(t, query(t, name, "Formats"), `"percent" "0.1234"`, `"postcode" "00501"`, "times such as B3")
	}
	contains(t, query(t, "formats.xlsx", "Formats"), "no value such as B10 are NULL", `"formula" <nil>`)
	fails(t, fixture(t, "sales.xlsx"), core.Document{Query: "select 1"}, core.ErrUnavailable, "no SQL engine")
}
