//go:build unix

package undo_test

import (
	"context"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/undo"
)

// BenchmarkUnchanged is the two scans around a command, in a copy of the Go source tree.
func BenchmarkUnchanged(b *testing.B) {
	w := newWorld(b, undo.Options{}, `cp -r "$(go env GOROOT)/src/." .; sleep 0.1`)
	record := func() {
		_, err := w.Record(b.Context(), core.Request{}, func(context.Context) (core.Result, error) { return core.Result{}, nil })
		must(b, err)
	}
	record()
	for b.Loop() {
		record()
	}
}
