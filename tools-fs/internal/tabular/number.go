package tabular

import (
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A mark is the character before a number's fraction. The other one groups thousands.
type mark int

const (
	point mark = iota
	comma
)

// A numeral is a number as it is written, taken apart from its sign and unit.
type numeral struct {
	digits   string
	negative bool
	unit     string // a currency's symbol, "%", or nothing
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNumeral(text string) bool {
	n := splitNumeral(text)
	_, withPoint := n.value(point)
	_, withComma := n.value(comma)
	return withPoint || withComma
}

// splitNumeral takes the forms that spreadsheets write: -5, $5, -$5, $-5, 5 €, 5% and (5).
func splitNumeral(text string) numeral {
	if text == "" || isDigit(text[0]) && isDigit(text[len(text)-1]) {
		return numeral{digits: text}
	}
	var n numeral
	if text[0] == '(' && text[len(text)-1] == ')' {
		text, n.negative = text[1:len(text)-1], true
	}
	text = n.takeSign(text)
	first, firstSize := utf8.DecodeRuneInString(text)
	last, lastSize := utf8.DecodeLastRuneInString(text)
	switch {
	case unicode.Is(unicode.Sc, first):
		n.unit = text[:firstSize]
		text = n.takeSign(strings.TrimSpace(text[firstSize:]))
	case unicode.Is(unicode.Sc, last) || last == '%':
		n.unit = text[len(text)-lastSize:]
		text = strings.TrimSpace(text[:len(text)-lastSize])
	}
	n.digits = text
	return n
}

func (n *numeral) takeSign(text string) string {
	if n.negative {
		return text
	}
	for _, minus := range []string{"-", "−"} {
		if rest, found := strings.CutPrefix(text, minus); found {
			n.negative = true
			return rest
		}
	}
	return strings.TrimPrefix(text, "+")
}

// isIdentifier reports whether text would lose something as a number: its leading zeros,
// the plus of a telephone number, or its last digits.
func isIdentifier(text string) bool {
	const shortestTelephone = 8
	digits := strings.TrimPrefix(text, "+")
	if len(digits) < 2 || !allDigits(digits) {
		return false
	}
	_, err := strconv.ParseInt(digits, 10, 64)
	return digits[0] == '0' || err != nil || text[0] == '+' && len(digits) >= shortestTelephone
}

func allDigits(text string) bool {
	for i := range len(text) {
		if !isDigit(text[i]) {
			return false
		}
	}
	return true
}

// value returns an int64 or a float64, if the numeral is a number with that mark.
func (n numeral) value(m mark) (any, bool) {
	if n.digits == "" || !isDigit(n.digits[0]) && n.digits[0] != ".,"[m] {
		return nil, false
	}
	mantissa, exponent := n.digits, ""
	if at := strings.IndexAny(n.digits, "eE"); at > 0 {
		mantissa, exponent = n.digits[:at], n.digits[at:]
	}
	whole, fraction, hasMark := strings.Cut(mantissa, ".,"[m:m+1])
	whole, grouped := ungroup(whole, m)
	// Without a sign or a mark, 12e3 is more often a code than a number.
	isCode := exponent != "" && !hasMark && !strings.ContainsAny(exponent, "+-")
	if !grouped || !allDigits(fraction) || hasMark && fraction == "" || isCode {
		return nil, false
	}
	if n.negative {
		whole = "-" + whole
	}
	if !hasMark && exponent == "" && n.unit != "%" {
		if integer, err := strconv.ParseInt(whole, 10, 64); err == nil {
			return integer, true
		}
	}
	if n.unit == "%" {
		exponent += "e-2" // which rounds once, where dividing would round twice
	}
	real, err := strconv.ParseFloat(whole+"."+fraction+exponent, 64)
	return real, err == nil && !math.IsInf(real, 0)
}

// ungroup removes the separators from 1,234,567 and 12,34,567, and refuses 1,23 and 0,123.
func ungroup(whole string, m mark) (string, bool) {
	at := strings.IndexFunc(whole, func(r rune) bool { return r < '0' || r > '9' })
	if at < 0 {
		return whole, true
	}
	separator, _ := utf8.DecodeRuneInString(whole[at:])
	if at == 0 || at > 3 || whole[0] == '0' || separator != rune(",."[m]) && !strings.ContainsRune(" \u00a0\u202f'’", separator) {
		return "", false
	}
	groups := strings.Split(whole, string(separator))
	for i, group := range groups[1:] {
		isLakh := len(group) == 2 && separator == ',' && i < len(groups)-2
		if !allDigits(group) || len(group) != 3 && !isLakh {
			return "", false
		}
	}
	return strings.Join(groups, ""), true
}
