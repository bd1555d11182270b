package main

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"
)

// awkward times the files that cannot be searched as they are stored, a block of lines at a time.
func (b *bench) awkward() {
	const size = 50e6
	source := string(must(os.ReadFile(filepath.Join(b.goSource, "net/http/server.go"))))
	source += "// the walrus was here\n"

	wide := []byte("\xff\xfe")
	for _, unit := range utf16.Encode([]rune(source)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	b.countIn(copies(string(wide), size), "grep of 50 MB of UTF-16", nil, `walrus`, `(?i)\bhijack\w+`)

	french := strings.Repeat("Le gar\xe7on a d\xe9j\xe0 command\xe9 un th\xe9 et une cr\xeape, pr\xe8s de la fen\xeatre du vieux port.\n", 2000) + "Un caf\xe9 cr\xe8me.\n"
	b.countIn(copies(french, size), "grep of 50 MB of Windows-1252", []string{"--encoding", "windows-1252"}, `café`, `(?i)CRÈME`)

	line := strings.Repeat(strings.NewReplacer("\n", " ", "walrus", "seal").Replace(source), size/len(source)) + "the walrus was here\n"
	b.countIn([]string{line}, "grep of a 50 MB line", nil, `walrus`, `wal\w+ was`, `\w+rus was`, `walrus.*here`)
}

func copies(content string, bytes int) (files []string) {
	for range bytes / len(content) {
		files = append(files, content)
	}
	return files
}

func (b *bench) countIn(files []string, work string, peerFlags []string, patterns ...string) {
	dir := b.folder()
	defer os.RemoveAll(dir) //nolint:errcheck // the run removes it too
	for i, content := range files {
		check(os.WriteFile(filepath.Join(dir, fmt.Sprintf("%d.txt", i)), []byte(content), 0o644))
	}
	path := "."
	if len(files) == 1 { // ripgrep maps a file that it is given by name, which is faster
		path = "0.txt"
	}
	s := b.serveScanning(dir)
	defer s.close()
	for _, pattern := range patterns {
		args := slices.Concat(peerFlags, []string{"--no-config", "--count", "--with-filename", "-e", asciiClasses.Replace(pattern), path})
		var ours, theirs string
		times := inTurn(11, func() { ours = s.count(pattern) }, func() { theirs = output(dir, "rg", args...) })
		agreeOnCounts(pattern, ours, theirs)
		b.compare(fmt.Sprintf("%s `%s`", work, pattern), versionOf("rg"), times, 2)
	}
}
