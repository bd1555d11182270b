package odf

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"example.com/toolports.git/tools-fs/office/internal/grid"
	"example.com/toolports.git/tools-fs/office/internal/parts"
)

const digits = "0123456789"

// value returns what a cell stores. The text that it showed when it was saved is in its
// writer's language, so that only tells how the value is meant.
func value(n *parts.Node, shown string) grid.Cell {
	kind, formula := n.Attr("value-type"), n.Attr("formula")
	isError := formula != "" && (strings.HasPrefix(shown, "#") || strings.HasPrefix(shown, "Err:"))
	switch {
	case isError, shown == "TRUE", shown == "FALSE": // a truth may be stored as a plain number
	case kind == "" && formula != "" && n.Child("p") == nil:
		_, written, _ := strings.Cut(formula, "=")
		return grid.Cell{Text: "=" + written, Uncalculated: true}
	case kind == "float", kind == "percentage", kind == "currency":
		return quantity(n, shown)
	case kind == "boolean" && n.Is("boolean-value"):
		return grid.Cell{Text: "TRUE"}
	case kind == "boolean":
		return grid.Cell{Text: "FALSE"}
	case kind == "date":
		return moment(n.Attr("date-value"), shown)
	case kind == "time":
		return duration(n.Attr("time-value"), shown)
	}
	return grid.Cell{Text: cmp.Or(shown, n.Attr("string-value"))}
}

func quantity(n *parts.Node, shown string) grid.Cell {
	stored := n.Attr("value")
	number, ok := grid.ParseNumber(stored)
	switch {
	case !ok:
		return grid.Cell{Text: cmp.Or(shown, stored)}
	case n.Attr("value-type") == "percentage":
		fraction := ""
		if mark := strings.LastIndexAny(shown, ".,"); mark >= 0 {
			fraction = shown[mark+1:]
		}
		return grid.Percentage(number, len(fraction)-len(strings.TrimLeft(fraction, digits)))
	case isPadded(shown, stored):
		return grid.Cell{Text: shown}
	}
	currency := ""
	if affix := strings.Trim(shown, digits+".,-()' \u00a0\u202f"); strings.ContainsFunc(affix, grid.IsCurrencySign) {
		currency = affix
	}
	currency = cmp.Or(currency, n.Attr("currency"))
	if currency != "" {
		return grid.Quantity(stored, number, currency)
	}
	return grid.Quantity(stored, number, "").WithUnit(unitOf(shown, number))
}

// unitOf returns the text after a shown number, if that number is the stored one. In
// "1.2 M" it is not.
func unitOf(shown string, number float64) string {
	const maxDecimals = 6
	unit := strings.TrimLeft(shown, digits+".,-' \u00a0\u202f")
	figures := onlyDigits(strings.TrimSuffix(shown, unit))
	if strings.ContainsAny(unit, digits) { // an exponent or a fraction
		return ""
	}
	for decimals := range maxDecimals + 1 {
		if figures == onlyDigits(strconv.FormatFloat(number, 'f', decimals, 64)) {
			return strings.TrimSpace(unit)
		}
	}
	return ""
}

func onlyDigits(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' }), "")
}

// isPadded reports whether a whole number is shown as a code, such as 00123 or 012-345.
func isPadded(shown, stored string) bool {
	if len(shown) < 2 || shown[0] != '0' || strings.Trim(shown, digits+"- ") != "" || strings.ContainsAny(shown, ".,") {
		return false
	}
	bare := strings.NewReplacer("-", "", " ", "").Replace(shown)
	return strings.TrimLeft(bare, "0") == strings.TrimLeft(stored, "0")
}

func moment(stored, shown string) grid.Cell {
	t, err := time.Parse("2006-01-02T15:04:05", strings.TrimSuffix(stored, "Z"))
	withTime := strings.Contains(shown, ":")
	if err != nil {
		t, err = time.Parse(time.DateOnly, stored)
	}
	if err != nil {
		return grid.Cell{Text: cmp.Or(stored, shown)}
	}
	return grid.Cell{Text: grid.Moment(t.Round(time.Millisecond), withTime)}
}

// duration reads a length of time such as PT08H30M00S.
func duration(stored, shown string) grid.Cell {
	length, err := time.ParseDuration(strings.ToLower(strings.Replace(stored, "PT", "", 1)))
	if err != nil {
		return grid.Cell{Text: cmp.Or(shown, stored), IsTime: true}
	}
	return grid.Duration(length.Seconds(), strings.Count(shown, ":") > 1)
}
