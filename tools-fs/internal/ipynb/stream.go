package ipynb

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"example.com/toolports.git/core"
)

// MaxValueBytes limits what is in memory at a time: one source, one form of an
// output, or one block of metadata.
const MaxValueBytes = 64 << 20

// Cost is the memory that reading a notebook of some size can take: the decoder's
// buffer as it doubles, and the text that is made of it.
func Cost(size int64) int64 { return 5 * min(size, MaxValueBytes) }

var (
	errShape    = errors.New("a value of the wrong type")
	errNotUTF8  = errors.New("bytes that are not UTF-8")
	errTooLarge = errors.New("a value of over 64 MiB")
)

// A stream walks JSON without holding more than one value of it.
type stream struct {
	*json.Decoder
}

func newStream(ctx context.Context, r io.Reader) stream {
	in := &boundedReader{ctx: ctx, from: r}
	in.decoder = json.NewDecoder(in)
	return stream{in.decoder}
}

// A boundedReader fails once the decoder holds too much that it has not passed on.
type boundedReader struct {
	ctx     context.Context
	from    io.Reader
	decoder *json.Decoder
	read    int64
}

func (b *boundedReader) Read(p []byte) (int, error) {
	if err := core.ContextError(b.ctx); err != nil {
		return 0, err
	}
	room := MaxValueBytes - (b.read - b.decoder.InputOffset())
	if room <= 0 {
		return 0, errTooLarge
	}
	n, err := b.from.Read(p[:min(int64(len(p)), room)])
	b.read += int64(n)
	return n, err
}

// members calls read for each key of an object. It must read that key's value.
func (s stream) members(read func(key string) error) error {
	return s.each('{', func() error {
		token, err := s.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string) // the decoder allows nothing else here
		return read(key)
	})
}

// items calls read for each element of an array.
func (s stream) items(read func() error) error { return s.each('[', read) }

func (s stream) each(opening json.Delim, read func() error) error {
	token, err := s.Token()
	if err != nil {
		return err
	}
	if token != opening {
		return errShape
	}
	for s.More() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err = s.Token()
	return err
}

// A view is handed a value's JSON, which is valid only during the call.
type view func(raw []byte) error

func (v *view) UnmarshalJSON(raw []byte) error { return (*v)(raw) }

func (s stream) value(look view) error { return s.Decode(&look) }

func (s stream) skip() error { return s.value(func([]byte) error { return nil }) }

// text reads a string, which may be stored as a list of its lines.
func (s stream) text() (text string, err error) {
	err = s.value(func(raw []byte) (err error) {
		text, err = join(raw, "")
		return err
	})
	return text, err
}

// join decodes a string, or a list of strings with a separator after each.
func join(raw []byte, separator string) (string, error) {
	if !utf8.Valid(raw) {
		return "", errNotUTF8
	}
	if raw[0] == '"' {
		var text string
		err := json.Unmarshal(raw, &text)
		return text, err
	}
	var all strings.Builder
	lines := stream{json.NewDecoder(bytes.NewReader(raw))}
	err := lines.items(func() error {
		return lines.value(func(raw []byte) error {
			if raw[0] != '"' {
				return errShape
			}
			var line string
			err := json.Unmarshal(raw, &line)
			all.WriteString(line)
			all.WriteString(separator)
			return err
		})
	})
	return all.String(), err
}
