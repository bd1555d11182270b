package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
)

func read(stream string) ([]byte, error) {
	return ReadFrame(bufio.NewReader(strings.NewReader(stream)), func(int) {})
}

func TestReadFrame(t *testing.T) {
	for _, stream := range []string{
		"Content-Length: 2\r\n\r\n{}more", "content-length:2\n\n{}", "Content-Type: a/b; charset=utf-8\r\nContent-Length: 2\r\n\r\n{}",
	} {
		if body, err := read(stream); string(body) != "{}" || err != nil {
			t.Errorf("%q gave %q, %v", stream, body, err)
		}
	}
	for stream, want := range map[string]string{
		"":                                 "EOF",
		"Content-Length: 3\r\n\r\n{}":      "unexpected EOF",
		"Content-Length: 3":                "unexpected EOF",
		"Content-Length: 33554433\r\n\r\n": "limit is 32 MiB",
		"Content-Length: -1\r\n\r\n":       "no clear length",
		"Content-Length: 1\nContent-Length: 2\n\n{}": "no clear length",
		"Content-Type: a\r\n\r\n{}":                  "in place of a frame",
		"Usage of the server\n":                      `"Usage of the server" in place of a frame`,
		strings.Repeat("a: b\r\n", 1000):             "more than 1 KiB",
		strings.Repeat("a", 100_000):                 "more than 1 KiB",
	} {
		if _, err := read(stream); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gave %v, want %s", stream, err, want)
		}
	}
}

func FuzzReadFrame(f *testing.F) {
	f.Add([]byte("Content-Length: 2\r\n\r\n{}Content-Length: 0\r\n\r\n"))
	f.Add([]byte("A: b\nContent-Length: 99999999999999999999\n\n"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		input, total := bufio.NewReader(bytes.NewReader(stream)), 0
		for {
			body, err := ReadFrame(input, func(int) {})
			if err != nil {
				break
			}
			total += len(body) + len("Content-Length:0\n\n")
			if total > len(stream) || !bytes.Contains(stream, body) {
				t.Fatalf("%q is no frame of the stream", body)
			}
		}
		// Whatever a body holds, it comes back, and the stream stays in step.
		input = bufio.NewReader(bytes.NewReader(Frame(stream)))
		body, err := ReadFrame(input, func(int) {})
		if _, end := ReadFrame(input, func(int) {}); err != nil || !bytes.Equal(body, stream) || !errors.Is(end, io.EOF) {
			t.Fatalf("got %q, %v, and then %v", body, err, end)
		}
	})
}
