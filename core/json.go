package core

import (
	"bytes"
	"encoding/json"
	"iter"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// MaxInputBytes bounds a call's input, before anything is decoded. It is far
// above what a model can write in one call.
const MaxInputBytes = 16 << 20

const maxInputDepth = 64

// checkInput returns the input as a valid JSON object within the limits.
func checkInput(input []byte) ([]byte, error) {
	if len(input) > MaxInputBytes {
		return nil, Errorf(ErrTooLarge, "the input is %d bytes and the limit is %d; send it in parts", len(input), MaxInputBytes)
	}
	input = bytes.TrimSpace(input)
	if len(input) == 0 || isAbsent(input) {
		return []byte("{}"), nil
	}
	if err := checkJSON(input); err != nil {
		return nil, err
	}
	object, ok := unwrap(input, '{')
	if !ok {
		return nil, Errorf(ErrInvalidInput, "the input must be a JSON object of named arguments")
	}
	return object, nil
}

// checkJSON also refuses what encoding/json would silently turn into U+FFFD:
// a tool must not write, or open, something other than what it was sent.
func checkJSON(data []byte) error {
	if !utf8.Valid(data) {
		return Errorf(ErrInvalidInput, "the input is not valid UTF-8")
	}
	depth, inString := 0, false
	for i := 0; i < len(data); i++ {
		c := data[i]
		switch {
		case c == '"':
			inString = !inString
		case c == '\\':
			if r := escapedRune(data[i:]); utf16.IsSurrogate(r) {
				if utf16.DecodeRune(r, escapedRune(data[i+6:])) == utf8.RuneError {
					return Errorf(ErrInvalidInput, "the input holds %s, which is half of a character", data[i:i+6])
				}
				i += 6
			}
			i++
		case inString:
		case c == '{' || c == '[':
			depth++
			if depth > maxInputDepth {
				return Errorf(ErrInvalidInput, "the input is nested more than %d levels deep", maxInputDepth)
			}
		case c == '}' || c == ']':
			depth--
		}
	}
	if !json.Valid(data) {
		return Errorf(ErrInvalidInput, "the input is not valid JSON: %w", json.Unmarshal(data, new(json.RawMessage)))
	}
	return nil
}

// escapedRune returns the value of a leading \uXXXX, or 0.
func escapedRune(data []byte) rune {
	if len(data) < 6 || data[0] != '\\' || data[1] != 'u' {
		return 0
	}
	n, _ := strconv.ParseUint(string(data[2:6]), 16, 16)
	return rune(n)
}

// The rest of this file works on JSON that is known to be valid and trimmed.

func isAbsent(value []byte) bool { return string(value) == "null" || string(value) == `""` }

// unwrap returns the object or array that value is, or that it holds as a string.
func unwrap(value []byte, opener byte) ([]byte, bool) {
	if value[0] != '"' {
		return value, value[0] == opener
	}
	inner := bytes.TrimSpace([]byte(unquote(value)))
	return inner, len(inner) > 0 && inner[0] == opener && checkJSON(inner) == nil
}

func unquote(value []byte) string {
	if bytes.IndexByte(value, '\\') < 0 {
		return string(value[1 : len(value)-1])
	}
	var s string
	_ = json.Unmarshal(value, &s) // known to be a valid string
	return s
}

// elements yields the values of an array, or the keys and values of an object.
func elements(container []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		rest := container[1 : len(container)-1]
		for {
			rest = bytes.TrimLeft(rest, ",: \t\r\n")
			if len(rest) == 0 {
				return
			}
			n := valueLen(rest)
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// members yields the names and values of an object, in order.
func members(object []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		var key []byte
		for value := range elements(object) {
			if key == nil {
				key = value
				continue
			}
			if !yield(unquote(key), value) {
				return
			}
			key = nil
		}
	}
}

// valueLen returns the length of the value at the start of data.
func valueLen(data []byte) int {
	depth, inString := 0, false
	for i := 0; i < len(data); i++ {
		c := data[i]
		switch {
		case c == '"':
			inString = !inString
		case c == '\\':
			i++
		case inString:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		case depth == 0 && (c == ',' || c == ':' || c <= ' '):
			return i
		}
	}
	return len(data)
}

// appendMember adds to an open object a member whose name needs no escaping.
func appendMember(object []byte, name string, value []byte) []byte {
	if len(object) > 1 {
		object = append(object, ',')
	}
	object = append(append(append(object, '"'), name...), '"', ':')
	return append(object, value...)
}
