package patchfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/toolports.git/tools-fs/internal/text"
)

// A Misfit is a hunk that has no one place in its file.
type Misfit struct {
	// Number counts the file's hunks from 1.
	Number int
	// Missing are the lines that were looked for and not found.
	Missing []string
	// Candidates are the lines, from 1, at which it would fit.
	Candidates []int
	// Overlaps is the number of another hunk that changes the same lines.
	Overlaps int
}

func (m *Misfit) Error() string { return fmt.Sprint("hunk ", m.Number, " does not fit") }

// A page is a file's text, which is searched by whole lines.
type page struct {
	// framed has a line feed before the first line and after the last.
	framed string
	lines  []string
	// starts are the lines' offsets in the text, and then the offset after the last line feed.
	starts []int
}

// Splices returns what the hunks change in a normalized text. Its error is a [*Misfit].
func Splices(content string, hunks []Hunk) ([]text.Splice, error) {
	p := page{lines: text.Lines(content), starts: []int{0}}
	for _, line := range p.lines {
		p.starts = append(p.starts, p.starts[len(p.starts)-1]+len(line)+1)
	}
	p.framed = "\n" + strings.TrimSuffix(content, "\n") + "\n"
	type placed struct {
		Hunk
		number, line int
	}
	var all []placed
	next := 0
	for i, h := range hunks {
		h.Old, h.New = asRead(h.Old), asRead(h.New)
		line, misfit := p.place(h, next)
		if misfit != nil {
			misfit.Number = i + 1
			return nil, misfit
		}
		next = line + len(h.Old)
		// Two hunks may share lines of context.
		for len(h.Old) > 1 && len(h.New) > 1 && h.Old[0] == h.New[0] {
			h.Old, h.New, line = h.Old[1:], h.New[1:], line+1
		}
		for len(h.Old) > 0 && len(h.New) > 0 && !h.AtEnd && h.Old[len(h.Old)-1] == h.New[len(h.New)-1] {
			h.Old, h.New = h.Old[:len(h.Old)-1], h.New[:len(h.New)-1]
		}
		all = append(all, placed{h, i + 1, line})
	}
	slices.SortStableFunc(all, func(a, b placed) int { return cmp.Or(a.line-b.line, len(a.Old)-len(b.Old)) })
	var splices []text.Splice
	for i, h := range all {
		if i > 0 && all[i-1].line+len(all[i-1].Old) > h.line {
			return nil, &Misfit{Number: h.number, Overlaps: all[i-1].number}
		}
		splices = append(splices, p.splice(content, h.Hunk, h.line))
	}
	return splices, nil
}

// asRead returns lines as a file's are read: with no carriage return and no byte order mark.
func asRead(lines []string) []string {
	lines = slices.Clone(lines)
	for i, line := range lines {
		lines[i] = strings.TrimSuffix(line, "\r")
	}
	if len(lines) > 0 {
		lines[0] = strings.TrimPrefix(lines[0], "\ufeff")
	}
	return lines
}

// place returns how many lines come before a hunk. The one before it ended at next.
func (p *page) place(h Hunk, next int) (int, *Misfit) {
	last := len(p.lines) - len(h.Old)
	fits := func(line int) bool {
		return line >= 0 && line <= last && slices.Equal(p.lines[line:line+len(h.Old)], h.Old)
	}
	var candidates []int
	switch {
	case h.AtEnd && fits(last), len(h.Old)+len(h.After) == 0 && h.Start < 0:
		return last, nil
	case h.AtEnd:
	case fits(h.Start):
		return h.Start, nil
	case len(h.Old)+len(h.After) == 0:
		return 0, &Misfit{}
	case len(h.After) > 0:
		candidates = p.below(h, next)
	}
	// A heading that is nowhere is forgiven, as a wrong line number is.
	if candidates == nil && !h.AtEnd && len(h.Old) > 0 {
		candidates = p.find(h.Old, 0, maxCandidates)
		// With no numbers, the order of the hunks is all that a patch says.
		if later := p.find(h.Old, next, maxCandidates); h.Start < 0 && len(later) > 0 {
			candidates = later
		}
	}
	switch len(candidates) {
	case 0:
		if len(h.Old) == 0 {
			return 0, &Misfit{Missing: h.After}
		}
		return 0, &Misfit{Missing: h.Old}
	case 1:
		return candidates[0], nil
	}
	for i := range candidates {
		candidates[i]++
	}
	return 0, &Misfit{Candidates: candidates}
}

const maxCandidates = 20

// below returns the first place of a hunk after each line that is like its heading.
func (p *page) below(h Hunk, next int) (candidates []int) {
	heads := p.headings(h.After[0], 0)
	for _, words := range h.After[1:] {
		var inner []int
		for _, head := range heads {
			found := p.headings(words, head+1)
			inner = append(inner, found[:min(len(found), 1)]...)
		}
		heads = inner
	}
	for _, head := range heads {
		if len(h.Old) == 0 {
			candidates = append(candidates, head+1)
		} else {
			candidates = append(candidates, p.find(h.Old, head, 1)...)
		}
	}
	candidates = slices.Compact(candidates)
	if later := slices.DeleteFunc(slices.Clone(candidates), func(line int) bool { return line < next }); len(later) > 0 {
		return later
	}
	return candidates
}

// headings returns the lines that are these words, or else those that start with them.
func (p *page) headings(words string, from int) []int {
	var same, longer []int
	for i := from; i < len(p.lines) && len(same) < maxCandidates; i++ {
		rest, starts := strings.CutPrefix(strings.TrimSpace(p.lines[i]), words)
		switch {
		case starts && rest == "":
			same = append(same, i)
		case starts && len(longer) < maxCandidates:
			longer = append(longer, i)
		}
	}
	if same == nil {
		return longer
	}
	return same
}

// find returns up to limit places of some lines, from a line on.
func (p *page) find(lines []string, from, limit int) (places []int) {
	wanted := "\n" + strings.Join(lines, "\n") + "\n"
	for len(places) < limit && from < len(p.lines) {
		at := strings.Index(p.framed[p.starts[from]:], wanted)
		if at < 0 {
			break
		}
		line, _ := slices.BinarySearch(p.starts, p.starts[from]+at)
		places, from = append(places, line), line+1
	}
	return places
}

// splice leaves the end of the file as it is, unless the hunk says what that should be.
func (p *page) splice(content string, h Hunk, line int) text.Splice {
	s := text.Splice{Start: min(p.starts[line], len(content)), End: min(p.starts[line+len(h.Old)], len(content))}
	if len(h.New) == 0 {
		return s
	}
	s.Text = strings.Join(h.New, "\n")
	unended := content != "" && !strings.HasSuffix(content, "\n") && line+len(h.Old) == len(p.lines)
	if unended && len(h.Old) == 0 {
		s.Text = "\n" + s.Text
	}
	if !h.NewUnended && (!unended || h.OldUnended) {
		s.Text += "\n"
	}
	return s
}
