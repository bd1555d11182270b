package jail

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/mask"
	"example.com/toolports.git/tools-exec/internal/place"
)

// recheck is how often a guard looks unasked, for the file systems that report
// no changes.
const recheck = 200 * time.Millisecond

// A guard ends one command if one of the host's own paths loses its cover. A
// cover is on a file and not on its name, so the kernel drops it when a process
// outside removes or replaces the file.
type guard struct {
	jail *Jail
	// held has a handle on what was at each path, or nil. It keeps the file's
	// number from being given to another.
	held map[string]*os.File
	// missing has the paths at which there was certainly nothing.
	missing map[string]bool
	changed chan struct{}
	cleanUp func()

	done     chan struct{}
	watching sync.WaitGroup
	exposed  map[string]bool
}

// newGuard reserves the paths that are missing, and notes what is at each.
func (j *Jail) newGuard(paths []string) (*guard, error) {
	g := &guard{jail: j, held: map[string]*os.File{}, missing: map[string]bool{}, cleanUp: func() {}, done: make(chan struct{}), exposed: map[string]bool{}}
	if len(paths) == 0 {
		return g, nil
	}
	if err := j.reserve(paths); err != nil {
		return nil, err
	}
	w, err := j.sharedWatcher()
	if err != nil {
		return nil, cannotWatch(err)
	}
	g.changed, g.cleanUp = w.listen()
	for _, path := range paths {
		if err := g.hold(w, path); err != nil {
			g.close()
			return nil, err
		}
	}
	return g, nil
}

func cannotWatch(reason error) error {
	return core.Errorf(core.ErrUnavailable, "cannot watch the files that commands must not open; see the limits in /proc/sys/fs/inotify: %w", reason)
}

func (j *Jail) sharedWatcher() (_ *watcher, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.watcher == nil {
		j.watcher, err = newWatcher(slices.Concat(j.Hide, j.fixed()))
	}
	return j.watcher, err
}

func (g *guard) hold(w *watcher, path string) error {
	if _, repeated := g.held[path]; repeated {
		return nil
	}
	if err := w.watch(path, g.jail.layout.shows); err != nil {
		return cannotWatch(err)
	}
	g.held[path] = nil
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if place.IsShortage(err) {
		return core.Errorf(core.ErrUnavailable, "cannot look at a protected path: %w", err)
	}
	if err != nil {
		// Removed since it was reserved, it would be open to the command.
		g.missing[path] = errors.Is(err, unix.ENOENT)
		g.exposed[path] = g.missing[path] && g.jail.needsPlaceholder(path)
		return nil
	}
	g.held[path] = os.NewFile(uintptr(fd), path)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) == nil && stat.Nlink > 1 && g.isSideFile(path) && stat.Mode&unix.S_IFMT == unix.S_IFREG {
		return core.Errorf(core.ErrDenied, "the hidden file %q has a second name, through which a command could change it; the user must remove that hard link", filepath.Base(path))
	}
	return nil
}

func (g *guard) isSideFile(path string) bool {
	return g.jail.mainFile(path) != "" && place.Within(path, g.jail.layout.writable...)
}

// look notes the paths that have lost their cover, and reports whether any has.
func (g *guard) look() (lost bool) {
	for path, handle := range g.held {
		now, err := os.Lstat(path)
		switch {
		case handle == nil: // a folder that was closed meanwhile may hide it
			g.exposed[path] = g.exposed[path] || err == nil || g.missing[path] && errors.Is(err, os.ErrPermission)
		case err != nil: // a name that is free matters only where a command can take it
			g.exposed[path] = g.exposed[path] || place.Within(path, g.jail.layout.writable...)
		default:
			before, err := handle.Stat()
			g.exposed[path] = g.exposed[path] || err != nil || !os.SameFile(before, now)
		}
		lost = lost || g.exposed[path]
	}
	return lost
}

// start calls kill as soon as a cover is lost.
func (g *guard) start(kill func()) {
	if len(g.held) == 0 {
		return
	}
	g.watching.Go(func() {
		ticker := time.NewTicker(recheck)
		defer ticker.Stop()
		for !g.look() {
			select {
			case <-g.changed:
			case <-ticker.C:
			case <-g.done:
				return
			}
		}
		kill()
	})
}

// finish is called once the command has ended. It fails if a cover was lost, and
// if the command ran, sets aside what it may have put there before it was ended.
func (g *guard) finish(ran bool) error {
	close(g.done)
	g.watching.Wait()
	if !ran || !g.look() {
		return nil
	}
	var names, sentences []string
	for path, exposed := range g.exposed {
		if exposed {
			names = append(names, filepath.Base(path))
			sentences = append(sentences, g.setAside(path))
		}
	}
	slices.Sort(names)
	return core.Errorf(core.ErrConflict, "the command was ended, because the protected %q appeared, or was removed, replaced or shut in, while it ran.%s "+
		"Run it again. If this goes on, the user can move that file out of the folders that commands see", names[0], strings.Join(sentences, ""))
}

// setAside returns a sentence if it has renamed something. It leaves what is
// probably the user's: a file that a program is writing, and any other than a
// side file or one that must be absent.
func (g *guard) setAside(path string) string {
	dir, name := filepath.Dir(path), filepath.Base(path)
	g.reopen(dir)
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return ""
	}
	placeholder := stat.Mode&unix.S_IFMT == unix.S_IFREG && stat.Size == 0 && stat.Nlink == 1
	forbidden := slices.Contains(g.jail.Absent, path) && g.held[path] == nil
	if !forbidden && (!g.isSideFile(path) || placeholder || place.IsBeingWritten(dir, name)) {
		return ""
	}
	aside := mask.AsideName()
	if err := renameIn(dir, name, aside); err != nil {
		return fmt.Sprintf(" The command may have made %q, which could not be renamed: the user must remove it.", name)
	}
	return fmt.Sprintf(" The command may have made %q, so it is now %q.", name, aside)
}

// reopen undoes what a command did to close a writable folder, and those above it.
func (g *guard) reopen(dir string) {
	if !place.Within(dir, g.jail.layout.writable...) {
		return
	}
	g.reopen(filepath.Dir(dir))
	parent, err := openFolder(filepath.Dir(dir))
	if err != nil {
		return
	}
	handle := os.NewFile(uintptr(parent), dir)
	defer handle.Close()
	place.AddMode(handle, filepath.Base(dir), 0o700)
}

func (g *guard) close() {
	g.cleanUp()
	for _, handle := range g.held {
		handle.Close()
	}
}
