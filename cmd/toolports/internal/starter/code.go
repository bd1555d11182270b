package starter

import (
	"context"
	"slices"
	"strings"

	"example.com/toolports.git/kit"
)

// findCodeTools grants the language servers and debuggers of the project's toolchains that work here.
func (p *Plan) findCodeTools(ctx context.Context) {
	var wanted kit.Code
	for _, name := range p.toolchains {
		switch name {
		case "node":
			wanted.LSP = append(wanted.LSP, "typescript")
		case "go", "python", "rust", "c":
			wanted.LSP, wanted.Debug = append(wanted.LSP, name), append(wanted.Debug, name)
		}
	}
	if len(wanted.LSP) == 0 {
		return
	}
	// The root must be the project, so that none of its programs is taken for an installed
	// one. With no other grant, each is tried in a read-only sandbox with no network.
	config := kit.Config{Root: p.Root, Code: wanted}
	for _, finding := range kit.Check(ctx, config) {
		tool, language, _ := strings.Cut(finding.Topic, " ")
		switch {
		case tool != "lsp" && tool != "debug" || !slices.Contains(wanted.LSP, language):
		case finding.Status != kit.OK:
			p.optional = append(p.optional, tool+" for "+language+": "+strings.Join(strings.Fields(finding.Text), " "))
		case tool == "lsp":
			p.code.LSP = append(p.code.LSP, language)
		default:
			p.code.Debug = append(p.code.Debug, language)
		}
	}
}
