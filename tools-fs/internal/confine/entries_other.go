//go:build !linux || toolports_portable

package confine

import (
	"errors"
	"io"
	"os"
)

func readEntries(dir *os.File, more func(read int) error) ([]Entry, error) {
	const batch = 1024
	var entries []Entry
	for {
		listed, err := dir.ReadDir(batch)
		for _, e := range listed {
			entries = append(entries, Entry{Name: e.Name(), Type: e.Type()})
		}
		if errors.Is(err, io.EOF) {
			return entries, nil
		}
		if err == nil {
			err = more(len(entries))
		}
		if err != nil {
			return nil, err
		}
	}
}
