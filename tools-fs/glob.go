package fstools

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/walk"
)

// GlobArgs are the arguments of glob.
type GlobArgs struct {
	Pattern string `json:"pattern" desc:"Such as **/*.go or src/*.{ts,tsx}"`
	Path    string `json:"path,omitempty" desc:"Folder that the pattern starts from; default: the workspace root"`
	Offset  int    `json:"offset,omitempty" min:"0" desc:"Files to skip"`
}

// Found is a page of the files that match a glob, sorted by path.
type Found struct {
	// Paths are relative to the root.
	Paths []string `json:"paths"`
	Paging

	shallow  bool   // the pattern looked in one folder only
	noFolder string // the pattern starts with this, which is not a folder
}

// Glob returns the files that match a pattern. It includes links to files that
// may be read, and enters no link to a folder unless the pattern names it.
// Accents match however they are stored.
func (f *Files) Glob(ctx context.Context, args GlobArgs) (*Found, error) {
	page, err := newPager(ctx, args.Offset)
	if err != nil {
		return nil, err
	}
	args.Pattern = slashed(args.Pattern)
	if err := walk.CheckGlob(args.Pattern); err != nil {
		return nil, err
	}
	// The folders that the pattern spells out go through the guard like any path.
	base, rest := walk.SplitGlob(args.Pattern)
	if slices.Contains(strings.Split(rest, "/"), "..") {
		return nil, core.Errorf(core.ErrDenied, `%s climbs with ".."; give a pattern inside the workspace`, confine.Quote(args.Pattern))
	}
	glob, err := walk.NewGlob(cmp.Or(rest, "*"))
	if err != nil {
		return nil, err
	}
	from, err := f.startFolder(ctx, args.Path)
	if err != nil {
		return nil, err
	}
	if from != "." && !isAbs(base) {
		base = "./" + path.Join(from, base)
	}
	return at(ctx, f, base, confine.Loose, func(ctx context.Context, p *confine.Place) (*Found, error) {
		found := &Found{Paths: []string{}, shallow: !strings.Contains(args.Pattern, "/") && !glob.Reaches(1)}
		if !p.Info.Mode.IsDir() {
			found.noFolder = p.Path
			return found, nil
		}
		err = f.glob(ctx, p, glob, page, found)
		return unlessFailed(found, err)
	})
}

// isAbs reports whether a path or a pattern starts from a root or a drive.
func isAbs(name string) bool { return path.IsAbs(name) || filepath.IsAbs(name) }

// slashed takes the backslashes of an absolute Windows pattern for separators.
// In any other pattern they are escapes.
func slashed(pattern string) string {
	if filepath.IsAbs(pattern) {
		return filepath.ToSlash(pattern)
	}
	return pattern
}

// startFolder checks the folder that a pattern starts from, and returns its path.
func (f *Files) startFolder(ctx context.Context, given string) (string, error) {
	if given == "" {
		return ".", nil
	}
	return atExisting(ctx, f, given, 0, func(_ context.Context, p *confine.Place) (string, error) {
		if !p.Info.Mode.IsDir() {
			return "", core.Errorf(core.ErrInvalidInput, "%s is a file, not a folder", confine.Quote(p.Path))
		}
		return p.Path, nil
	})
}

func (f *Files) glob(ctx context.Context, p *confine.Place, glob *walk.Glob, page *pager, found *Found) error {
	var ignored, special atomic.Int64
	pass := f.known.Begin()
	defer pass.End()
	skipped, err := walk.Find(ctx, f.root, pass, p, func(item *walk.Item) walk.Action {
		isDir := item.Type.IsDir()
		mayMatch := !isDir && glob.Match(item.Below) || glob.Reaches(item.Depth) && (isDir || f.mayLinkToFolder(item))
		switch {
		case !mayMatch:
		case item.Ignored:
			ignored.Add(1)
		case isDir:
			return walk.Enter
		case !item.Type.IsRegular() && !f.linksToFile(item):
			special.Add(1)
		default:
			return walk.Keep
		}
		return walk.Next
	}, func(path string) bool {
		if !page.skips() && page.fits(display(path)) {
			found.Paths = append(found.Paths, path)
		}
		return !page.full
	})
	if err != nil {
		return err
	}
	found.Paging, err = page.finish(LeftOut{Ignored: int(ignored.Load()), Special: int(special.Load()), Denied: skipped.Denied, Unreadable: skipped.Unreadable})
	return err
}

func (f *Files) linksToFile(item *walk.Item) bool {
	if item.Type != fs.ModeSymlink {
		return false
	}
	info, err := f.target(item)
	return err == nil && info.Mode.IsRegular()
}

// mayLinkToFolder is also true of a link that leads where nobody may look.
func (f *Files) mayLinkToFolder(item *walk.Item) bool {
	if item.Type != fs.ModeSymlink {
		return false
	}
	info, err := f.target(item)
	return info.Mode.IsDir() || errors.Is(err, core.ErrDenied)
}

// String returns the page as glob shows it.
func (g *Found) String() string {
	lines := make([]string, len(g.Paths), len(g.Paths)+2)
	for i, p := range g.Paths {
		lines[i] = display(p)
	}
	switch {
	case g.noFolder != "":
		lines = append(lines, "no files match; there is no folder "+confine.Quote(g.noFolder))
	case len(lines) == 0 && g.LeftOut.Unreadable > 0:
		lines = append(lines, nothingReadable)
	case len(lines) == 0 && g.shallow:
		lines = append(lines, "no files match; start the pattern with **/ to look in subfolders too")
	case len(lines) == 0:
		lines = append(lines, "no files match")
	}
	return g.close(lines, "")
}
