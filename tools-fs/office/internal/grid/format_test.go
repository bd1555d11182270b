package grid

import (
	"strings"
	"testing"
)

var formatCases = []struct{ code, stored, want string }{
	{"General", "0.30000000000000004", "0.3"},
	{"0.0", "1.26", "1.26"},
	{"0%", "0.125", "13%"},
	{`0"%"`, "5", "5%"},
	{`#,##0.00\ "EUR";[Red]\-#,##0.00\ "EUR"`, "-1234.5", "-1234.5 EUR"},
	{`_-* #,##0\ "kr"_-;\-* #,##0\ "kr"_-;_-* "-"\ "kr"_-`, "7", "7 kr"},
	{`General" m"`, "3", "3 m"},
	{`#,##0,"K"`, "1234567", "1234567"},
	{`[>=1000]0"k";0`, "5", "5"},
	{`0 "Cr";0 "Dr"`, "-5", "-5"},
	{"m/d/yy", "45351", "2024-02-29"},
	{"mmm-yy", "45351.5", "2024-02-29 12:00:00"},
	{"d-mmm", "59", "1900-02-28"},
	{"d-mmm", "61", "1900-03-01"},
	{`[$-F800]dddd\,\ mmmm\ dd\,\ yyyy`, "45351", "2024-02-29"},
	{"h:mm AM/PM", "0.75", "18:00"},
	{"mm:ss.0", "0.00001736111", "00:00:01.5"},
	{"[h]:mm", "-1.5", "-36:00"},
	{`0 "days"`, "3", "3 days"},
	{"#,##0.00 USD", "45351", "45351"},
	{`[Red]#,##0;(#,##0)`, "-1200", "-1200"},
	{`_("$"* #,##0.00_)`, "12.5", "$12.5"},
	{`[$CHF-807] #,##0`, "7", "CHF 7"},
	{"000-00-0000", "12345678", "012-34-5678"},
	{"00000", "1234567", "1234567"},
	{"0.00E+00", "12345", "12345"},
	{"yyyy", "1e300", "1e+300"},
}

func TestFormats(t *testing.T) {
	for _, c := range formatCases {
		if got := ParseFormat(c.code).Cell(c.stored, false).Text; got != c.want {
			t.Errorf("%s as %s: got %q, want %q", c.stored, c.code, got, c.want)
		}
	}
	if got := BuiltinFormat(14).Cell("43889", true).Text; got != "2024-02-29" {
		t.Errorf("counting from 1904: got %q", got)
	}
}

func FuzzFormat(f *testing.F) {
	for _, c := range formatCases {
		f.Add(c.code, c.stored)
	}
	f.Fuzz(func(t *testing.T, code, stored string) {
		cell := ParseFormat(code).Cell(stored, false)
		value, isNumber := ParseNumber(stored)
		if cell.IsNumber && cell.Number != value || isNumber && !strings.ContainsAny(cell.Text, "0123456789") {
			t.Errorf("%q as %q gives %+v", stored, code, cell)
		}
	})
}
