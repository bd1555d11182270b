//go:build !toolports_portable

package confine

import (
	"os"

	"golang.org/x/sys/unix"
)

func renameExclusive(fromDir int, from string, toDir int, to string) error {
	return unix.RenameatxNp(fromDir, from, toDir, to, unix.RENAME_EXCL)
}

func (h handle) entries() ([]Entry, error) {
	again, err := h.openDir(".")
	if err != nil {
		return nil, err
	}
	dir := os.NewFile(uintptr(again), ".")
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	entries := make([]Entry, 0, len(names))
	for _, name := range names {
		if info, err := h.lstat(name); err == nil {
			entries = append(entries, Entry{Name: name, Type: info.Mode.Type()})
		}
	}
	return entries, err
}
