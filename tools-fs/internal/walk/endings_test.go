package walk

import (
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

func FuzzEndingsLoseNoMatch(f *testing.F) {
	for _, pattern := range []string{"**/*.go", "{a,b}/*.{c,go}", "**/{doc,a}.go", "{x,{b/a}}.go", "b/**", `b/\{a,b}.go`, "b/[a{]*o"} {
		f.Add(pattern, "b/a.go")
	}
	f.Fuzz(func(t *testing.T, pattern, path string) {
		if len(pattern) > 40 || !doublestar.ValidatePattern(pattern) || !doublestar.MatchUnvalidated(pattern, path) && path != pattern {
			return
		}
		for _, ending := range endings(pattern) {
			if strings.HasSuffix(path, ending) {
				return
			}
		}
		t.Errorf("%q matches %q, which has none of the endings %q", pattern, path, endings(pattern))
	})
}
