// Package scratch gives the examples a store to work in.
package scratch

import (
	"context"
	"os"
	"path/filepath"

	"example.com/toolports.git/tools-agent/store"
	"example.com/toolports.git/tools-agent/store/sqlite"
)

// Store opens a store in a temporary folder, which remove deletes.
func Store() (st *store.Store, remove func()) {
	dir := Must(os.MkdirTemp("", "example"))
	st = Must(sqlite.Open(context.Background(), filepath.Join(dir, "state.db"), store.Options{}))
	return st, func() {
		st.Close()
		_ = os.RemoveAll(dir) // it is temporary
	}
}

// Must stands for the handling of an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
