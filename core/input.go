package core

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
)

// conform returns value in the exact form that s describes, or an error that
// names the argument at fault. The value is valid JSON; at is its name.
func (s *schema) conform(value []byte, at string) ([]byte, error) {
	switch {
	case s.selfRead:
		if inner, ok := unwrap(value, '['); ok && s.Type == typeArray {
			return inner, nil
		}
		return value, nil
	case s.Type == typeObject:
		if object, ok := unwrap(value, '{'); ok {
			return s.conformObject(object, at)
		}
		return nil, mismatch(at, "an object", value)
	case s.Type == typeArray:
		if array, ok := unwrap(value, '['); ok {
			return s.conformArray(array, at)
		}
		return nil, mismatch(at, "an array of "+s.Items.Type+"s", value)
	case s.Type == typeString:
		return s.conformString(value, at)
	case s.Type == typeBoolean:
		if word := strings.ToLower(scalarText(value)); word == "true" || word == "false" {
			return []byte(word), nil
		}
		return nil, mismatch(at, "true or false", value)
	}
	return s.conformNumber(value, at)
}

func (s *schema) conformObject(object []byte, at string) ([]byte, error) {
	if at != "" {
		at += "."
	}
	const unseen, omitted, given = 0, 1, 2
	state := make([]byte, len(s.Properties))
	out := append(make([]byte, 0, len(object)), '{')
	for name, value := range members(object) {
		i := s.Properties.index(name)
		if i < 0 {
			return nil, Errorf(ErrInvalidInput, "unknown argument %s; %s", quote(at+name), suggest(name, "arguments", s.Properties.names()))
		}
		if state[i] != unseen {
			return nil, Errorf(ErrInvalidInput, "the argument %s is given twice", quote(at+name))
		}
		p := s.Properties[i]
		// "" is a real value for free text: it can empty a file.
		freeText := p.Type == typeString && p.Enum == nil && value[0] == '"'
		if isAbsent(value) && !freeText {
			state[i] = omitted
			continue
		}
		value, err := p.conform(value, at+p.name)
		if err != nil {
			return nil, err
		}
		state[i] = given
		out = appendMember(out, p.name, value)
	}
	for _, name := range s.Required {
		if state[s.Properties.index(name)] != given {
			return nil, Errorf(ErrInvalidInput, "the required argument %s is missing", quote(at+name))
		}
	}
	return append(out, '}'), nil
}

func (s *schema) conformArray(array []byte, at string) ([]byte, error) {
	out := append(make([]byte, 0, len(array)), '[')
	i := 0
	for value := range elements(array) {
		value, err := s.Items.conform(value, at+"["+strconv.Itoa(i)+"]")
		if err != nil {
			return nil, err
		}
		i++
		if i > 1 {
			out = append(out, ',')
		}
		out = append(out, value...)
	}
	return append(out, ']'), nil
}

func (s *schema) conformString(value []byte, at string) ([]byte, error) {
	switch {
	case value[0] == '{' || value[0] == '[' || value[0] == 'n':
		return nil, mismatch(at, "a string", value)
	case s.Enum != nil:
		word := scalarText(value)
		i := slices.Index(s.Enum, word)
		if i < 0 {
			i = slices.IndexFunc(s.Enum, func(e string) bool { return strings.EqualFold(e, word) })
		}
		if i < 0 {
			return nil, mismatch(at, "one of "+strings.Join(s.Enum, ", "), value)
		}
		return json.Marshal(s.Enum[i])
	case value[0] != '"':
		return strconv.AppendQuote(nil, string(value)), nil
	}
	return value, nil
}

func (s *schema) conformNumber(value []byte, at string) ([]byte, error) {
	want := "a number"
	if s.Type == typeInteger {
		want = "a whole number"
	}
	text := scalarText(value)
	n, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || math.IsNaN(n) || math.IsInf(n, 0):
		return nil, mismatch(at, want, value)
	case s.min != nil && n < *s.min:
		return nil, mismatch(at, "at least "+strconv.FormatFloat(*s.min, 'f', -1, 64), value)
	case s.max != nil && n > *s.max:
		return nil, mismatch(at, "at most "+strconv.FormatFloat(*s.max, 'f', -1, 64), value)
	case s.Type == typeNumber:
		return strconv.AppendFloat(nil, n, 'g', -1, 64), nil
	}
	if exact, err := strconv.ParseInt(text, 10, 64); err == nil {
		return strconv.AppendInt(nil, exact, 10), nil
	}
	if n != math.Trunc(n) || math.Abs(n) >= 1<<53 {
		return nil, mismatch(at, want+" of at most 64 bits", value)
	}
	return strconv.AppendInt(nil, int64(n), 10), nil
}

// scalarText returns a value's text, whether or not it came in quotes.
func scalarText(value []byte) string {
	if value[0] == '"' {
		return strings.TrimSpace(unquote(value))
	}
	return string(value)
}

func mismatch(at, want string, value []byte) error {
	return Errorf(ErrInvalidInput, "the argument %s must be %s, not %s", quote(at), want, Clip(string(value), 60))
}

// quote makes the model's text safe to repeat in a message.
func quote(text string) string { return strconv.Quote(Clip(text, 80)) }
