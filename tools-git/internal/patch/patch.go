// Package patch reads git's unified diffs as they stream, file by file.
//
// Every line of content starts with a marker such as "+", so no content can pass
// for the header that says whose content follows.
package patch

import "strings"

// A File is one file's part of a diff.
type File struct {
	Path, From     string
	Status         string
	Added, Removed int
	Binary         bool
	Submodule      bool
}

// A Reader is given a diff line by line.
type Reader struct {
	// Allow decides, from the header, whether a file is passed on.
	Allow func(File) bool
	// Emit gets the lines of allowed files, and Done each such file at its end.
	Emit func(line string, cut int)
	Done func(File)

	file    *File
	header  []string // until Allow has been asked
	allowed bool
	columns int // of markers
}

// Line takes the next line, and the count of bytes that were cut from its end.
func (r *Reader) Line(line string, cut int) {
	if f, ok := start(line); ok {
		r.Close()
		r.file, r.header = &f, []string{line}
		return
	}
	switch {
	case r.file == nil:
		return
	case strings.HasPrefix(line, "@@"):
		r.endHeader()
		r.columns = len(line) - len(strings.TrimLeft(line, "@")) - 1
	case r.header != nil:
		r.file.describe(line)
		r.header = append(r.header, line)
		return
	case strings.HasPrefix(line, `\`):
	case strings.Contains(line[:min(r.columns, len(line))], "+"):
		r.file.Added++
	case strings.Contains(line[:min(r.columns, len(line))], "-"):
		r.file.Removed++
	}
	if r.allowed {
		r.Emit(line, cut)
	}
}

// Close ends the current file.
func (r *Reader) Close() {
	r.endHeader()
	if r.file != nil && r.allowed {
		r.Done(*r.file)
	}
	r.file = nil
}

// endHeader asks Allow about the current file, and passes on its header if it may.
func (r *Reader) endHeader() {
	if r.header == nil {
		return
	}
	r.allowed = r.Allow(*r.file)
	if r.allowed {
		for _, line := range r.header {
			r.Emit(readable(line), 0)
		}
	}
	r.header = nil
}

// start returns the file whose header begins with this line, if one does.
func start(line string) (File, bool) {
	if names, ok := strings.CutPrefix(line, "diff --git "); ok {
		// The two names are as long as each other, unless later lines give them.
		second := Unquote(names[min(len(names)/2+1, len(names)):])
		return File{Path: strings.TrimPrefix(second, "b/"), Status: "modified"}, true
	}
	if name, ok := strings.CutPrefix(line, "diff --cc "); ok {
		return File{Path: Unquote(name), Status: "conflicted"}, true
	}
	name, ok := strings.CutPrefix(line, "* Unmerged path ")
	return File{Path: name, Status: "conflicted"}, ok
}

func (f *File) describe(line string) {
	if name, ok := strings.CutPrefix(line, "rename from "); ok {
		f.From, f.Status = Unquote(name), "renamed"
	} else if name, ok := strings.CutPrefix(line, "rename to "); ok {
		f.Path = Unquote(name)
	}
	word, _, _ := strings.Cut(line, " ")
	switch {
	case strings.HasPrefix(line, "new file"):
		f.Status = "added"
	case word == "deleted":
		f.Status = "deleted"
	case word == "Binary":
		f.Binary = true
	}
	f.Submodule = f.Submodule || strings.HasSuffix(line, " 160000") && (strings.HasPrefix(line, "index ") || strings.HasPrefix(line, "new "))
}
