package plaintext

import (
	"strings"
	"testing"
)

// convert writes in pieces of a size.
func convert(input string, size int) string {
	var out strings.Builder
	w := New(&out, false)
	for ; len(input) > 0; input = input[min(size, len(input)):] {
		_, _ = w.Write([]byte(input[:min(size, len(input))]))
	}
	w.Close()
	return out.String()
}

var cases = map[string]string{
	"plain\ttext é\n":                        "plain\ttext é\n",
	"windows\r\nlines\r\n":                   "windows\r\nlines\r\n",
	"\x1b[1;31mred\x1b[0m\n":                 "red\n",
	"10%\r50%\r100%\ndone":                   "100%\ndone",
	"last frame\r":                           "last frame",
	"working\r\x1b[Kfinished\n":              "finished\n",
	"a 1\nb 1\n\x1b[2Aa 2\nb 2\nend\n":       "a 2\nb 2\nend\n",
	"spin -\b\\\b|\b\n":                      "spin \n",
	"\x1b]8;;http://a.test\x1b\\a\x1b]8;;\a": "a",
	"\x1b]never ends\nnext\n":                "\nnext\n",
	"\x1b[99Aabove the top\n":                "above the top\n",
}

func TestText(t *testing.T) {
	for input, want := range cases {
		for _, size := range []int{1, 3, 1000} {
			if got := convert(input, size); got != want {
				t.Errorf("%q in pieces of %d: got %q, want %q", input, size, got, want)
			}
		}
	}
}

func TestLongTextIsKeptWhole(t *testing.T) {
	for _, input := range []string{strings.Repeat("a line\n", 50_000), strings.Repeat("x", 200_000)} {
		if got := convert(input, 4096); got != input {
			t.Errorf("%d bytes became %d", len(input), len(got))
		}
	}
}

func FuzzText(f *testing.F) {
	for input := range cases {
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		got := convert(input, 7)
		if strings.Contains(got, "\x1b") || len(got) > 2*len(input) || !strings.ContainsAny(input, "\x1b\r\b\a") && got != input {
			t.Errorf("%q became %q", input, got)
		}
	})
}
