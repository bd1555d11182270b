package starter

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/kit"
)

// findCodeTools grants the language servers and debuggers of the project's toolchains that work here.
func (p *Plan) findCodeTools(ctx context.Context) error {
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
		return nil
	}
	// They are tried on an empty folder, since a server may run the project's build scripts.
	dir, err := os.MkdirTemp("", "toolports-init-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is only a temporary folder
	config := kit.Config{Root: filepath.Join(dir, "empty"), Code: wanted, Commands: kit.Commands{CacheDir: filepath.Join(dir, "cache")}}
	if err := os.Mkdir(config.Root, 0o700); err != nil {
		return err
	}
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
	return nil
}
