package sqlite

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-db/internal/engine"
)

// clockTick is longer than the step in which a kernel stamps files.
const clockTick = 15 * time.Millisecond

var errChanged = errors.New("the database is being written")

// A snapshot reads a database without locks, and so without its path. In their
// place it checks afterwards that nothing it relied on has changed.
type snapshot struct {
	content io.ReaderAt
	// size is for content that cannot change, which has no stat and no beside.
	size   int64
	stat   func() (fs.FileInfo, error)
	beside func(suffix string) (fs.File, error)
}

func usesWAL(content io.ReaderAt) bool { return header(content)[18] == 2 }

// header returns zeros for what a short file lacks.
func header(content io.ReaderAt) (head [32]byte) {
	_, _ = content.ReadAt(head[:], 0)
	return head
}

// read returns errChanged if use may have seen a mix of two states.
//
// A writer in WAL mode only appends to the log, which is harmless. A checkpoint
// changes the main file, and starting the log afresh changes its header.
func (s snapshot) read(ctx context.Context, config engine.Config, use func(*conn) error) error {
	if s.stat == nil {
		return readThrough(ctx, config, readOnlyFS{main: io.NewSectionReader(s.content, 0, s.size)}, use)
	}
	before, err := s.stat()
	if err != nil {
		return err
	}
	if age := time.Since(before.ModTime()); age.Abs() < clockTick {
		time.Sleep(clockTick - age) // so that the next write gets another time
	}
	journal, closeJournal, err := s.open("-journal")
	if err != nil {
		return err
	}
	defer closeJournal()
	if journal != nil && header(journal)[0] != 0 {
		return errChanged // a commit is under way, or was cut short
	}
	wal, closeWAL, err := s.open("-wal")
	if err != nil {
		return err
	}
	defer closeWAL()
	var walHeader [32]byte
	if wal != nil {
		walHeader = header(wal)
	}
	err = readThrough(ctx, config, readOnlyFS{io.NewSectionReader(s.content, 0, before.Size()), wal}, use)
	after, statErr := s.stat()
	if ctx.Err() == nil && (statErr != nil || !after.ModTime().Equal(before.ModTime()) || after.Size() != before.Size() || wal != nil && header(wal) != walHeader) {
		return errChanged
	}
	return err
}

// open returns nil for a file that is missing or empty.
func (s snapshot) open(suffix string) (*io.SectionReader, func(), error) {
	file, err := s.beside(suffix)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, func() {}, nil
	} else if err != nil {
		return nil, nil, err
	}
	closeFile := func() { file.Close() }
	info, err := file.Stat()
	content, ok := file.(io.ReaderAt)
	switch {
	case err != nil || !ok:
		closeFile()
		return nil, nil, core.Errorf(core.ErrUnavailable, "the database's %s file cannot be read, and rows may be in it", suffix)
	case info.Size() == 0:
		return nil, closeFile, nil
	}
	return io.NewSectionReader(content, 0, info.Size()), closeFile, nil
}

func readThrough(ctx context.Context, config engine.Config, files readOnlyFS, use func(*conn) error) error {
	name := "toolports-" + rand.Text()
	vfs.Register(name, files)
	defer vfs.Unregister(name)
	mode := "immutable=1"
	if files.wal != nil {
		mode = "_pragma=locking_mode(exclusive)" // the log's index is then built in memory
	}
	return connect(ctx, config, "file:db?mode=ro&vfs="+name+"&"+mode, use)
}

// A readOnlyFS shows SQLite one database, its log, and nothing else.
type readOnlyFS struct{ main, wal *io.SectionReader }

func (r readOnlyFS) Open(name string, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	content := map[string]*io.SectionReader{"db": r.main, "db-wal": r.wal}[name]
	if content == nil {
		return nil, flags, sqlite3.CANTOPEN
	}
	return readOnlyFile{content}, flags | vfs.OPEN_READONLY, nil
}

func (r readOnlyFS) Access(name string, _ vfs.AccessFlag) (bool, error) {
	return name == "db-wal" && r.wal != nil, nil
}

func (readOnlyFS) Delete(string, bool) error                { return sqlite3.IOERR_DELETE }
func (readOnlyFS) FullPathname(name string) (string, error) { return name, nil }

type readOnlyFile struct{ *io.SectionReader }

func (f readOnlyFile) Size() (int64, error)             { return f.SectionReader.Size(), nil }
func (readOnlyFile) WriteAt([]byte, int64) (int, error) { return 0, sqlite3.READONLY }
func (readOnlyFile) Truncate(int64) error               { return sqlite3.READONLY }
func (readOnlyFile) Sync(vfs.SyncFlag) error            { return sqlite3.READONLY }
func (readOnlyFile) Close() error                       { return nil }
func (readOnlyFile) Lock(vfs.LockLevel) error           { return nil }
func (readOnlyFile) Unlock(vfs.LockLevel) error         { return nil }
func (readOnlyFile) CheckReservedLock() (bool, error)   { return false, nil }
func (readOnlyFile) SectorSize() int                    { return 0 }

func (readOnlyFile) DeviceCharacteristics() vfs.DeviceCharacteristic { return vfs.IOCAP_SUBPAGE_READ }
