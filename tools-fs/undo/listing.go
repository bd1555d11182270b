package undo

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/ledger"
	"example.com/toolports.git/tools-fs/internal/walk"
)

// A listing is a folder's names and ignore rules, with what they were made from.
type listing struct {
	inherited, rules *walk.Rules
	// ignoreStamp is that of the folder's ignore file, and stamp the folder's own. Each is
	// nil if it was too recent to rely on.
	ignoreStamp, stamp *ledger.Stamp
	items              []listed
}

// A listed is one name in a folder.
type listed struct {
	name, path string
	// ignored is known only if judged.
	judged, ignored bool
}

func byName(item listed, name string) int { return strings.Compare(item.name, name) }

// list returns a folder's rules, and its names if they are wanted.
func (s *scan) list(f folder, names bool) (listing, error) {
	cached, _ := s.listings.Load(f.path)
	l, _ := cached.(listing)
	if l.stamp != nil && *l.stamp == f.stamp && l.inherited == f.rules {
		if _, hasRules := slices.BinarySearchFunc(l.items, walk.IgnoreFile, byName); !hasRules {
			return l, nil
		}
	}
	info, _ := f.dir.Lstat(walk.IgnoreFile) // with none, the stamp stays the same
	ignoreStamp := ledger.Stamp{}
	if info.Mode.IsRegular() && info.Size > 0 {
		ignoreStamp = ledger.Stamp(info.Stamp())
	}
	changed := l.ignoreStamp == nil || *l.ignoreStamp != ignoreStamp || l.inherited != f.rules
	if changed {
		rules, err := f.rules.In(s.root, f.dir, strings.TrimSuffix(strings.TrimPrefix(f.path+"/", "./"), "/"))
		if err != nil {
			return l, err
		}
		if !rules.Same(l.rules) {
			l.rules, l.stamp = rules, nil
		}
		l.inherited, l.ignoreStamp = f.rules, s.ifSettled(ignoreStamp)
	}
	if names && (l.stamp == nil || *l.stamp != f.stamp) {
		entries, err := f.dir.Entries()
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // a folder that has just gone is empty
			return l, err
		}
		l.stamp, l.items, changed = s.ifSettled(f.stamp), itemsOf(f.path, entries, l.rules), true
	}
	if changed {
		s.listings.Store(f.path, l)
	}
	return l, nil
}

func (s *scan) ifSettled(stamp ledger.Stamp) *ledger.Stamp {
	if s.settled(stamp) {
		return &stamp
	}
	return nil
}

func itemsOf(dir string, entries []confine.Entry, rules *walk.Rules) []listed {
	items := make([]listed, 0, len(entries))
	for _, e := range entries {
		if !confine.IsTemp(e.Name) {
			full := path.Join(dir, e.Name)
			items = append(items, listed{name: full[len(full)-len(e.Name):], path: full, judged: true, ignored: rules.Covers(full, e.Type.IsDir())})
		}
	}
	slices.SortFunc(items, func(a, b listed) int { return byName(a, b.name) })
	return items
}
