package github

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/patch"
	"example.com/toolports.git/tools-git/internal/stream"
)

// maxDiffLineBytes is above any header, and above what a result has room for.
const maxDiffLineBytes = 64 << 10

// runDiff runs a command that prints a diff, and leaves out the protected files.
func (c *Client) runDiff(ctx context.Context, cmd core.Command) (exit core.Exit, denied int, err error) {
	out := cmd.Stdout
	below, _ := filepath.Rel(c.top(), c.root) // the one holds the other
	allows := func(path string) bool {
		return c.opts.Paths.Allows(path, core.ReadAccess) && c.opts.Paths.Allows(strings.TrimPrefix(path, filepath.ToSlash(below)+"/"), core.ReadAccess)
	}
	begun := false
	files := patch.Reader{
		Allow: func(f patch.File) bool {
			allowed := f.Path != "" && allows(f.Path) && (f.From == "" || allows(f.From))
			if !allowed {
				denied++
			}
			return allowed
		},
		Emit: func(line string, _ int) { _, _ = fmt.Fprintln(out, line) }, // out is in memory
		Done: func(patch.File) {},
	}
	lines := &stream.Records{Separator: '\n', Max: maxDiffLineBytes, Each: func(line string, cut int) {
		if strings.HasPrefix(line, "diff --git ") {
			begun = true
		}
		if begun {
			files.Line(line, cut)
		} else {
			files.Emit(line, cut)
		}
	}}
	cmd.Stdout = lines
	exit, err = c.opts.Runner.Run(ctx, cmd)
	lines.Flush()
	files.Close()
	return exit, denied, err
}
