package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	fstools "example.com/toolports.git/tools-fs"
)

// growthTarget is "about ten": a sort adds its logarithm, and caches are finite.
const growthTarget = 13

func (b *bench) growth() {
	fmt.Println("\n| Ten times the | Peak memory | Large | Small | Ratio | Target |\n|---|---|--:|--:|--:|---|")
	count := func(s *server) { s.call("grep", fstools.GrepArgs{Pattern: "reset|needle", Mode: fstools.GrepCount}) }

	large, small := b.tree(1000, 50), b.tree(100, 50)
	b.grows("files: grep of 50,000 and 5,000", large, small, count, count)
	glob := func(s *server) { s.call("glob", fstools.GlobArgs{Pattern: "**/*.none"}) }
	b.grows("files: glob of the same", large, small, glob, glob)

	large, small = b.logFolder(500e6), b.logFolder(50e6)
	b.grows("file size: grep of 500 MB and 50 MB", large, small, count, count)
	tail := func(s *server) { s.call("read_file", fstools.ReadArgs{Path: "app.log", Offset: -20}) }
	b.grows("file size: reading the end of the same", large, small, tail, tail)

	list := func(s *server) { s.call("list_dir", fstools.ListArgs{Path: "0"}) }
	large, small = b.tree(1, 50000), b.tree(1, 5000)
	b.grows("folder width: list_dir of 50,000 and 5,000", large, small, list, list)
	b.grows("folder width: grep of the same", large, small, count, count)

	together := func(n int) func(*server) {
		return func(s *server) {
			for range n {
				s.request("grep", fstools.GrepArgs{Pattern: "needle", Mode: fstools.GrepCount})
			}
			for range n {
				s.receive()
			}
		}
	}
	dir := b.tree(20, 50)
	b.grows("concurrent calls: 80 searches and 8", dir, dir, together(80), together(8))
}

func (b *bench) grows(work, largeDir, smallDir string, onLarge, onSmall func(*server)) {
	large, small := b.serveScanning(largeDir), b.serve(smallDir)
	defer large.close()
	defer small.close()
	times := inTurn(9, func() { onLarge(large) }, func() { onSmall(small) })
	b.compare(work, megabytes(large.memory("VmHWM"))+" and "+megabytes(small.memory("VmHWM")), times, growthTarget)
}

// tree returns a new folder of folders of 2 KB files.
func (b *bench) tree(folders, files int) string {
	dir, text := b.folder(), []byte(strings.Repeat("an ordinary line of no interest\n", 64)+"needle\n")
	for i := range folders {
		folder := filepath.Join(dir, fmt.Sprint(i))
		check(os.Mkdir(folder, 0o755))
		for j := range files {
			check(os.WriteFile(filepath.Join(folder, fmt.Sprint("file", j, ".txt")), text, 0o644))
		}
	}
	return dir
}
