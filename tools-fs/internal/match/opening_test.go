package match

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// The lines are long and mostly empty, so that the search leaps.
func TestLeapsMissNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 7))
	parts := []string{"Zq", "KZ", "語", `\b`, `\B`, ".", `\w+`, `\W+`, ".*", "[^Z]*", `\s*`, "(Zq|語K)", "(?i:kz)", "$", "^", "\uFFFD", "q+"}
	pieces := []string{"Zq", "KZ", "\u212az", "語", "語K", "q", " ", "\xff", strings.Repeat("é", 40), strings.Repeat("word ", 30), strings.Repeat("a", 90), strings.Repeat("-", 70)}
	matched := 0
	for range 2000 {
		var expr string
		for range 2 + random.IntN(3) {
			expr += pick(random, parts)
		}
		p, err := Compile(expr)
		if err != nil {
			t.Fatal(err)
		}
		re, f := regexp.MustCompile(expr), p.NewFinder(t.Context())
		for range 8 {
			var line []byte
			for range 1 + random.IntN(16) {
				line = append(line, pick(random, pieces)...)
			}
			const margin = 40
			_, at, err := f.findInWindow(bytes.NewReader(line), make([]byte, 2*margin+1+random.IntN(300)), margin)
			if err != nil || at >= 0 != re.Match(line) {
				t.Fatalf("%q in %q: %d, %v", expr, line, at, err)
			}
			if at >= 0 {
				matched++
			}
		}
	}
	if matched < 2000 {
		t.Errorf("only %d lines matched", matched)
	}
}
