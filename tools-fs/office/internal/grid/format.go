package grid

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// maxCodeBytes is above the 255 characters that Excel allows a format.
const maxCodeBytes = 1024

// A Format is what matters of one of Excel's number formats. Rounding and separators
// are left out, except for a percentage: they would only hide the value.
type Format struct {
	// HasDate and HasTime say which parts of a moment are shown.
	HasDate, HasTime bool

	seconds  bool
	elapsed  bool // hours go on past 24
	percent  bool
	decimals int
	currency string
	// unit is the text after the number, such as "kg" or "EUR".
	unit string
	// padded is a pattern such as "000-00", with a NUL for each digit's place.
	padded string
}

// BuiltinFormat returns the format of an id that workbooks use without defining it.
func BuiltinFormat(id int) Format {
	switch {
	case id == 9:
		return ParseFormat("0%")
	case id == 10:
		return ParseFormat("0.00%")
	case id == 18, id == 20, id == 32:
		return ParseFormat("h:mm")
	case id == 19, id == 21, id == 33, id == 45, id == 47:
		return ParseFormat("h:mm:ss")
	case id == 22:
		return ParseFormat("yyyy-mm-dd h:mm")
	case id == 46:
		return ParseFormat("[h]:mm:ss")
	case id >= 14 && id <= 17, id >= 27 && id <= 36, id >= 50 && id <= 58: // the later ones are East Asian
		return ParseFormat("yyyy-mm-dd")
	}
	return Format{}
}

// ParseFormat reads a format code, of which the part for positive numbers decides.
func ParseFormat(code string) Format {
	var f Format
	if len(code) > maxCodeBytes {
		return f
	}
	symbols, pattern := f.split(code)
	symbols = strings.NewReplacer("general", "#", "am/pm", "h", "a/p", "h", "e+", "#", "e-", "#").Replace(strings.ToLower(symbols))
	f.seconds = strings.Contains(symbols, "s")
	f.HasTime = f.elapsed || strings.ContainsAny(symbols, "hs")
	f.HasDate = strings.ContainsAny(symbols, "yd") || !f.HasTime && strings.Contains(symbols, "m")
	if isAmount(symbols) {
		f.HasDate, f.HasTime = false, false
	}
	f.percent = strings.Contains(symbols, "%")
	_, fraction, _ := strings.Cut(symbols, ".")
	f.decimals = strings.Count(fraction, "0") + strings.Count(fraction, "#")
	isCode := strings.Count(symbols, "0") > 1 && !strings.ContainsAny(symbols, "#?,%") && strings.Count(symbols, ".") != 1
	if isCode || strings.Count(symbols, "0") == 1 && strings.HasPrefix(pattern, "0") {
		f.padded = strings.TrimSpace(pattern)
	}
	if f.currency == "" {
		f.unit = unitOf(code)
	}
	return f
}

// codeWithUnit matches one section of a code that is a plain number and then quoted text.
// A comma after the last digit scales the number, so that the unit is not the stored value's.
var codeWithUnit = regexp.MustCompile(`^(?:\[[A-Za-z]+\]|[_*].|\\?[-( ])*(?i:general|[#0,.]*[#0])((?: |\\.|"[^"]*")+)(?:_.)*$`)

// unitOf returns the text that a code puts after both positive and negative numbers.
func unitOf(code string) string {
	sections := strings.Split(code, ";")
	var units []string
	for _, section := range sections[:min(len(sections), 2)] {
		match := codeWithUnit.FindStringSubmatch(section)
		if match == nil {
			return ""
		}
		units = append(units, strings.Trim(strings.NewReplacer(`"`, "", `\`, "").Replace(match[1]), " )"))
	}
	if units[0] != units[len(units)-1] { // such as Cr and Dr
		return ""
	}
	return units[0]
}

// isAmount tells a code such as #,##0 USD, whose unit lacks its quotes, from a date's.
func isAmount(symbols string) bool {
	return strings.Contains(symbols, "#0") || strings.Contains(symbols, "0.0")
}

// split returns the characters of a code that have a meaning, and the code as a
// pattern of digits. It notes the currency and elapsed time on the way.
func (f *Format) split(code string) (symbols, pattern string) {
	var meaningful, shown strings.Builder
	for rest := []rune(code); len(rest) > 0 && rest[0] != ';'; {
		token := rest[:tokenLength(rest)]
		rest = rest[len(token):]
		inner := string(token[1:])
		switch token[0] {
		case '_', '*': // padding
		case '"', '\\':
			literal := strings.TrimSuffix(inner, `"`)
			shown.WriteString(literal)
			f.noteCurrency(literal)
		case '[':
			meaningful.WriteString(f.bracket(strings.TrimSuffix(inner, "]")))
		case '0':
			meaningful.WriteByte('0')
			shown.WriteByte(0)
		default:
			meaningful.WriteRune(token[0])
			shown.WriteRune(token[0])
			f.noteCurrency(string(token))
		}
	}
	return meaningful.String(), shown.String()
}

func tokenLength(code []rune) int {
	closer := '"'
	switch code[0] {
	case '\\', '_', '*':
		return min(2, len(code))
	case '[':
		closer = ']'
	case '"':
	default:
		return 1
	}
	for i := 1; i < len(code); i++ {
		if code[i] == closer {
			return i + 1
		}
	}
	return len(code)
}

// bracket reads a currency, elapsed time, a colour or a condition, and returns its symbols.
func (f *Format) bracket(inner string) string {
	if locale, ok := strings.CutPrefix(inner, "$"); ok {
		currency, _, _ := strings.Cut(locale, "-")
		if currency != "" {
			f.currency = currency
		}
		return ""
	}
	if inner != "" && strings.Trim(strings.ToLower(inner), "hms") == "" {
		f.elapsed = true
		return inner
	}
	return ""
}

func (f *Format) noteCurrency(literal string) {
	if strings.ContainsFunc(literal, IsCurrencySign) {
		f.currency = strings.TrimSpace(literal)
	}
}

// IsCurrencySign reports whether r is one such as $ or €.
func IsCurrencySign(r rune) bool { return unicode.Is(unicode.Sc, r) }

// Cell returns the cell of a stored number. Its days count from 1904 or from 1900.
func (f Format) Cell(stored string, from1904 bool) Cell {
	const lastDay = 2958465 // 31 December 9999
	value, ok := ParseNumber(stored)
	switch {
	case !ok:
		return Cell{Text: stored}
	case f.HasTime && !f.HasDate && math.Abs(value) <= lastDay && (f.elapsed || value < 1):
		return Duration(value*24*60*60, f.seconds)
	case (f.HasDate || f.HasTime) && value >= -693593 && value <= lastDay: // from the year 1
		return Cell{Text: f.moment(value, from1904)}
	case f.percent:
		return Percentage(value, f.decimals)
	case f.padded != "" && f.currency == "" && value >= 0 && value < 1e15 && value == math.Trunc(value):
		return Cell{Text: pad(strconv.FormatFloat(value, 'f', 0, 64), f.padded)}
	}
	return Quantity(stored, value, f.currency).WithUnit(f.unit)
}

// Percentage returns the cell of a fraction that is shown in hundredths.
func Percentage(value float64, decimals int) Cell {
	if math.Abs(value) >= 1e15 {
		return Quantity("", value, "")
	}
	decimals = min(decimals, shownDigits)
	scale := math.Pow10(decimals)
	shown := math.Round(rounded(value*100*scale)) / scale // halves go up, as on screen
	return Cell{Text: strconv.FormatFloat(shown, 'f', decimals, 64) + "%", Number: value, IsNumber: true}
}

func (f Format) moment(days float64, from1904 bool) string {
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	switch {
	case from1904:
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	case days >= 60 && days < 61: // Excel takes 1900 for a leap year
		return "1900-02-29"
	case days >= 0 && days < 60:
		days++
	}
	milliseconds := int64(math.Round(days * 24 * 60 * 60 * 1000))
	return Moment(time.UnixMilli(epoch.UnixMilli()+milliseconds).UTC(), f.HasTime)
}

// Moment writes a date in ISO 8601, with its time if that is wanted or is not midnight.
func Moment(t time.Time, withTime bool) string {
	if !withTime && t.Equal(t.Truncate(24*time.Hour)) {
		return t.Format(time.DateOnly)
	}
	return t.Format(time.DateTime + ".999")
}

// Duration returns the cell of a time of day or a length of time, with its seconds if
// they are wanted or are not zero.
func Duration(seconds float64, withSeconds bool) Cell {
	ms := int64(math.Round(math.Abs(seconds) * 1000))
	text := fmt.Sprintf("%02d:%02d", ms/3_600_000, ms/60_000%60)
	if withSeconds || ms%60_000 != 0 {
		text += time.UnixMilli(ms).UTC().Format(":05.999")
	}
	if seconds < 0 {
		text = "-" + text
	}
	return Cell{Text: text, IsTime: true}
}

// pad puts digits in a pattern's places. The first place takes any that are over.
func pad(digits, pattern string) string {
	places := strings.Count(pattern, "\x00")
	digits = strings.Repeat("0", max(places-len(digits), 0)) + digits
	take := len(digits) - places + 1
	for range places {
		pattern = strings.Replace(pattern, "\x00", digits[:take], 1)
		digits, take = digits[take:], 1
	}
	return pattern
}
