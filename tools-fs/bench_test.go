package fstools_test

import (
	"testing"

	fstools "example.com/toolports.git/tools-fs"
)

// These are for profiles. The comparison with ripgrep is "make bench".

func BenchmarkGrep(b *testing.B) {
	w := workspace{t: b, dir: goSource(b, "")}.reopen(fstools.Options{})
	for name, pattern := range map[string]string{"literal": `sync\.Mutex`, "folded": `(?i)mutex|barrier`, "automaton": `\w{12}\s+\w{12}\s+\w{12}`, "frequent": "e"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				w.ok("grep", fstools.GrepArgs{Pattern: pattern, Mode: fstools.GrepCount})
			}
		})
	}
}

func BenchmarkGlob(b *testing.B) {
	w := workspace{t: b, dir: goSource(b, "")}.reopen(fstools.Options{})
	for b.Loop() {
		w.ok("glob", fstools.GlobArgs{Pattern: "**/{doc,example_test}.go"})
	}
}

func BenchmarkIndexedGrep(b *testing.B) {
	index := fstools.NewIndex(128 << 20)
	w := workspace{t: b, dir: goSource(b, "")}.reopen(fstools.Options{Index: index})
	w.ok("grep", fstools.GrepArgs{Pattern: "^", Mode: fstools.GrepCount})
	index.Wait()
	for b.Loop() {
		w.ok("grep", fstools.GrepArgs{Pattern: `http\.StatusNotFound`, Mode: fstools.GrepCount})
	}
	b.ReportMetric(float64(index.Bytes()), "index-bytes")
}
