// Package patchfile reads a model's patch, and finds where its hunks belong.
//
// It takes a unified diff or the "*** Begin Patch" form. It forgives what leaves the
// meaning plain, such as wrong counts or a fence around the patch, and nothing else.
package patchfile

import (
	"slices"
	"strings"

	"example.com/toolports.git/core"
)

// A File is what a patch does to one file.
type File struct {
	// From is empty for a file that is added, and To for one that is deleted.
	From, To string
	// Copy says that From stays.
	Copy bool
	// Executable is nil unless the patch gives a mode.
	Executable *bool
	Hunks      []Hunk
}

// A Hunk replaces some lines.
type Hunk struct {
	// Old and New are the lines without their endings, the context included.
	Old, New []string
	// Start is how many lines the patch says come before Old, or -1.
	Start int
	// After are lines that come somewhere before it, in order, such as a function's first.
	After []string
	// AtEnd says that it reaches the end of the file.
	AtEnd bool
	// OldUnended and NewUnended say that the last line has no ending.
	OldUnended, NewUnended bool
}

// add takes a line of a hunk's body, and reports whether it is one.
func (h *Hunk) add(line string) bool {
	switch {
	case line == "" || line == "\r": // editors and models drop the space
		h.Old, h.New = append(h.Old, line), append(h.New, line)
	case line[0] == ' ':
		h.Old, h.New = append(h.Old, line[1:]), append(h.New, line[1:])
	case line[0] == '-':
		h.Old = append(h.Old, line[1:])
	case line[0] == '+':
		h.New = append(h.New, line[1:])
	default:
		return false
	}
	return true
}

// Content returns the file that the hunks add.
func (f *File) Content() string {
	var content strings.Builder
	unended := false
	for _, h := range f.Hunks {
		for _, line := range h.New {
			content.WriteString(line + "\n")
		}
		unended = h.NewUnended
	}
	if unended {
		return strings.TrimSuffix(content.String(), "\n")
	}
	return content.String()
}

// Parse returns the files of a patch, in order. Its errors name the line.
func Parse(patch string) ([]File, error) {
	patch = strings.TrimPrefix(patch, "\ufeff")
	if strings.Count(patch, "\r\n") == strings.Count(patch, "\n") { // the patch itself was saved that way
		patch = strings.ReplaceAll(patch, "\r\n", "\n")
	}
	p := &parser{lines: strings.Split(strings.TrimSuffix(patch, "\n"), "\n")}
	first := slices.IndexFunc(p.lines, func(line string) bool {
		return strings.TrimSpace(line) == "*** Begin Patch" || strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "diff --git ")
	})
	if first < 0 {
		return nil, core.Errorf(core.ErrInvalidInput, `the patch names no file; start it with "--- a/PATH" and "+++ b/PATH", or with "*** Begin Patch"`)
	}
	p.at = first
	read := p.readUnified
	if strings.Contains(p.lines[first], "*** Begin") {
		read = p.readEnvelope
	}
	if err := read(); err != nil {
		return nil, err
	}
	if len(p.files) == 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "the patch names no file")
	}
	for _, f := range p.files {
		if err := f.check(); err != nil {
			return nil, err
		}
	}
	return p.files, nil
}

func (f *File) check() error {
	switch {
	case f.From == "" && f.To == "":
		return core.Errorf(core.ErrInvalidInput, "a file of the patch has no name")
	case f.From == "" && slices.ContainsFunc(f.Hunks, func(h Hunk) bool { return len(h.Old) > 0 }):
		return core.Errorf(core.ErrInvalidInput, "%q is added, so each of its lines must start with +", core.Clip(f.To, 200))
	case f.From == f.To && len(f.Hunks) == 0 && f.Executable == nil:
		return core.Errorf(core.ErrInvalidInput, "the patch has no hunk for %q", core.Clip(f.To, 200))
	}
	return nil
}

type parser struct {
	lines []string
	at    int
	files []File
}

// peek returns a line from the current one on, or "" past the end.
func (p *parser) peek(ahead int) string {
	if p.at+ahead < len(p.lines) {
		return p.lines[p.at+ahead]
	}
	return ""
}

func (p *parser) more() bool { return p.at < len(p.lines) }

func (p *parser) fault(why string) error {
	return core.Errorf(core.ErrInvalidInput, "line %d of the patch, %q, %s; nothing was changed", p.at+1, core.Clip(p.peek(0), 80), why)
}

const noMark = "must start with a space, + or -"

// onlyBlanksBefore reports whether the lines from the current one are empty up to the
// end of a hunk. Such lines part one hunk from the next, and are not context.
func (p *parser) onlyBlanksBefore(isBody func(ahead int) bool) bool {
	ahead := 0
	for p.at+ahead < len(p.lines) && p.peek(ahead) == "" {
		if ahead > 100 { // so that a long run is not looked through for each of its lines
			return false
		}
		ahead++
	}
	return ahead > 0 && (p.at+ahead == len(p.lines) || !isBody(ahead))
}

func hasMark(line string) bool { return line != "" && strings.IndexByte(" +-", line[0]) >= 0 }
