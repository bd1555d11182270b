package tabular

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"sync"
)

const (
	typeInteger = "INTEGER"
	typeReal    = "REAL"
	typeText    = "TEXT"
)

// A column collects what its cells look like, and then has a type.
type column struct {
	name    string
	sqlType string
	mark    mark

	values   int      // cells that are not empty
	readings [2]tally // by mark
	differs  sighting // a number under both marks, and not the same one
	missing  sighting // a word for "no value"
	code     sighting // an identifier
	date     sighting // a date that does not sort as text
	unit     sighting
	symbol   string
	twoUnits bool
	// ambiguous says that nothing shows which mark the numbers use.
	ambiguous bool
}

// A tally is how a column reads under one mark.
type tally struct {
	numbers     int
	hasFraction bool
	other       sighting
}

// isMissing reports whether text stands for no value in a column of numbers.
func isMissing(text string) bool {
	if len(text) > len("null") {
		return false
	}
	switch strings.ToLower(text) {
	case "-", "–", "—", "?", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none", `\n`:
		return true
	}
	return false
}

var localDate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d\d?[-./ ]+(\d\d?|\pL{3,}\.?)[-./ ]+\d\d(\d\d)?|\pL{3,}\.? \d\d?,? \d{4}|\d{4}([./]\d\d?[./]\d\d?|-\d-\d\d?|-\d\d-\d))($|[ T,])`)
})

func (c *column) add(row int, cell Cell) {
	if cell.isEmpty() {
		return
	}
	c.values++
	if cell.IsNumber {
		for m := range c.readings {
			c.readings[m].count(storedNumber(cell))
		}
		return
	}
	text := cell.text()
	switch {
	case isMissing(text):
		c.missing.add(row, text)
	case isIdentifier(text):
		c.code.add(row, text)
	default:
		c.addText(row, text)
	}
}

func (c *column) addText(row int, text string) {
	n := splitNumeral(text)
	var values [2]any
	for m := range c.readings {
		value, isNumber := n.value(mark(m))
		if isNumber {
			values[m] = value
			c.readings[m].count(value)
		} else {
			c.readings[m].other.add(row, text)
		}
	}
	if values[point] == nil && values[comma] == nil {
		if c.values <= sampleRows && localDate().MatchString(text) {
			c.date.add(row, text)
		}
		return
	}
	if values[point] != nil && values[comma] != nil && values[point] != values[comma] {
		c.differs.add(row, text)
	}
	if n.unit != "" {
		c.twoUnits = c.twoUnits || c.symbol != "" && c.symbol != n.unit
		c.symbol = strings.Clone(n.unit)
		c.unit.add(row, text)
	}
}

func (t *tally) count(number any) {
	_, isReal := number.(float64)
	t.numbers++
	t.hasFraction = t.hasFraction || isReal
}

func storedNumber(cell Cell) any {
	if cell.Number == math.Trunc(cell.Number) && math.Abs(cell.Number) < 1<<53 {
		return int64(cell.Number)
	}
	return cell.Number
}

// evidence returns the mark under which more of the column's cells are numbers.
func (c *column) evidence() (m mark, found bool) {
	if c.readings[comma].numbers > c.readings[point].numbers {
		m = comma
	}
	return m, c.readings[point].numbers != c.readings[comma].numbers && c.isNumeric(m)
}

func (c *column) isNumeric(m mark) bool {
	t := c.readings[m]
	return t.numbers > 0 && t.numbers >= t.other.count && c.code.count == 0 && !c.twoUnits
}

// settle chooses the type. The rest of the table may know the mark, if the column does not.
func (c *column) settle(tableMark mark, tableKnows bool) {
	m, known := c.evidence()
	if !known {
		m, known = tableMark, tableKnows
	}
	c.mark = m
	c.ambiguous = !known && c.differs.count > 0 && c.isNumeric(m)
	switch {
	case c.ambiguous || !c.isNumeric(m):
		c.sqlType = typeText
	case c.readings[m].hasFraction:
		c.sqlType = typeReal
	default:
		c.sqlType = typeInteger
	}
}

// value returns a cell as SQL sees it.
func (c *column) value(cell Cell) any {
	if cell.isEmpty() {
		return nil
	}
	if c.sqlType == typeText {
		return cell.text()
	}
	number := storedNumber(cell)
	if !cell.IsNumber {
		text := cell.text()
		if isMissing(text) {
			return nil
		}
		parsed, isNumber := splitNumeral(text).value(c.mark)
		if !isNumber {
			return text
		}
		number = parsed
	}
	if integer, isInteger := number.(int64); isInteger && c.sqlType == typeReal {
		return float64(integer)
	}
	return number
}

// notes name whatever could make a query of the column give a wrong answer.
func (c *column) notes() (notes []string) {
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	t := c.readings[c.mark]
	if c.sqlType == typeText {
		note(c.ambiguous, "kept as text, since the mark in %s may be for decimals or for thousands; CAST it after replace()", c.differs)
		note(c.twoUnits, "kept as text, since it mixes units, such as %s", c.unit)
		note(c.code.count > 0 && t.numbers > 0, "kept as text, for identifiers such as %s; CAST it to compare numbers", c.code)
		note(c.date.count > 0, "dates such as %s are text, which neither sorts by time nor works in date(); take them apart with substr()", c.date)
		return notes
	}
	note(c.mark == comma && (t.hasFraction || c.differs.count > 0), "read with a decimal comma")
	note(c.mark == point && c.differs.count > 0 && !t.hasFraction, "%s was read as thousands", c.differs)
	note(c.symbol == "%", "percentages such as %s are fractions of 1", c.unit)
	note(c.symbol != "" && c.symbol != "%", "read without its %s", c.symbol)
	note(c.missing.count > 0, "NULL stands for %s such as %s", count(c.missing.count, "cell"), c.missing)
	note(t.other.count > 0, "text in %s, such as %s, upsets sums and comparisons; filter with typeof()", count(t.other.count, "cell"), t.other)
	return notes
}
