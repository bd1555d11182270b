package gittools

import (
	"context"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/session"
)

// checkFilters refuses files that need a filter which is not run. Without it a
// large file would be stored in place of its pointer, or plain text in place of
// encrypted. With an index, the attributes are that index's.
func (c call) checkFilters(ctx context.Context, files []string, index string) error {
	cmd := session.Command{Args: []string{"check-attr", "-z", "--stdin", "filter"}, Stdin: strings.Join(files, "\x00")}
	if index != "" {
		cmd.Args, cmd.Env = append(cmd.Args, "--cached"), []string{"GIT_INDEX_FILE=" + index}
	}
	fields, err := c.Fields(ctx, cmd)
	for ; len(fields) >= 3; fields = fields[3:] {
		if name := fields[2]; name != "unspecified" && name != "unset" && name != "set" && !c.RunsFilter(name) {
			return core.Errorf(core.ErrDenied, "%s needs the filter %s, which is not run, so nothing was changed; the user can define it in their global git config, where the tools cannot write, and allow it with --git-filter (Filters in Go)",
				quote(c.shown(fields[0])), quote(name))
		}
	}
	return err
}
