//go:build !toolports_portable

package confine

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

func renameExclusive(fromDir int, from string, toDir int, to string) error {
	return unix.RenameatxNp(fromDir, from, toDir, to, unix.RENAME_EXCL)
}

func (h handle) entries(more func(read int) error) ([]Entry, error) {
	again, err := h.openDir(".")
	if err != nil {
		return nil, err
	}
	dir := os.NewFile(uintptr(again), ".")
	defer dir.Close()
	return readEntries(dir, more)
}

// born is not known: macOS moves a file's birth back to any earlier time that it is given.
func (handle) born(string) (time.Time, bool) { return time.Time{}, false }
