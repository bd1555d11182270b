package gittools

import (
	"context"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/session"
)

// Git looks at a name, and then opens it. If a link takes its place in between, git
// reads or writes wherever that leads. A sandbox can forbid following links. Without
// one, whatever can move links must take turns with git, through Repo.names.
const (
	someNames = 1
	allNames  = math.MaxInt64
)

// withNamesLock makes an operation hold Repo.names while it runs: someNames to share it
// with others, and allNames to have it alone.
func withNamesLock[In, Out any](share int64, do func(call, context.Context, In) (Out, error)) func(call, context.Context, In) (Out, error) {
	return func(c call, ctx context.Context, in In) (none Out, _ error) {
		if c.names.Acquire(ctx, share) != nil {
			return none, core.ContextError(ctx)
		}
		defer c.names.Release(share)
		return do(c, ctx, in)
	}
}

// TakeTurns returns a tool that never runs while git uses the work tree's files. Wrap
// each tool that can put a link in the place of a file or folder, such as move_file.
// It cannot help with commands, which need [Options.Confine].
func (r *Repo) TakeTurns(tool core.ToolDefinition) core.ToolDefinition {
	execute := tool.Execute
	tool.Execute = func(ctx context.Context, call core.Call) (core.Result, error) {
		if r.names.Acquire(ctx, allNames) != nil {
			return core.Result{}, core.ContextError(ctx)
		}
		defer r.names.Release(allNames)
		return execute(ctx, call)
	}
	return tool
}

// linkAbove returns the link that has taken the place of a folder above a path, or "".
func (c call) linkAbove(full string) string {
	for i, char := range full {
		if char != '/' {
			continue
		}
		info, err := os.Lstat(filepath.Join(c.Top, full[:i]))
		if err != nil {
			break
		}
		if info.Mode()&os.ModeSymlink != 0 {
			return full[:i]
		}
	}
	return ""
}

// behindLinks returns the parts of the paths that git could not look at, because a
// link that it may not follow is in a folder's place. Git passes over the files there,
// where it would otherwise count them as deleted.
func (c call) behindLinks(ctx context.Context, paths []string) (behind []string, _ error) {
	if !c.MetLink() {
		return nil, nil
	}
	seen := map[string]bool{}
	cmd := session.Args(slices.Concat([]string{"ls-files", "-z", "--deleted", "--"}, paths)...)
	err := c.Each(ctx, cmd, 0, func(file string, _ int) {
		link := c.linkAbove(file)
		if link == "" || seen[link] {
			return
		}
		seen[link] = true
		if len(paths) == 0 || slices.ContainsFunc(paths, func(p string) bool { return covers(path.Clean(p), link) }) {
			behind = append(behind, link+"/")
			return
		}
		for _, p := range paths {
			if covers(link, p) {
				behind = append(behind, p)
			}
		}
	})
	return behind, err
}
