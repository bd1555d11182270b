package code

import (
	"fmt"
	"path/filepath"
	"testing"

	"example.com/toolports.git/kit"
	"example.com/toolports.git/tools-code/lsp"
)

// BenchmarkEdit gives the time of one edit_file in a package of 21 files, in a module of
// 171, with and without a warm gopls. Each edit is new to the server.
func BenchmarkEdit(b *testing.B) {
	need(b, "gopls")
	for _, c := range []struct {
		name, from, to, want string
		languages            []string
	}{
		{"without lsp", "sum := 0", "sum := %d", "edited", nil},
		{"clean", "sum := 0", "sum := %d", "No new errors", []string{"go"}},
		{"with an error", "sum := 0", "sum := v%d", "introduced 1 error", []string{"go"}},
		{"to a signature", "int) int {", "int) int { // %d", "More files may use", []string{"go"}},
	} {
		b.Run(c.name, func(b *testing.B) {
			tools := open(b, kit.Config{Root: newProject(b, goProject.files()), Write: true, Code: kit.Code{LSP: c.languages}})
			if c.languages != nil {
				tools.answer(referencesToTally)
			}
			last := c.from
			for n := 1; b.Loop(); n++ {
				next := fmt.Sprintf(c.to, n)
				holds(b, tools.call("edit_file", args{"path": "lib.go", "old_string": last, "new_string": next}).Text, c.want)
				last = next
			}
		})
	}
}

// BenchmarkAnswerSize gives the bytes of references beside those of grep, on this repository.
func BenchmarkAnswerSize(b *testing.B) {
	need(b, "gopls")
	tools := open(b, kit.Config{Root: must(filepath.Abs("../..")), Code: kit.Code{LSP: []string{"go"}}})
	for symbol, pattern := range map[string]string{"Process.Close": `\.Close\(`, "Toolset.Forget": `\.Forget\b`, "FollowLinks": `\bFollowLinks\b`} {
		b.Run(symbol, func(b *testing.B) {
			tools := tools.in(b)
			input := args{"action": "references", "symbol": symbol, "path": "core"}
			answer := tools.answer(input)
			for b.Loop() {
				answer = tools.call("lsp", input).Data.(*lsp.Answer)
			}
			b.ReportMetric(float64(answer.TotalItems), "references")
			b.ReportMetric(float64(len(answer.String())), "lsp-bytes")
			b.ReportMetric(float64(len(tools.call("grep", args{"pattern": pattern, "glob": "*.go"}).Text)), "grep-bytes")
		})
	}
}
