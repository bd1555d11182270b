package confine

import (
	"path"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"example.com/toolports.git/core"
)

// lookalike returns the one entry that a reader could not tell from name, such
// as a screenshot's name with its narrow space, or else name itself.
func (d *Dir) lookalike(name string) (string, error) {
	if isASCII(name) && !strings.Contains(name, " ") {
		return name, nil
	}
	entries, err := d.Entries()
	if IsShortage(err) { // a folder that is merely unreadable offers nothing
		return "", err
	}
	want, found, count := appearance(name), name, 0
	for _, e := range entries {
		if appearance(e.Name) == want {
			found = e.Name
			count++
		}
	}
	if count != 1 {
		return name, nil
	}
	return found, nil
}

func appearance(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Zs, r) {
			return ' '
		}
		return r
	}, norm.NFC.String(name))
}

// NotFound returns the error for a place that does not exist, with the nearest
// path that does and that the model may see.
func (p *Place) NotFound() error {
	if near := p.Nearest(); near != "" {
		return core.Errorf(core.ErrNotFound, "%s does not exist; did you mean %s?", Quote(p.Path), Quote(near))
	}
	return core.Errorf(core.ErrNotFound, "%s does not exist; look for it with glob or list_dir", Quote(p.Path))
}

// Nearest returns the visible path that a missing one misspells, or "".
func (p *Place) Nearest() string {
	if near := p.root.nearest(p.Path); near != p.Path {
		return near
	}
	return ""
}

// nearest corrects a path one name at a time.
func (r *Root) nearest(rel string) string {
	found := "."
	for name := range strings.SplitSeq(rel, "/") {
		names := r.visibleNames(found)
		near, ok := core.Nearest(name, names)
		for _, have := range names {
			if have == name || near != name && appearance(have) == appearance(name) {
				near, ok = have, true
			}
		}
		if !ok {
			return ""
		}
		found = path.Join(found, near)
	}
	return found
}

func (r *Root) visibleNames(rel string) []string {
	p, err := r.Find(rel, 0)
	if err != nil {
		return nil
	}
	defer p.Close()
	dir, err := p.OpenDir()
	if err != nil {
		return nil
	}
	defer dir.Close()
	entries, _ := dir.Entries() // an unreadable folder offers nothing
	var names []string
	for _, e := range entries {
		if r.Shows(path.Join(p.Path, e.Name), path.Join(p.Real, e.Name), e) {
			names = append(names, e.Name)
		}
	}
	return names
}
