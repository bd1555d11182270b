package jschild

import (
	"io"
	"strings"
	"testing"
)

// FuzzRewrite checks that a script stays a script, with each line where it was.
func FuzzRewrite(f *testing.F) {
	for _, seed := range []string{
		"const a = 1; let b, [c] = [2]\nclass D extends (class {}) { e() {} }\n(a)", "let/**/x // let y\n{x}", "x = `\nconst ${1}`; /;let z/",
		"if (a) b\nelse c\nconst d = 1\nreturn d", "for (const a of b) { let c }\n{a: 1}", "a\n.return\nlet\nb",
	} {
		f.Add(seed)
	}
	e, err := newEngine(nil, io.Discard, 64<<20)
	if err != nil {
		f.Fatal(err)
	}
	parses := func(source string) bool { return e.compile(source) == nil }
	f.Fuzz(func(t *testing.T, code string) {
		rewritten := (&rewriter{parses: parses}).rewrite(code)
		if parses(code) && !parses(rewritten) || strings.Count(code, "\n") != strings.Count(strings.TrimSuffix(rewritten, "\n;void 0"), "\n") {
			t.Errorf("%q became %q", code, rewritten)
		}
	})
}
