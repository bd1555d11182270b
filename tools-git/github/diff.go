package github

import (
	"context"
	"fmt"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/patch"
	"example.com/toolports.git/tools-git/internal/stream"
)

// maxDiffLineBytes is above any header, and above what a result has room for.
const maxDiffLineBytes = 64 << 10

// runDiff runs a command that prints a diff, and leaves out the protected files.
func (c *Client) runDiff(ctx context.Context, cmd core.Command) (core.Exit, error) {
	out, complaints := cmd.Stdout, core.NewHeadTail(4000)
	hidden, begun := 0, false
	files := patch.Reader{
		Admit: func(f patch.File) bool {
			allowed := f.Path != "" && c.opts.Paths.Allows(f.Path, core.ReadAccess) && (f.From == "" || c.opts.Paths.Allows(f.From, core.ReadAccess))
			if !allowed {
				hidden++
			}
			return allowed
		},
		Emit: func(line string, _ int) { _, _ = fmt.Fprintln(out, line) }, // out is in memory
		Done: func(patch.File) {},
	}
	lines := &stream.Records{Separator: '\n', Max: maxDiffLineBytes, Each: func(line string, cut int) {
		if begun = begun || strings.HasPrefix(line, "diff --git "); begun {
			files.Line(line, cut)
		} else {
			files.Emit(line, cut)
		}
	}}
	cmd.Stdout, cmd.Stderr = lines, complaints
	exit, err := c.opts.Runner.Run(ctx, cmd)
	lines.Flush()
	if files.Close(); hidden > 0 {
		files.Emit(fmt.Sprintf("[protected paths left out: %d]", hidden), 0)
	}
	_, _ = fmt.Fprint(out, complaints)
	return exit, err
}
