package table

import (
	"encoding/csv"
	"io"
	"strings"
)

// sampleBytes is how much of a file's start shows its separator.
const sampleBytes = 64 << 10

// A dialect is how a file parts its values.
type dialect struct {
	separator rune
	name      string
	// declared says that the first line names the separator, as Excel allows.
	declared bool
}

// dialects are in the order that settles a tie: a comma is the likeliest to be inside a value.
var dialects = []dialect{
	{separator: '\t', name: "separated by tabs"},
	{separator: ';', name: "separated by semicolons"},
	{separator: '|', name: "separated by bars"},
	{separator: ',', name: "separated by commas"},
}

// oneColumn parts values at a control character that text does not have.
var oneColumn = dialect{separator: '\x1f', name: "no separator found, so one column"}

// findDialect takes the separator that gives the most rows one width.
func findDialect(start string) dialect {
	firstLine, _, _ := strings.Cut(start, "\n")
	best, bestRows := oneColumn, 0
	for _, d := range dialects {
		if strings.EqualFold(strings.Trim(firstLine, "\"\r"), "sep="+string(d.separator)) {
			d.declared = true
			return d
		}
		if rows := d.evenRows(start); rows > bestRows {
			best, bestRows = d, rows
		}
	}
	return best
}

// evenRows counts the rows that have the commonest width above one. It is zero if the
// separator seems to be only inside the values of a single column.
func (d dialect) evenRows(start string) int {
	const sampleRows = 200
	r := d.reader(strings.NewReader(start))
	r.LazyQuotes = true
	byWidth, most := map[int]int{}, 0
	first, narrowAfterWide := []string(nil), 0
	for range sampleRows {
		record, err := r.Read()
		if err != nil {
			break
		}
		switch {
		case len(record) > 1:
			byWidth[len(record)]++
			most = max(most, byWidth[len(record)])
			if first == nil {
				first = append(first, record...)
			}
		case most > 0 && strings.TrimSpace(record[0]) != "":
			narrowAfterWide++
		}
	}
	// A table starts with a row that is not one number, and a footer is shorter than it.
	isDecimal := d.separator == ',' && len(first) == 2 && len(byWidth) == 1 && isDigits(first[0]+first[1]) && !strings.HasPrefix(start, first[0]+",")
	if isDecimal || narrowAfterWide > most {
		return 0
	}
	return most
}

func isDigits(text string) bool {
	return strings.Trim(strings.TrimPrefix(text, "-"), "0123456789") == ""
}

func (d dialect) reader(text io.Reader) *csv.Reader {
	r := csv.NewReader(text)
	r.Comma, r.FieldsPerRecord, r.ReuseRecord = d.separator, -1, true
	r.TrimLeadingSpace = d.separator != '\t' // it would take tabs too, and so empty values
	return r
}
