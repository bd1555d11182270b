package astgrep

import (
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/toolports.git/core"
)

var (
	metavariable  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\${1,3}[A-Z_][A-Z0-9_]*`) })
	stringLiteral = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"`) })
	callShape     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^([\\w$.]+)\\(([^\"'`]*)\\)$") })
)

// checkRewrite refuses a metavariable that the pattern does not capture, since
// the program would put nothing in its place.
func checkRewrite(pattern, rewrite string) error {
	spelling := func(name string) string {
		if strings.HasPrefix(name, "$$$") {
			return name
		}
		return "$" + strings.TrimLeft(name, "$") // $$A is $A, but may match punctuation too
	}
	var captured []string
	for _, name := range metavariable().FindAllString(pattern, -1) {
		if !strings.HasPrefix(strings.TrimLeft(name, "$"), "_") {
			captured = append(captured, spelling(name))
		}
	}
	for _, name := range metavariable().FindAllString(rewrite, -1) {
		if !slices.Contains(captured, spelling(name)) {
			return core.Errorf(core.ErrInvalidInput,
				"rewrite uses %s, which pattern does not capture, so it would be dropped; spell it alike in both, with no leading _", core.Clip(name, 60))
		}
	}
	return nil
}

// callContexts make a call parse as one. On its own, f($A) is a conversion to
// the grammar of Go and a macro to that of C, and matches no call.
var callContexts = map[string][2]string{"go": {"_ = ", ""}, "c": {"int _ = ", ";"}}

// patternArgs returns the program's arguments for a query on the file or folder at rel.
func patternArgs(query GrepArgs, rel string, isFile bool) []string {
	lang := strings.ToLower(query.Lang)
	if lang == "" && isFile {
		lang = map[string]string{".go": "go", ".c": "c", ".h": "c"}[path.Ext(rel)]
	} else if lang == "golang" {
		lang = "go"
	}
	args := []string{"--pattern=" + query.Pattern}
	if around, ok := callContexts[lang]; ok && isCall(query.Pattern) {
		args = []string{"--pattern=" + around[0] + strings.TrimSpace(query.Pattern) + around[1], "--selector=call_expression"}
	}
	if lang != "" {
		args = append(args, "--lang="+lang)
	}
	return args
}

// isCall reports whether the whole pattern is one call of a named function.
func isCall(pattern string) bool {
	parts := callShape().FindStringSubmatch(stringLiteral().ReplaceAllString(strings.TrimSpace(pattern), "s"))
	if parts == nil || token.IsKeyword(parts[1]) || slices.Contains([]string{"while", "sizeof", "alignof", "_Alignof", "offsetof"}, parts[1]) {
		return false
	}
	depth := 0
	for _, r := range parts[2] {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
			if depth < 0 {
				return false
			}
		}
	}
	return depth == 0
}
