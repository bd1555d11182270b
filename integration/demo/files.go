package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	fstools "example.com/toolports.git/tools-fs"
)

// first returns the first group of a pattern in text, or "".
func first(pattern, text string) string {
	if groups := regexp.MustCompile(pattern).FindStringSubmatch(text); groups != nil {
		return groups[1]
	}
	return ""
}

func (d *demo) searchAndEdit() {
	d.say("Search and read. Each line comes with an anchor, and the file with a version.")
	found := d.call("", "grep", fstools.GrepArgs{Pattern: `^func \(l \*List\) Len`})
	line, _ := strconv.Atoi(first(`:(\d+):`, found)) // 0 if the search failed
	page := d.call("", "read_file", fstools.ReadArgs{Path: "list.go", Offset: line, Limit: 1})
	version, anchor := first(`version=(\w+)`, page), first(`(\d+#\w+)\tfunc`, page)

	d.say("Someone else now adds two lines at the top. The agent's edit still lands on its line.")
	if d.err == nil {
		d.err = prepend(filepath.Join(d.root, "list.go"), "// Edited in another window.\n\n")
	}
	d.call("", "edit_file", fstools.EditArgs{Path: "list.go", Version: version, Patch: []fstools.Patch{{
		Anchor: anchor, Op: fstools.OpInsertAfter,
		Content: new("func (l *List) Empty() bool { return l.len == 0 }"),
	}}})
}

func (d *demo) refusals() {
	d.say("Secrets, and everything outside the workspace, stay out of reach.")
	d.call("denied", "read_file", fstools.ReadArgs{Path: ".env"})
	d.call("denied", "read_file", fstools.ReadArgs{Path: "notes.txt"})
	d.call("denied", "write_file", fstools.WriteArgs{Path: ".git/hooks/pre-commit", Content: "#!/bin/sh\n"})
}

func prepend(file, text string) error {
	old, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return os.WriteFile(file, append([]byte(text), old...), 0o644)
}
