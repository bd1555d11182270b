package fstools

import (
	"context"
	"path"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/walk"
)

const (
	// maxSearchedEntries keeps an error quick in a huge tree.
	maxSearchedEntries = 20_000
	maxSuggestions     = 3
)

// notFound returns the error for a missing place. A model often has the right
// name in the wrong folder, so that is suggested where the spelling is not at fault.
func (f *Files) notFound(ctx context.Context, p *confine.Place) error {
	if p.Nearest() == "" {
		if paths := f.pathsWithSameName(ctx, p.Path); len(paths) > 0 {
			return core.Errorf(core.ErrNotFound, "%s does not exist; did you mean %s?", confine.Quote(p.Path), strings.Join(paths, " or "))
		}
	}
	return p.NotFound()
}

// pathsWithSameName returns a few quoted paths with the same last name as rel, of which
// those that end in all of rel come first.
func (f *Files) pathsWithSameName(ctx context.Context, rel string) []string {
	top, err := f.root.Find(".", 0)
	if err != nil {
		return nil
	}
	defer top.Close()
	var best, others []string
	name, seen := path.Base(rel), 0
	_, _ = walk.Walk(ctx, f.root, top, func(item *walk.Item) walk.Action { // a suggestion is optional
		seen++
		switch {
		case seen > maxSearchedEntries || len(best) == maxSuggestions:
			return walk.Stop
		case item.Ignored:
			return walk.Next
		case item.Name != name || item.Path == rel || f.linksToDenied(item):
		case strings.HasSuffix(item.Path, "/"+rel):
			best = append(best, confine.Quote(item.Path))
		default:
			others = append(others, confine.Quote(item.Path))
		}
		if item.Type.IsDir() {
			return walk.Enter
		}
		return walk.Next
	})
	all := slices.Concat(best, others)
	return all[:min(len(all), maxSuggestions)]
}
