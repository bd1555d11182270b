// Package text checks and shows the model's text, the same way in every tool.
package text

import (
	"context"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/toolports.git/core"
)

// Check refuses an argument that is blank, is not UTF-8 or is over limit bytes.
func Check(name, value string, limit int) error {
	switch {
	case strings.TrimSpace(value) == "":
		return core.Errorf(core.ErrInvalidInput, "%s is empty", name)
	case len(value) > limit:
		return core.Errorf(core.ErrTooLarge, "%s has %d bytes, and the limit is %d; shorten it", name, len(value), limit)
	case !utf8.ValidString(value):
		return core.Errorf(core.ErrInvalidInput, "%s is not valid UTF-8", name)
	}
	return nil
}

// Line returns value as one line of about limit bytes at most, so that it cannot
// pass for another entry of a list.
func Line(value string, limit int) string {
	words := strings.FieldsFunc(value, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return core.Clip(strings.Join(words, " "), limit)
}

// List shows as many items as fit the call's output, a line each. If there are
// none it returns empty, and if some are left out it ends with advice.
func List[T any](ctx context.Context, items []T, line func(T) string, empty, advice string) string {
	if len(items) == 0 {
		return empty
	}
	var lines []string
	room := core.OutputLimit(ctx) - len(advice) - len("[1000000 more; ]")
	for i, item := range items {
		next := line(item)
		room -= len(next) + 1
		if room < 0 {
			lines = append(lines, fmt.Sprintf("[%d more; %s]", len(items)-i, advice))
			break
		}
		lines = append(lines, next)
	}
	return strings.Join(lines, "\n")
}

// Result returns a tool's text and data, or only err if there is one.
func Result(text string, data any, err error) (core.Result, error) {
	if err != nil {
		return core.Result{}, err
	}
	return core.Result{Text: text, Data: data}, nil
}
