// Package ledger is undo's store: one file, to which content and records are only added.
//
// The file starts with the line "toolports undo 1", and a line that names this copy of it.
// Frames follow. Each has a kind (1 byte), the length of its body (4, big-endian), a
// CRC-32 (4) and the body. A content frame's body is a SHA-256 and the content, and its CRC
// covers the hash alone. A record frame's body is a [Record]. What follows the last whole
// frame is what a crash left, and is cut off.
//
// Several processes may share it. Each takes the folder's lock, and then reads what the
// others have added.
package ledger

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
)

const (
	fileName = "history"
	format   = "toolports undo 1\n"
	// headBytes is the format, a random text and a line feed.
	headBytes = len(format) + 26 + 1

	contentFrame, recordFrame = 'c', 'r'
	frameHeadBytes            = 9
)

// A Ledger must be locked for all but [Ledger.Close]. While it is, [Ledger.Put] is safe
// for concurrent use.
type Ledger struct {
	View
	dir      string
	folder   *confine.Dir
	maxBytes int64
	// turn is taken before the folder's lock, so that only one goroutine polls that.
	turn chan struct{}

	file *os.File
	head string

	mu       sync.Mutex
	size     int64
	contents map[string]extent
}

// An extent is where in the file some content lies.
type extent struct{ offset, size int64 }

// Open makes the folder if it is missing.
func Open(dir string, maxBytes int64) (*Ledger, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	folder, err := openFolder(dir)
	if err != nil {
		return nil, err
	}
	return &Ledger{dir: dir, folder: folder, maxBytes: maxBytes, turn: make(chan struct{}, 1)}, nil
}

func openFolder(dir string) (*confine.Dir, error) {
	root, err := confine.Open(dir, core.DefaultPaths(), false)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.Top()
}

// Close releases the folder.
func (l *Ledger) Close() { l.folder.Close() }

// Lock waits for the other users of the ledger, and brings the view up to date.
func (l *Ledger) Lock(ctx context.Context) (unlock func(), err error) {
	select {
	case l.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, core.ContextError(ctx)
	}
	release, err := l.lockFolder(ctx)
	if err != nil {
		<-l.turn
		return nil, err
	}
	unlock = func() {
		l.file.Close()
		release()
		<-l.turn
	}
	if err := l.catchUp(); err != nil {
		l.head = "" // the view may be half made
		unlock()
		return nil, err
	}
	return unlock, nil
}

// lockFolder does not queue with the file tools' writers, whose locks an undo takes next.
func (l *Ledger) lockFolder(ctx context.Context) (release func(), err error) {
	for {
		release, err := l.folder.TryLock()
		if release != nil || err != nil {
			return release, err
		}
		select {
		case <-time.After(2 * time.Millisecond):
		case <-ctx.Done():
			return nil, core.ContextError(ctx)
		}
	}
}

func (l *Ledger) catchUp() (err error) {
	l.file, err = os.OpenFile(filepath.Join(l.dir, fileName), os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		l.View = View{}
		return l.rewrite(nil)
	}
	if err != nil {
		return err
	}
	return l.read()
}

func (l *Ledger) read() error {
	head := make([]byte, headBytes)
	_, _ = l.file.ReadAt(head, 0) // a short one is not of our format
	if !strings.HasPrefix(string(head), format) {
		return core.Errorf(core.ErrUnavailable, "the store is damaged, or was written by a later version; the user can upgrade, or delete it")
	}
	info, err := l.file.Stat()
	if err != nil {
		return err
	}
	fresh := string(head) != l.head || info.Size() < l.size
	if fresh {
		l.head, l.size, l.contents = string(head), int64(headBytes), map[string]extent{}
		l.View = View{Tree: map[string]map[string]Entry{}}
	}
	// The file is synced after each record that opens a window, so only the content since
	// the one before the last can have been torn by a power cut.
	var recent [2][]string
	for l.size < info.Size() {
		hash, record, ok := l.readFrame(info.Size())
		if !ok {
			return l.file.Truncate(l.size)
		}
		if record == nil {
			recent[1] = append(recent[1], hash)
			continue
		}
		l.add(record)
		if len(record.Opened) > 0 {
			recent = [2][]string{recent[1], nil}
		}
	}
	if fresh {
		l.forgetTorn(append(recent[0], recent[1]...))
	}
	return nil
}

// forgetTorn has damaged content stored again when it is next seen.
func (l *Ledger) forgetTorn(hashes []string) {
	for _, hash := range hashes {
		if _, err := l.Get(hash); err != nil {
			delete(l.contents, hash)
		}
	}
}

// readFrame returns the hash of the next frame's content, or its record.
func (l *Ledger) readFrame(end int64) (hash string, _ *Record, ok bool) {
	head := make([]byte, frameHeadBytes+sha256.Size)
	n, _ := l.file.ReadAt(head, l.size) // a record may be shorter
	start, size, sum := l.size+frameHeadBytes, int64(binary.BigEndian.Uint32(head[1:])), binary.BigEndian.Uint32(head[5:])
	if n < frameHeadBytes || start+size > end {
		return "", nil, false
	}
	if head[0] == contentFrame && size >= sha256.Size && crc32.ChecksumIEEE(head[frameHeadBytes:]) == sum {
		hash = string(head[frameHeadBytes:])
		l.contents[hash], l.size = extent{start + sha256.Size, size - sha256.Size}, start+size
		return hash, nil, true
	}
	if head[0] != recordFrame {
		return "", nil, false
	}
	body, record := make([]byte, size), new(Record)
	_, err := l.file.ReadAt(body, start)
	if err != nil || crc32.ChecksumIEEE(body) != sum || gob.NewDecoder(bytes.NewReader(body)).Decode(record) != nil {
		return "", nil, false
	}
	l.size = start + size
	return "", record, true
}

// writeFrame adds a frame whose body is the checked bytes and then the rest. The caller holds l.mu.
func (l *Ledger) writeFrame(kind byte, checked, rest []byte) error {
	head := binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(checked)+len(rest)))
	head = append(binary.BigEndian.AppendUint32(head, crc32.ChecksumIEEE(checked)), checked...)
	_, err := l.file.WriteAt(head, l.size)
	if err == nil {
		_, err = l.file.WriteAt(rest, l.size+int64(len(head)))
	}
	if err != nil {
		return errors.Join(err, l.file.Truncate(l.size))
	}
	l.size += int64(len(head) + len(rest))
	return nil
}

// Has reports whether the content with a hash is stored.
func (l *Ledger) Has(hash string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, ok := l.contents[hash]
	return ok
}

// Put stores content and returns its hash, or "" if there is no room for it.
func (l *Ledger) Put(content []byte) (hash string, _ error) {
	sum := sha256.Sum256(content)
	hash = string(sum[:])
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, stored := l.contents[hash]; stored {
		return hash, nil
	}
	if l.size+int64(len(content)) > l.maxBytes {
		return "", nil
	}
	if err := l.writeFrame(contentFrame, sum[:], content); err != nil {
		return "", err
	}
	l.contents[hash] = extent{l.size - int64(len(content)), int64(len(content))}
	return hash, nil
}

// Get returns the content with a hash.
func (l *Ledger) Get(hash string) ([]byte, error) {
	at := l.contents[hash]
	content := make([]byte, at.size)
	_, err := l.file.ReadAt(content, at.offset)
	sum := sha256.Sum256(content)
	if err != nil || string(sum[:]) != hash {
		return nil, &core.Error{Code: core.ErrFailed, Message: "its copy in the undo store is damaged", Cause: err}
	}
	return content, nil
}

// Add stores a record. One that opens a window is on the disk when Add returns, with all before it.
func (l *Ledger) Add(r *Record) error {
	if len(r.Seen)+len(r.Steps)+len(r.Opened)+len(r.Closed)+r.Dropped == 0 {
		return nil
	}
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(r); err != nil {
		return err
	}
	if err := l.writeFrame(recordFrame, body.Bytes(), nil); err != nil {
		return err
	}
	l.add(r)
	if len(r.Opened) > 0 {
		return l.file.Sync()
	}
	return nil
}
