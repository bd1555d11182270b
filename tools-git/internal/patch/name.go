package patch

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Display returns a path as it is, or in quotes with escapes if it holds a
// control character or a byte that is not UTF-8.
func Display(path string) string {
	if utf8.ValidString(path) && !strings.ContainsFunc(path, unicode.IsControl) {
		return path
	}
	return strconv.Quote(path)
}

// Undisplay reverses [Display].
func Undisplay(text string) string {
	if path := Unquote(text); Display(path) != path {
		return path
	}
	return text
}

// Unquote reads a name as git prints it, whose escapes are a subset of Go's.
func Unquote(text string) string {
	if name, err := strconv.Unquote(text); err == nil && text[0] == '"' {
		return name
	}
	return text
}

var quoted = regexp.MustCompile(`"(\\.|[^"\\])*"`)

// readable undoes git's quoting of the names in a header line.
func readable(line string) string {
	return quoted.ReplaceAllStringFunc(line, func(name string) string { return Display(Unquote(name)) })
}
