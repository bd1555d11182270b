package jail

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// A watcher tells running commands' guards when one of the host's own paths may
// have changed. A jail has one, since a user may have only 128 in all.
type watcher struct {
	fd   int
	file *os.File
	// names are the last parts of the paths, and of the folders above them.
	names map[string]bool

	mu        sync.Mutex
	listeners map[chan struct{}]bool
}

func newWatcher(paths []string) (*watcher, error) {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil, err
	}
	w := &watcher{fd: fd, file: os.NewFile(uintptr(fd), "inotify"), names: map[string]bool{"": true}, listeners: map[chan struct{}]bool{}}
	for _, path := range paths {
		for name := range strings.SplitSeq(path, "/") {
			w.names[name] = true
		}
	}
	go w.read()
	return w, nil
}

// watch watches the folders above a path, as far as the root of its grant.
func (w *watcher) watch(path string, shown func(string) bool) error {
	const events = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW
	for dir := filepath.Dir(path); shown(dir); dir = filepath.Dir(dir) {
		_, err := unix.InotifyAddWatch(w.fd, dir, events)
		if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.ENOMEM) { // any other folder is missing or closed
			return err
		}
	}
	return nil
}

// listen returns a channel that gets a value after each change.
func (w *watcher) listen() (changed chan struct{}, stop func()) {
	changed = make(chan struct{}, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.listeners[changed] = true
	return changed, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.listeners, changed)
	}
}

func (w *watcher) read() {
	buffer := make([]byte, 16<<10)
	for {
		n, err := w.file.Read(buffer)
		if err != nil {
			return
		}
		if w.concerns(buffer[:n]) {
			w.notify()
		}
	}
}

// concerns reports whether any of the events has one of the names. An event that
// stands for lost ones has the empty name.
func (w *watcher) concerns(events []byte) bool {
	const head = unix.SizeofInotifyEvent // which ends with the length of the name
	for len(events) >= head {
		end := head + int(binary.NativeEndian.Uint32(events[head-4:]))
		if w.names[unix.ByteSliceToString(events[head:end])] {
			return true
		}
		events = events[end:]
	}
	return false
}

func (w *watcher) notify() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for listener := range w.listeners {
		select {
		case listener <- struct{}{}:
		default: // it has been told already
		}
	}
}

func (w *watcher) close() {
	if w != nil {
		w.file.Close()
	}
}
