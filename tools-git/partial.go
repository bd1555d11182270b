package gittools

import (
	"context"
	"path"
	"path/filepath"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/layout"
	"example.com/toolports.git/tools-git/internal/session"
)

// checkFetched refuses files whose blobs a partial clone lacks. Git would delete
// the old files before it found that out.
func (c call) checkFetched(ctx context.Context, files, blobs []string) error {
	missing := map[string]bool{}
	cmd := session.Command{Args: []string{"cat-file", "--batch-check"}, Stdin: strings.Join(blobs, "\n") + "\n"}
	err := c.Each(ctx, cmd, '\n', func(line string, _ int) {
		if id, ok := strings.CutSuffix(line, " missing"); ok {
			missing[id] = true
		}
	})
	if err != nil || len(missing) == 0 {
		return err
	}
	wanted := c.cone()
	for i, file := range files {
		if missing[blobs[i]] && wanted.has(file) {
			return core.Errorf(core.ErrUnavailable, "this clone lacks the content of %s, which is never fetched on demand; the user must do this with plain git", quote(c.shown(file)))
		}
	}
	return nil
}

// A cone is the set of lines in a sparse checkout's file: "/dir/" takes in a folder,
// and "!/dir/*/" leaves out its subfolders. With no lines it has every file.
type cone map[string]bool

func (c call) cone() cone {
	lines := cone{}
	if c.Sparse() {
		text, _ := layout.ReadFile(filepath.Join(c.Git, "info", "sparse-checkout")) // then every file counts
		for line := range strings.Lines(text) {
			lines[strings.ReplaceAll(strings.TrimSpace(line), `\`, "")] = true
		}
	}
	return lines
}

func (lines cone) has(file string) bool {
	parent := path.Dir("/" + file)
	dir := parent
	for dir != "/" && !lines[dir+"/"] {
		dir = path.Dir(dir)
	}
	return dir == parent || !lines["!"+path.Join(dir, "*")+"/"]
}
