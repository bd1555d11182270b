package conformance

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// A Template is JSON text whose strings may hold placeholders such as {path}.
// In a JSON file it is written as the value itself, without quotes around it.
type Template string

// MarshalJSON returns the text, or null if it is empty.
func (t Template) MarshalJSON() ([]byte, error) {
	if t == "" {
		return []byte("null"), nil
	}
	return []byte(t), nil
}

// UnmarshalJSON keeps the text.
func (t *Template) UnmarshalJSON(data []byte) error {
	*t = Template(data)
	return nil
}

// decode refuses unknown fields, and leaves v alone if the template is empty.
func (t Template) decode(v any) error {
	if t == "" {
		return nil
	}
	d := json.NewDecoder(strings.NewReader(string(t)))
	d.DisallowUnknownFields()
	d.UseNumber()
	if err := d.Decode(v); err != nil {
		return err
	}
	if _, err := d.Token(); err != io.EOF {
		return errors.New("there is text after the JSON value")
	}
	return nil
}

// arguments are those of any tool, whose shape is known only at run time.
type arguments = map[string]any

// object decodes a template of arguments and expands each of its strings.
func (t Template) object(expand func(string) string) (arguments, error) {
	args := arguments{}
	if err := t.decode(&args); err != nil {
		return nil, err
	}
	args, _ = rewrite(args, func(s string) (any, bool) { return expand(s), true }).(arguments)
	return args, nil
}

// rewrite returns a JSON value with its strings replaced. A string for which
// replace reports false is left out of its object or array.
func rewrite(value any, replace func(string) (any, bool)) any {
	child := func(v any) (any, bool) {
		if s, ok := v.(string); ok {
			return replace(s)
		}
		return rewrite(v, replace), true
	}
	switch v := value.(type) {
	case string:
		out, _ := replace(v)
		return out
	case arguments:
		out := arguments{}
		for name, member := range v {
			if member, ok := child(member); ok {
				out[name] = member
			}
		}
		return out
	case []any:
		out := []any{}
		for _, element := range v {
			element, ok := child(element)
			if several, isSpread := element.(spread); isSpread {
				out = append(out, several...)
			} else if ok {
				out = append(out, element)
			}
		}
		return out
	}
	return value
}

// encode returns the JSON of a value that was decoded from JSON.
func encode(value any) []byte {
	var out bytes.Buffer
	e := json.NewEncoder(&out)
	e.SetEscapeHTML(false)
	_ = e.Encode(value) // what cannot be encoded gives no text
	return bytes.TrimSpace(out.Bytes())
}

var placeholder = regexp.MustCompile(`\{([a-z][a-z0-9_]*)(?::([^{}]*))?\}`)

// substitute replaces each {name} or {name:option} that lookup knows.
func substitute(text string, lookup func(name, option string) (string, bool)) string {
	return placeholder.ReplaceAllStringFunc(text, func(whole string) string {
		m := placeholder.FindStringSubmatch(whole)
		if value, ok := lookup(m[1], m[2]); ok {
			return value
		}
		return whole
	})
}

// literal expands the placeholders for text that JSON holds badly: {hex:fffe}
// and {repeat:1000:text}.
func literal(name, option string) (string, bool) {
	switch name {
	case "hex":
		data, err := hex.DecodeString(option)
		return string(data), err == nil
	case "repeat":
		count, text, _ := strings.Cut(option, ":")
		if n, err := strconv.Atoi(count); err == nil && n >= 0 {
			return strings.Repeat(text, n), true
		}
	}
	return "", false
}
