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

// recheck is how often a sentry checks without an event, for the file systems that report
// no changes.
const recheck = 200 * time.Millisecond

// A sentry ends one command if a hidden or denied path loses its cover. A cover is
// on a file and not on its name, so the kernel drops it when a process outside
// removes or replaces the file.
type sentry struct {
	jail *Jail
	// held has a handle on what was at each path, or nil. It keeps the file's
	// number from being given to another.
	held map[string]*os.File
	// missing has the paths at which there was certainly nothing.
	missing map[string]bool
	// denied has what was at each path that the policy denies.
	denied map[string]*os.File
	// locks are on the hidden databases, and wanted is one that a writer waits for.
	locks  []*readerLock
	wanted *readerLock
	// listener is nil if there are no paths.
	listener *listener

	done     chan struct{}
	watching sync.WaitGroup
	exposed  map[string]bool
}

// newSentry reserves the host's own paths that are missing, and notes what is at each
// path, own or denied.
func (j *Jail) newSentry(own, denied []string) (*sentry, error) {
	s := &sentry{
		jail: j, held: map[string]*os.File{}, missing: map[string]bool{}, denied: map[string]*os.File{},
		done: make(chan struct{}), exposed: map[string]bool{},
	}
	if len(own)+len(denied) == 0 {
		return s, nil
	}
	if err := s.prepare(own, denied); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *sentry) prepare(own, denied []string) (err error) {
	s.listener, err = processWatcher.listen(slices.Concat(own, denied))
	if err != nil {
		return cannotWatch(err)
	}
	// The locks come first, since whoever holds one now may yet remove a side file.
	databases := s.jail.databases(own)
	if err := s.jail.reserve(databases); err != nil {
		return err
	}
	for _, path := range databases {
		lock, err := lockAsReader(path)
		if err != nil {
			return err
		}
		s.locks = append(s.locks, lock)
	}
	if err := s.jail.reserve(own); err != nil {
		return err
	}
	for _, path := range own {
		if err := s.hold(path); err != nil {
			return err
		}
	}
	for _, path := range databases {
		s.listener.watchWrites(path + "-journal")
	}
	for _, path := range denied {
		if err := s.holdDenied(path); err != nil {
			return err
		}
	}
	return nil
}

func (s *sentry) holdDenied(path string) error {
	if err := s.listener.watch(path, s.jail.layout.shows); err != nil {
		return cannotWatch(err)
	}
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if place.IsShortage(err) {
		return core.Errorf(core.ErrUnavailable, "cannot look at a protected path: %w", err)
	}
	if err == nil { // if it is gone, its cover fails
		s.denied[path] = os.NewFile(uintptr(fd), path)
	}
	return nil
}

func cannotWatch(reason error) error {
	return core.Errorf(core.ErrUnavailable, "cannot watch the files that commands must not open; see the limits in /proc/sys/fs/inotify: %w", reason)
}

func (s *sentry) hold(path string) error {
	if _, repeated := s.held[path]; repeated {
		return nil
	}
	if err := s.listener.watch(path, s.jail.layout.shows); err != nil {
		return cannotWatch(err)
	}
	s.held[path] = nil
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if place.IsShortage(err) {
		return core.Errorf(core.ErrUnavailable, "cannot look at a protected path: %w", err)
	}
	if err != nil {
		// Removed since it was reserved, it would be open to the command.
		s.missing[path] = errors.Is(err, unix.ENOENT)
		s.exposed[path] = s.missing[path] && s.jail.needsPlaceholder(path)
		return nil
	}
	s.held[path] = os.NewFile(uintptr(fd), path)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) == nil && stat.Nlink > 1 && s.isSideFile(path) && stat.Mode&unix.S_IFMT == unix.S_IFREG {
		return core.Errorf(core.ErrDenied, "the hidden file %q has a second name, through which a command could change it; the user must remove that hard link", filepath.Base(path))
	}
	return nil
}

func (s *sentry) isSideFile(path string) bool {
	return s.jail.mainFile(path) != "" && place.Within(path, s.jail.layout.writable...)
}

// lostCover notes the paths that have lost their cover, and reports whether any has.
func (s *sentry) lostCover() (lost bool) {
	for path, handle := range s.held {
		now, err := os.Lstat(path)
		switch {
		case handle == nil: // a folder that was closed meanwhile may hide it
			s.exposed[path] = s.exposed[path] || err == nil || s.missing[path] && errors.Is(err, os.ErrPermission)
		case err != nil: // a name that is free matters only where a command can take it
			s.exposed[path] = s.exposed[path] || place.Within(path, s.jail.layout.writable...)
		default:
			before, err := handle.Stat()
			s.exposed[path] = s.exposed[path] || err != nil || !os.SameFile(before, now)
		}
		lost = lost || s.exposed[path]
	}
	for path, handle := range s.denied {
		if isReplaced(path, handle) {
			s.exposed[path] = true
		}
		lost = lost || s.exposed[path]
	}
	return lost
}

// isReplaced is false for a path that is only gone, since that shows a command nothing.
func isReplaced(path string, handle *os.File) bool {
	now, err := os.Lstat(path)
	if err != nil || now.Mode().Type() == os.ModeSocket { // a server outside makes a new socket at each start
		return false
	}
	before, err := handle.Stat()
	return err != nil || !os.SameFile(before, now)
}

// holdsUpWriter notes a lock that a program waits for, and reports whether there is one.
func (s *sentry) holdsUpWriter() bool {
	if i := slices.IndexFunc(s.locks, (*readerLock).isWanted); i >= 0 {
		s.wanted = s.locks[i]
	}
	return s.wanted != nil
}

// start calls kill as soon as a cover is lost, or a writer has to wait.
func (s *sentry) start(kill func()) {
	if s.listener == nil {
		return
	}
	s.watching.Go(func() {
		ticker := time.NewTicker(recheck)
		defer ticker.Stop()
		for !s.lostCover() && !s.holdsUpWriter() {
			select {
			case <-s.listener.changed:
			case <-ticker.C:
			case <-s.done:
				return
			}
		}
		kill()
	})
}

// finish is called once the command has ended. It fails if a cover was lost, and
// if the command ran, sets aside what it may have put there before it was ended.
func (s *sentry) finish(ran bool) error {
	close(s.done)
	s.watching.Wait()
	lost := s.lostCover()
	if !lost && s.wanted != nil {
		return core.Errorf(core.ErrConflict, "the command was ended, to let a program write the hidden database %q. Run it again. %s", filepath.Base(s.wanted.path), walAdvice)
	}
	if !ran || !lost {
		return nil
	}
	var names, sentences []string
	for path, exposed := range s.exposed {
		if exposed {
			names = append(names, filepath.Base(path))
			sentences = append(sentences, s.setAside(path))
		}
	}
	slices.Sort(names)
	return core.Errorf(core.ErrConflict, "the command was ended, because the protected %q appeared, or was removed, replaced or shut in, while it ran.%s "+
		"Run it again. If this goes on, the user can move that file out of the folders that commands see", names[0], strings.Join(sentences, ""))
}

// setAside returns a sentence if it has renamed something. It leaves what is
// probably the user's: a file that a program is writing, and any other than a
// side file or one that must be absent.
func (s *sentry) setAside(path string) string {
	dir, name := filepath.Dir(path), filepath.Base(path)
	s.reopen(dir)
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return ""
	}
	placeholder := stat.Mode&unix.S_IFMT == unix.S_IFREG && stat.Size == 0 && stat.Nlink == 1
	forbidden := slices.Contains(s.jail.Absent, path) && s.held[path] == nil
	if !forbidden && (!s.isSideFile(path) || placeholder || place.IsBeingWritten(dir, name)) {
		return ""
	}
	aside := mask.AsideName()
	if err := renameIn(dir, name, aside); err != nil {
		return fmt.Sprintf(" The command may have made %q, which could not be renamed: the user must remove it.", name)
	}
	return fmt.Sprintf(" The command may have made %q, so it is now %q.", name, aside)
}

// reopen undoes what a command did to close a writable folder, and those above it.
func (s *sentry) reopen(dir string) {
	if !place.Within(dir, s.jail.layout.writable...) {
		return
	}
	s.reopen(filepath.Dir(dir))
	parent, err := openFolder(filepath.Dir(dir))
	if err != nil {
		return
	}
	handle := os.NewFile(uintptr(parent), dir)
	defer handle.Close()
	place.AddMode(handle, filepath.Base(dir), 0o700)
}

func (s *sentry) close() {
	if s.listener != nil {
		processWatcher.stop(s.listener)
	}
	for _, handle := range s.held {
		handle.Close()
	}
	for _, handle := range s.denied {
		handle.Close()
	}
	for _, lock := range s.locks {
		lock.release()
	}
}
