package jail

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/place"
)

// SQLite removes its side files, which frees their names for a command, and it trusts
// whatever it later finds there. It does neither harm without the database's exclusive
// lock: a log is removed, and a journal is played back, only under that lock. So while a
// command runs, its sentry holds a reader's lock on each hidden database.
//
// A database in WAL mode is written without the exclusive lock, and notices nothing. In
// any other mode a writer has to wait, so the sentry makes way by ending the command.

// SQLite's file format fixes the bytes that stand for its locks.
const (
	writerByte             = 0x4000_0001
	readerFrom, readerSize = 0x4000_0002, 510
)

// writerWait is how long a command's start waits for a transaction to end.
const writerWait = 5 * time.Second

// A readerLock is held on one database.
type readerLock struct {
	path string
	file *os.File
}

// databases returns the hidden files whose journal or log, one of paths, a command could create.
func (j *Jail) databases(paths []string) (found []string) {
	for _, path := range paths {
		main := j.mainFile(path)
		isSQLite := strings.HasSuffix(path, "-wal") || strings.HasSuffix(path, "-journal")
		if main != "" && isSQLite && j.needsPlaceholder(path) && !slices.Contains(found, main) {
			found = append(found, main)
		}
	}
	return found
}

func lockAsReader(path string) (*readerLock, error) {
	name := filepath.Base(path)
	file, err := spareFiles.open(path)
	if err != nil {
		return nil, core.Errorf(core.ErrUnavailable, "cannot open the hidden database %q, to keep commands from its side files: %w", name, errors.Unwrap(err))
	}
	l := &readerLock{path, file}
	for start := time.Now(); time.Since(start) < writerWait; time.Sleep(2 * time.Millisecond) {
		if l.isWanted() {
			continue
		}
		err := l.set(unix.F_RDLCK)
		if err == nil {
			return l, nil
		}
		if !errors.Is(err, unix.EAGAIN) {
			l.release()
			return nil, core.Errorf(core.ErrUnavailable, "cannot lock the hidden database %q, to keep commands from its side files: %w", name, err)
		}
	}
	l.release()
	return nil, core.Errorf(core.ErrConflict, "no command can start while a program holds the hidden database %q for writing. %s", name, walAdvice)
}

const walAdvice = "The user can put it in WAL mode, or move it out of the folders that commands can change"

// set uses a lock of the open file, not of the process, so that it also holds against
// the host's own connections.
func (l *readerLock) set(kind int16) error {
	return unix.FcntlFlock(l.file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: kind, Start: readerFrom, Len: readerSize})
}

// isWanted reports whether a program has begun a transaction that this lock would hold up.
func (l *readerLock) isWanted() bool {
	other := unix.Flock_t{Type: unix.F_RDLCK, Start: writerByte, Len: 1}
	return unix.FcntlFlock(l.file.Fd(), unix.F_OFD_GETLK, &other) == nil && other.Type != unix.F_UNLCK
}

func (l *readerLock) release() {
	_ = l.set(unix.F_UNLCK) // it fails only where nothing can be locked
	spareFiles.keep(l.file)
}

// spareFiles stay open for as long as their database exists. Closing one would drop
// every lock that a SQLite library in this process has on it.
var spareFiles filePool

type filePool struct {
	mu    sync.Mutex
	files []*os.File
}

func (p *filePool) open(path string) (*os.File, error) {
	want, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, file := range p.files {
		info, err := file.Stat()
		if err == nil && os.SameFile(info, want) {
			p.files = slices.Delete(p.files, i, i+1)
			return file, nil
		}
	}
	file, _, err := place.OpenFile(filepath.Dir(path), filepath.Base(path))
	if errors.Is(err, place.ErrMoved) {
		err = &os.PathError{Op: "open", Path: path, Err: err}
	}
	return file, err
}

func (p *filePool) keep(file *os.File) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var kept []*os.File
	for _, file := range append(p.files, file) {
		var stat unix.Stat_t
		if unix.Fstat(int(file.Fd()), &stat) == nil && stat.Nlink == 0 {
			file.Close()
		} else {
			kept = append(kept, file)
		}
	}
	p.files = kept
}
