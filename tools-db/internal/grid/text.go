package grid

import (
	"slices"
	"strconv"
	"strings"
)

// textMark follows the name of a column of text that looks like numbers. It is
// shorter than quotes around each value.
const textMark = ":text"

// Format writes a header and the rows as CSV in which no two values look alike,
// and returns the remarks that a reader needs.
func Format(columns []string, rows [][]Value) (text string, remarks []string) {
	nulls, size, cut := 0, 0, false
	mixed, lookalike := make([]bool, len(columns)), make([]bool, len(columns))
	for _, row := range rows {
		for i, v := range row {
			size, cut = size+len(v.Text)+1, cut || v.Size > 0
			mixed[i] = mixed[i] || v.Kind == Number || v.Kind == Bool
			lookalike[i] = lookalike[i] || v.Kind == Text && looksTyped(v.Text)
			if v.Kind == Null {
				nulls++
			}
		}
	}
	null := "NULL"
	if nulls > 10 && nulls*len(null) > size/5 {
		null, remarks = "", append(remarks, "an empty field is NULL")
	}
	if cut {
		remarks = append(remarks, "values ending in …[N bytes] are cut, and substr() gives the rest")
	}
	fields := make([]string, len(columns))
	for i, name := range columns {
		fields[i] = heading(name)
		if lookalike[i] && !mixed[i] {
			fields[i] += textMark
		}
	}
	lines := []string{strings.Join(fields, ",")}
	for _, row := range rows {
		for i, v := range row {
			fields[i] = field(v, mixed[i], null)
		}
		lines = append(lines, strings.Join(fields, ","))
	}
	return strings.Join(lines, "\n"), remarks
}

func heading(name string) string {
	if needsQuotes(name) || strings.HasSuffix(name, textMark) {
		return quote(name)
	}
	return name
}

// field writes one value. In a column that also has numbers, text that looks
// like one gets quotes.
func field(v Value, mixed bool, null string) string {
	text := v.Text
	switch v.Kind {
	case Null:
		return null
	case Blob:
		text = "x'" + text + "'"
	case Escaped:
		text = "e'" + text + "'"
	case Text:
		if v.Size > 0 || needsQuotes(text) || mixed && looksTyped(text) {
			text = quote(text)
		}
	}
	if v.Size > 0 {
		text += "…[" + strconv.Itoa(v.Size) + " bytes]"
	}
	return text
}

func quote(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }

// needsQuotes also covers a leading bracket, which could pass for the last line.
func needsQuotes(text string) bool {
	return text == "" || text == "NULL" || text[0] == '(' || strings.ContainsAny(text, ",\"\r\n") || text != strings.TrimSpace(text) ||
		strings.HasPrefix(text, "x'") || strings.HasPrefix(text, "e'") || strings.HasSuffix(text, " bytes]")
}

func looksTyped(text string) bool {
	if slices.Contains([]string{"true", "false", "NaN", "Infinity", "-Infinity"}, text) {
		return true
	}
	if text == "" || strings.Trim(text, "0123456789.e+-") != "" {
		return false
	}
	n, err := strconv.ParseFloat(text, 64)
	return err == nil || n != 0 // one that is out of range is still a number
}
