package main

import (
	"bufio"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	fstools "example.com/toolports.git/tools-fs"
)

var treePatterns = []struct{ kind, pattern string }{
	{"rare literal", `ErrUnexpectedEOF`},
	{"literal", `sync\.Mutex`},
	{"word", `\bctx\b`},
	{"case-folded", `(?i)deadline exceeded`},
	{"case-folded word", `(?i)\btodo\b`},
	{"alternation", `SIGKILL|ENOENT|O_NOFOLLOW|Pdeathsig`},
	{"case-folded alternation", `(?i)mutex|semaphore|barrier`},
	{"inner literal", `\w+Error\(`},
	{"anchored", `^func \(\w+ \*\w+\) Close`},
	{"no literal", `\w{12}\s+\w{12}\s+\w{12}`},
	{"no literal, classes", `[A-Z]{4}[0-9]{3}[a-z]`},
	{"non-ASCII", `世界`},
	{"non-ASCII class", `\p{Greek}{2}`},
	{"very frequent", `err`},
	{"most lines", `e`},
}

// ripgrep gives rg the files and the meaning that our search has: dot files in,
// denied files out, ignore rules outside a repository, and \w, \s and \b in ASCII.
func ripgrep(dir string, args ...string) string {
	return output(dir, "rg", slices.Concat([]string{"--no-config", "--hidden", "--no-require-git", "-g", "!*.{pem,key,p12,pfx}"}, args, []string{"."})...)
}

var asciiClasses = strings.NewReplacer(`\w`, `(?-u:\w)`, `\s`, `(?-u:\s)`, `\b`, `(?-u:\b)`)

// results returns the lines of one of our pages, without its closing notes.
func results(page string) []string {
	page, _, _ = strings.Cut(page, "\n[")
	return strings.Split(page, "\n")
}

// agreeOnLines compares a whole page with what rg printed, in whatever order.
func agreeOnLines(what, ours, theirs string) {
	peer := strings.Split(strings.TrimSuffix(theirs, "\n"), "\n")
	for i := range peer {
		peer[i] = strings.TrimPrefix(peer[i], "./")
	}
	sorted := func(lines []string) string { return strings.Join(slices.Sorted(slices.Values(lines)), "\n") }
	agree(what, sorted(results(ours)), sorted(peer))
}

// linesBoth times the default mode, for a pattern whose lines fit one page.
func (b *bench) linesBoth(s *server, dir, pattern string, rounds int, work string, target float64) {
	var ours, theirs string
	times := inTurn(rounds,
		func() { ours = s.call("grep", fstools.GrepArgs{Pattern: pattern}) },
		func() { theirs = ripgrep(dir, "--line-number", "-e", pattern) })
	agreeOnLines(pattern, ours, theirs)
	b.compare(work+", with line numbers", versionOf("rg"), times, target)
}

// countBoth times a count of the matching lines, which leaves neither side any work to skip.
func (b *bench) countBoth(s *server, dir, pattern string, rounds int, work string, target float64) float64 {
	var ours, theirs string
	times := inTurn(rounds,
		func() { ours = s.count(pattern) },
		func() { theirs = ripgrep(dir, "--count", "-e", asciiClasses.Replace(pattern)) })
	agreeOnCounts(pattern, ours, theirs)
	return b.compare(fmt.Sprintf("%s `%s`", work, pattern), versionOf("rg"), times, target)
}

// agreeOnCounts compares the totals, and each file's count on our first page.
func agreeOnCounts(pattern, ours, theirs string) {
	lines, counts := 0, map[string]bool{}
	for line := range strings.Lines(theirs) {
		lines += must(strconv.Atoi(strings.TrimSpace(line[strings.LastIndexByte(line, ':')+1:])))
		counts[strings.TrimPrefix(strings.TrimSpace(line), "./")] = true
	}
	page := results(ours)
	agree(pattern, page[0], fmt.Sprintf("%d matching lines in %d files", lines, len(counts)))
	for _, count := range page[1:] {
		agree(pattern+" gives "+count, true, counts[count])
	}
}

func (b *bench) grepTree() {
	s := b.serveScanning(b.goSource)
	defer s.close()
	logSum := 0.0
	for _, p := range treePatterns {
		logSum += math.Log(b.countBoth(s, b.goSource, p.pattern, 11, "grep, "+p.kind, 2))
	}
	b.row("**grep of the Go source tree, geometric mean**", versionOf("rg"), "", "", math.Exp(logSum/float64(len(treePatterns))), 1)
	b.linesBoth(s, b.goSource, `(?i)deadline exceeded`, 11, "grep of the Go source tree", 2)
}

func (b *bench) glob() {
	s := b.serveScanning(b.goSource)
	defer s.close()
	// Each answer fits one page, so both sides walk the whole tree.
	for _, name := range []string{"*_amd64.s", "{doc,example_test}.go"} {
		var ours, theirs string
		times := inTurn(31,
			func() { ours = s.call("glob", fstools.GlobArgs{Pattern: "**/" + name}) },
			func() { theirs = ripgrep(b.goSource, "--files", "-g", name) })
		agreeOnLines(name, ours, theirs)
		b.compare("glob `**/"+name+"`", "`rg --files -g`", times, 1)
	}
}

func (b *bench) bigLog() {
	dir := b.logFolder(1e9)
	defer os.RemoveAll(dir) //nolint:errcheck // the run removes it too
	s := b.serveScanning(dir, "--write")
	defer s.close()
	for _, pattern := range []string{`connection reset`, `(?i)error.*status=5\d\d`} {
		b.countBoth(s, dir, pattern, 5, "grep of a 1 GB log", 1.5)
	}
	b.linesBoth(s, dir, "panic:", 5, "grep of a 1 GB log", 1.5)

	end := s.call("read_file", fstools.ReadArgs{Path: "app.log", Offset: -20})
	agree("the end of the log", strings.HasSuffix(end, "\tpanic: the end"), true)
	b.underLimit("peak memory of those searches and of reading the log's end", s.memory("VmHWM"))
}

// logFolder returns a new folder with a made-up web server's log of about size bytes.
func (b *bench) logFolder(size int) string {
	dir, random := b.folder(), rand.New(rand.NewPCG(1, 1))
	file := must(os.Create(filepath.Join(dir, "app.log")))
	defer file.Close()
	out := bufio.NewWriterSize(file, 1<<20)
	paths := []string{"/api/v1/users", "/api/v1/orders", "/static/app.js", "/login", "/search"}
	for written, n := 0, 0; written < size; n++ {
		level, status, note := "INFO", 200, "request served"
		if random.IntN(5000) == 0 {
			level, status, note = "ERROR", 502, "connection reset by peer"
		}
		written += must(fmt.Fprintf(out, "2026-03-01T%02d:%02d:%02d.%03dZ %s id=%016x path=%s status=%d took=%dms %s\n",
			n/3600000%24, n/60000%60, n/1000%60, n%1000, level, random.Uint64(), paths[random.IntN(len(paths))], status, random.IntN(900), note))
	}
	must(out.WriteString("panic: the end\n"))
	check(out.Flush())
	check(file.Sync()) // or the disk would be busy during the timing
	return dir
}
