package screen

import (
	"strings"
	"testing"
)

func TestScreen(t *testing.T) {
	answers := make(chan string, 1)
	s := New(3, 10, func(answer string) { answers <- answer })
	_, _ = s.Write([]byte("gone\r\none\r\ntwo\r\n\x1b[1mthree\x1b[0m\x1b[1;2HN\x1b[6n"))
	if got := <-answers; got != "\x1b[1;3R" {
		t.Errorf("it answered %q", got)
	}
	s.Close()
	if got, want := s.View(), (View{"oNe\ntwo\nthree", 1, 3}); got != want {
		t.Errorf("got %+v", got)
	}
}

func FuzzScreen(f *testing.F) {
	for _, seed := range []string{"a\x1b[2000000000b", "\x1b[2000000000L\x1b[2000000000@", "\x1b[0;999r\x1b[99S", "\x1b[?69h\x1b[1;999s\x1b[P", "\x1bP" + strings.Repeat("x", 9999)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		s := New(4, 10, func(string) {})
		defer s.Close()
		_, _ = s.Write([]byte(input))
		if text := s.View().Text; strings.Count(text, "\n") > 3 || strings.Contains(text, "\x1b") {
			t.Errorf("%q shows %q", input, text)
		}
	})
}
