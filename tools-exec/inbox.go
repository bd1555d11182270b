package exectools

import (
	"io"
	"strings"
	"sync"

	"example.com/toolports.git/core"
)

// maxUnreadBytes is how much input may wait for a background process.
const maxUnreadBytes = 16 << 20

// An inbox is the input of a background process. It holds what the process has
// not read yet, so that writing never waits for it.
type inbox struct {
	mu      sync.Mutex
	changed *sync.Cond
	unread  strings.Builder
	reading strings.Reader
	closed  bool
}

func newInbox() *inbox {
	in := &inbox{}
	in.changed = sync.NewCond(&in.mu)
	return in
}

func (in *inbox) Read(p []byte) (int, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for in.reading.Len() == 0 {
		switch {
		case in.unread.Len() > 0:
			in.reading.Reset(in.unread.String())
			in.unread.Reset()
		case in.closed:
			return 0, io.EOF
		default:
			in.changed.Wait()
		}
	}
	return in.reading.Read(p)
}

func (in *inbox) add(text string) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	switch {
	case in.closed:
		return core.Errorf(core.ErrConflict, "the process has ended, or its input is closed")
	case in.reading.Len()+in.unread.Len()+len(text) > maxUnreadBytes:
		return core.Errorf(core.ErrTooLarge, "the process is not reading its input")
	}
	in.unread.WriteString(text)
	in.changed.Broadcast()
	return nil
}

// close lets the process read what is left, and then the end of its input.
func (in *inbox) close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.closed = true
	in.changed.Broadcast()
}
