package index

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func excludes(expr, text string) bool {
	return NewFilter(expr).excludes(&record{trigrams: new(collector).collect([]byte(text))})
}

func TestFilterRulesOut(t *testing.T) {
	const text = "func (f *File) Close() error {\n\treturn errClosed // 世界\n}\n"
	for _, expr := range []string{
		`ErrUnexpectedEOF`, `(?i)deadline exceeded`, `SIGKILL|ENOENT|O_NOFOLLOW`, `\w+Timeout\(`, `^func \(\w+ \*\w+\) Shutdown`,
		`colou?rful`, `gr[ae]yish`, `(walrus)+`, `你好世界`, `Close.*(penguin|narwhal)`,
	} {
		if !excludes(expr, text) {
			t.Errorf("%s does not rule the text out", expr)
		}
	}
}

func checkFilter(t *testing.T, c *collector, expr, text string) (matched bool) {
	re, err := regexp.Compile(expr)
	if err != nil || !utf8.ValidString(text) || !re.MatchString(strings.ReplaceAll(text, "\r\n", "\n")) {
		return false
	}
	if NewFilter(expr).excludes(&record{trigrams: c.collect([]byte(text))}) {
		t.Fatalf("%q matches %q, but rules it out", expr, text)
	}
	return true
}

func TestFilterKeepsEveryMatch(t *testing.T) {
	random, c := rand.New(rand.NewPCG(1, 1)), new(collector)
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	// Each expression comes with a text that it is likely to match.
	var generate func(depth int) (expr, text string)
	generate = func(depth int) (string, string) {
		if depth == 0 {
			letters := pick("a", "bc", "k", "\u212a", "ſt", "St", "ς", "Σ", "é", "世", "\n", "\r", "xyz", "\ufffd", "ß", "İ")
			return letters, letters
		}
		a, first := generate(depth - 1)
		b, second := generate(random.IntN(depth))
		switch random.IntN(12) {
		case 0:
			return "(" + a + "|" + b + ")", pick(first, second)
		case 1:
			return "(?:" + a + ")" + pick("?", "*", "{0,2}") + b, pick(first, "") + second
		case 2:
			return "(" + a + ")" + pick("+", "{1,3}", "{2}") + b, first + first + second
		case 3:
			return "(?i:" + a + ")" + b, pick(strings.ToUpper(first), strings.ToLower(first)) + second
		case 4:
			return a + pick("[kq]", "(?i:[kq])", ".", `\w`, "[^z]", `\b`) + b, first + pick("k", "q", "\u212a", "") + second
		}
		return a + b, first + second
	}
	matched := 0
	for range 20_000 {
		expr, text := generate(1 + random.IntN(5))
		if checkFilter(t, c, expr, strings.ReplaceAll(text, "\n", pick("\n", "\r\n"))) {
			matched++
		}
	}
	if matched < 10_000 {
		t.Errorf("only %d texts matched", matched)
	}
}

func FuzzFilter(f *testing.F) {
	f.Add(`(?i)kelvin|gr[ae]y+`, "\u212aELVIN")
	f.Add(`one\ntwo(three)?`, "one\r\ntwo")
	c := new(collector)
	f.Fuzz(func(t *testing.T, expr, text string) { checkFilter(t, c, expr, text) })
}
