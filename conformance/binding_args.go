package conformance

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A slot is a placeholder in an operation's args, such as {paths:0:abs}.
type slot struct {
	text    string
	name    string
	options []string
}

// The options of a slot. A number picks that element of an array.
const (
	optionAbs    = "abs"    // a path, made absolute
	optionQuoted = "quoted" // words of a POSIX command line
	optionEach   = "each"   // the elements of an array, as elements of the enclosing one
	optionMS     = "ms"     // seconds, as milliseconds
)

func newSlot(text, name, options string) slot {
	return slot{text, name, strings.FieldsFunc(options, func(r rune) bool { return r == ':' })}
}

func (o Operation) slots() []slot {
	var all []slot
	for _, m := range placeholder.FindAllStringSubmatch(string(o.Args), -1) {
		all = append(all, newSlot(m[0], m[1], m[2]))
	}
	return all
}

// element returns the index that the slot picks, if it picks one.
func (s slot) element() (int, bool) {
	if len(s.options) == 0 {
		return 0, false
	}
	index, err := strconv.Atoi(s.options[0])
	return index, err == nil && index >= 0
}

// conversions returns the options that change the value.
func (s slot) conversions() []string {
	if _, picks := s.element(); picks {
		return s.options[1:]
	}
	return s.options
}

// A spread is a value whose elements go into the array that holds its slot.
type spread []any

// fill returns the slot's value, or false if the vector gives none.
func (s slot) fill(args arguments, root string) (any, bool) {
	value, given := args[s.name]
	if s.name == "root" {
		value, given = root, true
	}
	if index, picks := s.element(); picks {
		list := elements(value)
		if index >= len(list) {
			return nil, false
		}
		value = list[index]
	}
	if !given {
		return nil, false
	}
	for _, option := range s.conversions() {
		value = convert(value, option, root)
	}
	return value, true
}

func convert(value any, option, root string) any {
	switch option {
	case optionEach:
		return spread(elements(value))
	case optionQuoted:
		var words []string
		for _, word := range elements(value) {
			words = append(words, shellWord(fmt.Sprint(word)))
		}
		return strings.Join(words, " ")
	case optionMS:
		seconds, _ := strconv.ParseFloat(fmt.Sprint(value), 64) // the binding's check allows only numbers
		return json.Number(strconv.FormatFloat(seconds*1000, 'f', -1, 64))
	}
	return rewrite(value, func(path string) (any, bool) {
		if filepath.IsAbs(path) {
			return path, true
		}
		// Joining would clean the path, which is the subject's job.
		return root + "/" + path, true
	})
}

// elements returns those of an array, or else the value alone.
func elements(value any) []any {
	switch v := value.(type) {
	case []any:
		return v
	case []string:
		list := []any{}
		for _, text := range v {
			list = append(list, text)
		}
		return list
	}
	return []any{value}
}

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_./-]+$`)

// shellWord quotes a text, so that a POSIX shell reads it as one word.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// input puts an operation's arguments in the tool's own shape.
func (o Operation) input(args arguments, root string) []byte {
	shape := arguments{}
	_ = o.Args.decode(&shape) // checked with the binding
	return encode(rewrite(shape, func(text string) (any, bool) {
		if m := placeholder.FindStringSubmatch(text); m != nil && m[0] == text {
			return newSlot(text, m[1], m[2]).fill(args, root)
		}
		return substitute(text, func(name, options string) (string, bool) {
			value, given := newSlot(text, name, options).fill(args, root)
			if !given {
				return "", true
			}
			return fmt.Sprint(value), true
		}), true
	}))
}

func (o Operation) takes(name string) bool {
	return slices.ContainsFunc(o.slots(), func(s slot) bool { return s.name == name })
}

// takesAll reports whether no element of an argument's value would be left out.
func (o Operation) takesAll(name string, value any) bool {
	for i := range elements(value) {
		hasPlace := slices.ContainsFunc(o.slots(), func(s slot) bool {
			index, picks := s.element()
			return s.name == name && (!picks || index == i)
		})
		if !hasPlace {
			return false
		}
	}
	return true
}
