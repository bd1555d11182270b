package ledger

import (
	"cmp"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const ownerPrefix = "owner-"

// An Owner is this process, as others can see it: a folder that is locked while it lives,
// and whose time says when it was last at work.
type Owner struct {
	ID      string
	dir     string
	release func()
}

// NewOwner also removes the folders of those that have died with no window open.
func (l *Ledger) NewOwner() (*Owner, error) {
	entries, _ := os.ReadDir(l.dir) // then there are none
	for _, e := range entries {
		needed := slices.ContainsFunc(l.Windows, func(w Window) bool { return w.Owner == e.Name() })
		if strings.HasPrefix(e.Name(), ownerPrefix) && !needed {
			if alive, _ := l.Alive(e.Name()); !alive {
				_ = os.Remove(filepath.Join(l.dir, e.Name())) // it is empty
			}
		}
	}
	o := &Owner{ID: ownerPrefix + rand.Text()}
	o.dir = filepath.Join(l.dir, o.ID)
	if err := os.Mkdir(o.dir, 0o700); err != nil {
		return nil, err
	}
	folder, err := l.folder.OpenDir(o.ID)
	if err != nil {
		return nil, err
	}
	unlock, err := folder.TryLock()
	if unlock == nil {
		folder.Close()
		return nil, cmp.Or(err, errors.New("a new folder is locked already"))
	}
	o.release = func() { unlock(); folder.Close() }
	return o, nil
}

// Beat says that the owner is at work now.
func (o *Owner) Beat() {
	_ = os.Chtimes(o.dir, time.Time{}, time.Now()) // without it, more counts as uncertain after a crash
}

// Close ends the owner's life.
func (o *Owner) Close() {
	o.release()
	_ = os.Remove(o.dir) // the next owner tries again
}

// Alive reports whether an owner lives, and when it was last at work.
func (l *Ledger) Alive(id string) (alive bool, lastBeat time.Time) {
	info, err := l.folder.Lstat(id)
	if err != nil {
		return false, time.Time{}
	}
	folder, err := l.folder.OpenDir(id)
	if err != nil {
		return true, info.ModTime
	}
	defer folder.Close()
	unlock, _ := folder.TryLock()
	if unlock != nil {
		unlock()
	}
	return unlock == nil, info.ModTime
}
