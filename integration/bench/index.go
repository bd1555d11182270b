package main

import (
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	fstools "example.com/toolports.git/tools-fs"
)

// rarePatterns each hold a literal that few files have.
var rarePatterns = []string{
	`ErrUnexpectedEOF`, `sync\.Mutex`, `(?i)deadline exceeded`, `SIGKILL|ENOENT|O_NOFOLLOW|Pdeathsig`, `^func \(\w+ \*\w+\) Close`,
	`世界`, `\bSetFinalizer\(`, `func New\w*Reader`, `http\.StatusNotFound`, `(?i)\bsemaphore\b`,
}

const noLiteral = `\w{12}\s+\w{12}\s+\w{12}`

func (s *server) count(pattern string) string {
	return s.call("grep", fstools.GrepArgs{Pattern: pattern, Mode: fstools.GrepCount})
}

// learn makes one search, and waits for the index to record what it read.
func (s *server) learn() {
	s.count("the first search")
	s.waitUntilIdle()
}

func (s *server) waitUntilIdle() {
	for before := ""; before != s.ticks(); time.Sleep(200 * time.Millisecond) {
		before = s.ticks()
	}
}

// ticks returns the process's user and system time.
func (s *server) ticks() string {
	fields := strings.Fields(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.cmd.Process.Pid)))))
	return fields[13] + " " + fields[14]
}

func (b *bench) indexed() {
	dir := b.folder()
	defer os.RemoveAll(dir) //nolint:errcheck // the run removes it too
	b.copySource(dir)       // the index records only the user's own files
	output("", "sync")      // or the disk would be busy during the timing
	s, scanning := b.serve(dir), b.serveScanning(dir)
	defer s.close()
	defer scanning.close()
	s.learn()

	logSum := 0.0
	for _, pattern := range rarePatterns {
		logSum += math.Log(b.countBoth(s, dir, pattern, 11, "indexed grep", 1))
	}
	b.row("**indexed grep of the Go source tree, geometric mean**", versionOf("rg"), "", "", math.Exp(logSum/float64(len(rarePatterns))), 0.3)

	var ours, theirs string
	times := inTurn(11, func() { ours = s.count(noLiteral) }, func() { theirs = scanning.count(noLiteral) })
	agree(noLiteral, ours, theirs)
	b.compare("indexed grep, no literal", "ours, `--no-index`", times, 1.1)

	glob := fstools.GlobArgs{Pattern: "**/*_amd64.s"}
	times = inTurn(31, func() { ours = s.call("glob", glob) }, func() { theirs = ripgrep(dir, "--files", "-g", "*_amd64.s") })
	agreeOnLines(glob.Pattern, ours, theirs)
	b.compare("indexed glob `"+glob.Pattern+"`", "`rg --files -g`", times, 1)
	b.firstSearch(dir)
}

func (b *bench) firstSearch(dir string) {
	var s *server
	var ours, theirs string
	// Starting and stopping take turns of their own, so that they are not counted.
	times := inTurn(21,
		func() { s = b.serve(dir) }, func() { ours = s.count(rarePatterns[0]) }, func() { s.close() },
		func() { s = b.serveScanning(dir) }, func() { theirs = s.count(rarePatterns[0]) }, func() { s.close() })
	agree("the first search", ours, theirs)
	b.compare("a server's first grep", "ours, `--no-index`", []time.Duration{times[1], times[4]}, 1.1)
}

// copySource copies the Go source tree into dir, and returns its Go files and how many
// files and bytes it has.
func (b *bench) copySource(dir string) (goFiles []string, files int, bytes int64) {
	source := os.DirFS(b.goSource)
	check(os.CopyFS(dir, source))
	check(fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if strings.HasSuffix(name, ".go") {
			goFiles = append(goFiles, filepath.Join(dir, name))
		}
		files++
		bytes += must(entry.Info()).Size()
		return nil
	}))
	return goFiles, files, bytes
}

// largeTree changes files before each search, and then looks for what it wrote in them.
func (b *bench) largeTree() {
	const leastFiles, changedFiles = 300_000, 100
	dir, random := b.folder(), rand.New(rand.NewPCG(1, 1))
	defer os.RemoveAll(dir) //nolint:errcheck // the run removes it too
	var goFiles []string
	var treeBytes int64
	for files := 0; files < leastFiles; {
		copied, more, bytes := b.copySource(filepath.Join(dir, strconv.Itoa(files)))
		goFiles = append(goFiles, copied...)
		files += more
		treeBytes += bytes
	}
	output("", "sync") // or the disk would be busy during the timing
	s := b.serve(dir)
	defer s.close()
	// On a slow disk, a first search of the whole tree could run out of time.
	for _, part := range must(os.ReadDir(dir)) {
		s.call("grep", fstools.GrepArgs{Pattern: "the first search", Path: part.Name()})
		s.waitUntilIdle()
	}
	s.learn()

	var pattern, ours, theirs string
	round := 0
	change := func() {
		round++
		note := fmt.Sprintf("revision%dmark", round)
		pattern = note + "|" + rarePatterns[round%len(rarePatterns)]
		for range changedFiles {
			file := must(os.OpenFile(goFiles[random.IntN(len(goFiles))], os.O_WRONLY|os.O_APPEND, 0))
			must(fmt.Fprintln(file, "//", note))
			check(file.Close())
		}
	}
	times := inTurn(len(rarePatterns)+1, change,
		func() { ours = s.count(pattern) },
		func() { theirs = ripgrep(dir, "--count", "-e", asciiClasses.Replace(pattern)) },
		func() { agreeOnCounts(pattern, ours, theirs) })
	b.compare("indexed grep of 300,000 files, 100 changed before each search", versionOf("rg"), times[1:], 0.3)
	peak := s.memory("VmHWM")
	b.row("peak memory of that server", "the tree's size", megabytes(peak), megabytes(treeBytes), float64(peak)/float64(treeBytes), 0.1)
}
