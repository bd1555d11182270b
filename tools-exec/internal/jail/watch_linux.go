package jail

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// watcherLinger is how long the inotify instance outlasts its last listener.
// Closing one takes milliseconds, which commands in a row should not each pay.
const watcherLinger = time.Second

// A watcher tells the sentries of running commands when one of the host's own paths
// may have changed.
type watcher struct {
	mu        sync.Mutex
	fd        int
	file      *os.File // nil while nobody has listened for watcherLinger
	listeners map[*listener]bool
	idle      *time.Timer
}

// processWatcher serves every jail, since a user may have only 128 inotify instances.
var processWatcher = watcher{listeners: map[*listener]bool{}}

// A listener is one command's share of the watcher.
type listener struct {
	fd int // of the inotify instance, which is open until stop
	// names are the last parts of its paths, and of the folders above them.
	names map[string]bool
	// changed gets a value after each change to one of those names.
	changed chan struct{}
}

func (w *watcher) listen(paths []string) (*listener, error) {
	// The empty name is that of an event on a watched file, and of one that stands for lost ones.
	l := &listener{names: map[string]bool{"": true}, changed: make(chan struct{}, 1)}
	for _, path := range paths {
		for name := range strings.SplitSeq(path, "/") {
			l.names[name] = true
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil {
		fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
		if err != nil {
			return nil, err
		}
		w.fd, w.file = fd, os.NewFile(uintptr(fd), "inotify")
		go w.read(w.file)
	}
	l.fd = w.fd
	w.listeners[l] = true
	return l, nil
}

func (w *watcher) stop(l *listener) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.listeners, l)
	if w.idle == nil {
		w.idle = time.AfterFunc(watcherLinger, w.closeIfIdle)
	}
	w.idle.Reset(watcherLinger)
}

func (w *watcher) closeIfIdle() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.listeners) == 0 && w.file != nil {
		w.file.Close()
		w.file = nil
	}
}

// watch watches the folders above a path, as far as the root of its grant.
func (l *listener) watch(path string, shown func(string) bool) error {
	const events = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW
	for dir := filepath.Dir(path); shown(dir); dir = filepath.Dir(dir) {
		_, err := unix.InotifyAddWatch(l.fd, dir, events)
		if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.ENOMEM) { // any other folder is missing or closed
			return err
		}
	}
	return nil
}

// watchWrites also tells of writes to one file. If it cannot, they are noticed later.
func (l *listener) watchWrites(path string) {
	_, _ = unix.InotifyAddWatch(l.fd, path, unix.IN_MODIFY|unix.IN_DONT_FOLLOW)
}

func (w *watcher) read(file *os.File) {
	buffer := make([]byte, 16<<10)
	for {
		n, err := file.Read(buffer)
		if err != nil {
			return
		}
		w.notify(eventNames(buffer[:n]))
	}
}

func eventNames(events []byte) (names []string) {
	const head = unix.SizeofInotifyEvent // which ends with the length of the name
	for len(events) >= head {
		end := head + int(binary.NativeEndian.Uint32(events[head-4:]))
		names = append(names, unix.ByteSliceToString(events[head:end]))
		events = events[end:]
	}
	return names
}

func (w *watcher) notify(names []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for l := range w.listeners {
		for _, name := range names {
			if !l.names[name] {
				continue
			}
			select {
			case l.changed <- struct{}{}:
			default: // it has been told already
			}
		}
	}
}
