package jail

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/helper"
	"example.com/toolports.git/tools-exec/internal/mask"
	"example.com/toolports.git/tools-exec/internal/place"
)

// maxCovers stays below the kernel's default limit of 100,000 mounts.
const maxCovers = 40_000

// restrict adds the masks and the host's own paths to a plan. It returns the
// paths that must stay as they are now while the command runs.
func (j *Jail) restrict(p *helper.Plan, masks Masks) (watched []string, err error) {
	var found []mask.Mask
	if masks != nil && j.level > None {
		var env []string
		found, env, err = masks()
		p.Env = slices.Concat(p.Env, env)
	}
	if err != nil || j.level == None {
		return nil, err
	}
	covers := j.maskCovers(found)
	own := j.ownPaths(covers)
	if j.level == Basic {
		p.Rules = rulesAround(p.Rules, slices.Concat(covers, own))
		return nil, nil
	}
	if len(covers) > maxCovers {
		return nil, core.Errorf(core.ErrTooLarge, "the path policy denies %d separate paths, and the sandbox can cover %d", len(covers), maxCovers)
	}
	p.Covers = slices.Concat(covers, j.networkCovers())
	for _, cover := range own {
		watched = append(watched, cover.Path)
	}
	return watched, nil
}

// maxWatchedDenied bounds the descriptors and the time that a sentry takes.
const maxWatchedDenied = 64

// deniedPaths returns the covered paths of the workspace for a sentry to watch: those
// nearest to the root, where people keep the secrets that they edit.
func (j *Jail) deniedPaths(covers []helper.Mount, own []string) (paths []string) {
	for _, cover := range covers {
		hides := cover.Kind == helper.Denied || cover.Kind == helper.Text
		if hides && place.Within(cover.Path, j.Root) && !slices.Contains(own, cover.Path) && !mask.IsAside(cover.Path) {
			paths = append(paths, cover.Path)
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return paths[:min(len(paths), maxWatchedDenied)]
}

// maskCovers returns the covers for the workspace's masks.
func (j *Jail) maskCovers(masks []mask.Mask) (covers []helper.Mount) {
	for _, m := range masks {
		cover := helper.Mount{Kind: helper.Denied, Path: filepath.Join(j.Root, m.Path)}
		writable := place.Within(cover.Path, j.layout.writable...)
		switch {
		case m.Kind == mask.Denied:
		case m.Kind == mask.Redacted && j.level == Full:
			cover.Kind, cover.Target, cover.Mode = helper.Text, m.Text, int(m.Mode)
		case m.Kind == mask.Redacted && !m.Whole:
		case m.Kind == mask.ReadOnly && (writable || slices.ContainsFunc(j.layout.writable, func(dir string) bool { return place.Within(dir, cover.Path) })):
			cover.Kind = helper.ReadOnly
		case m.Kind == mask.Frozen && writable:
			cover.Kind = helper.Frozen
		case m.Kind == mask.Open && writable:
			cover.Kind = helper.Writable
		default: // it is read-only as it is
			continue
		}
		covers = append(covers, cover)
	}
	return covers
}

// ownPaths returns a cover for each hidden or fixed path that commands could
// reach, whether or not it exists.
func (j *Jail) ownPaths(masks []helper.Mount) (covers []helper.Mount) {
	inDenied := func(path string) bool {
		holds := func(c helper.Mount) bool {
			return c.Kind == helper.Denied && c.Path != path && place.Within(path, c.Path)
		}
		return slices.ContainsFunc(masks, holds) || slices.ContainsFunc(j.Hide, func(dir string) bool { return dir != path && place.Within(path, dir) })
	}
	for _, path := range j.Hide {
		if j.layout.shows(path) && !inDenied(path) {
			covers = append(covers, helper.Mount{Kind: helper.Denied, Path: path})
		}
	}
	for _, path := range j.fixed() {
		if place.Within(path, j.layout.writable...) && !inDenied(path) {
			covers = append(covers, helper.Mount{Kind: helper.ReadOnly, Path: path})
		}
	}
	return covers
}

// coverOwn adds the covers for the host's own paths to a plan, and then the pins.
func (j *Jail) coverOwn(p *helper.Plan, paths []string) error {
	denied := map[string]bool{}
	for _, cover := range p.Covers {
		if cover.Kind == helper.Denied {
			denied[cover.Path] = true
		}
	}
	for _, path := range paths {
		cover := helper.Mount{Kind: helper.ReadOnly, Path: path}
		if slices.Contains(j.Hide, path) {
			cover.Kind = helper.Denied
		}
		_, err := os.Lstat(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if place.IsShortage(err) {
			return core.Errorf(core.ErrUnavailable, "cannot look at a protected path: %w", errors.Unwrap(err))
		}
		// A closed folder or a file is on the way, which a command could open or replace.
		for ; err != nil && cover.Path != "/"; _, err = os.Lstat(cover.Path) {
			cover = helper.Mount{Kind: helper.Denied, Path: filepath.Dir(cover.Path)}
		}
		if !denied[cover.Path] {
			p.Covers = append(p.Covers, cover)
			denied[cover.Path] = cover.Kind == helper.Denied
		}
	}
	j.pin(p.Mounts, p.Covers)
	return nil
}

// pin fixes the folders between each writable mount and the covers and mounts in it.
func (j *Jail) pin(mounts, covers []helper.Mount) {
	for i, m := range mounts {
		if m.Kind != helper.Writable || m.Target != "" {
			continue
		}
		// A mount point in the private /tmp is a folder of the host's, which a cleaner
		// may remove. The covers then stay, but no longer keep their names.
		detachable := place.Within(m.Path, "/tmp") && !j.layout.shows("/tmp")
		pins := map[string]bool{}
		for _, inner := range slices.Concat(mounts, covers) {
			if !place.Within(inner.Path, m.Path) {
				continue
			}
			first := filepath.Dir(inner.Path)
			if detachable {
				first = inner.Path
			}
			for dir := first; len(dir) > len(m.Path) && !pins[dir]; dir = filepath.Dir(dir) {
				pins[dir] = true
			}
		}
		// A pin hides what is in its folder, so the deepest come first.
		mounts[i].Pins = slices.Sorted(maps.Keys(pins))
		slices.Reverse(mounts[i].Pins)
	}
}

// rulesAround replaces each rule for reading with rules that avoid the denied
// covers. Their names stay visible.
func rulesAround(rules []helper.Rule, covers []helper.Mount) (out []helper.Rule) {
	var holes []string
	for _, c := range covers {
		if c.Kind == helper.Denied {
			holes = append(holes, c.Path)
		}
	}
	for _, rule := range rules {
		if rule.Access != helper.Read {
			out = append(out, rule)
			continue
		}
		parts := pathsAround(rule.Path, holes)
		if !slices.Contains(parts, rule.Path) {
			out = append(out, helper.Rule{Path: rule.Path, Access: helper.List})
		}
		for _, path := range parts {
			out = append(out, helper.Rule{Path: path, Access: helper.Read})
		}
	}
	return out
}

// pathsAround returns the fewest paths that cover all of top except the holes.
func pathsAround(top string, holes []string) (paths []string) {
	isHole := map[string]bool{} // false for a folder above one
	for _, hole := range holes {
		if place.Within(hole, top) {
			isHole[hole] = true
			for dir := hole; dir != top; {
				dir = filepath.Dir(dir)
				if _, known := isHole[dir]; !known {
					isHole[dir] = false
				}
			}
		}
	}
	var visit func(path string)
	visit = func(path string) {
		if hole, affected := isHole[path]; !affected {
			paths = append(paths, path)
		} else if !hole {
			entries, _ := os.ReadDir(path) // what cannot be listed is not granted
			for _, e := range entries {
				visit(filepath.Join(path, e.Name()))
			}
		}
	}
	visit(top)
	return paths
}
