package fstools

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/hashline"
	"example.com/toolports.git/tools-fs/internal/text"
)

// A PatchOp is what a [Patch] does.
type PatchOp string

// The operations.
const (
	OpReplace     PatchOp = "replace"
	OpInsertAfter PatchOp = "insert_after"
	OpDelete      PatchOp = "delete"
)

// A Patch is one edit of whole lines, named by their anchors.
type Patch struct {
	Anchor string  `json:"anchor" desc:"Such as 12#a3f1; 0 is the top of the file"`
	Op     PatchOp `json:"op" enum:"replace,insert_after,delete"`
	To     string  `json:"to,omitempty" desc:"Anchor of the last line of a span"`
	// Content is a pointer because "" is one empty line, and nil is a mistake.
	Content *string `json:"content,omitempty" desc:"The new lines"`
}

// A lineEdit replaces lines[start:end].
type lineEdit struct {
	first, last hashline.Anchor
	start, end  int
	content     string // whole lines, each with its "\n"
	index       int
}

func (p Patch) parse() (e lineEdit, fault string) {
	var ok, okTo bool
	e.first, ok = hashline.Parse(p.Anchor)
	e.last, okTo = hashline.Parse(cmp.Or(p.To, p.Anchor))
	switch {
	case !ok || !okTo:
		return e, fmt.Sprintf("an anchor is a line's prefix, such as 12#a3f1, not %s", confine.Quote(strings.TrimSpace(p.Anchor+" "+p.To)))
	case p.Op != OpReplace && p.Op != OpInsertAfter && p.Op != OpDelete:
		return e, "op must be replace, insert_after or delete"
	case p.Op == OpInsertAfter && e.last != e.first:
		return e, "insert_after takes no to"
	case p.Op != OpInsertAfter && e.first.Line == 0:
		return e, "anchor 0 is only for insert_after"
	case e.last.Line < e.first.Line:
		return e, "to comes before anchor"
	case p.Op == OpDelete && p.Content != nil && *p.Content != "":
		return e, "delete takes no content"
	case p.Op == OpDelete:
	case p.Content == nil:
		return e, string(p.Op) + " needs content"
	default:
		e.content = strings.TrimSuffix(text.Normalize(*p.Content), "\n") + "\n"
	}
	e.start, e.end = e.first.Line-1, e.last.Line
	if p.Op == OpInsertAfter {
		e.start = e.end
	}
	return e, ""
}

// planPatch checks a patch against the version that the model saw, and carries
// it over to the file as it is now.
func (f *Files) planPatch(d *draft, patch []Patch, version string) ([]text.Splice, error) {
	edits := make([]lineEdit, len(patch))
	newLines := 0
	for i, p := range patch {
		var fault string
		edits[i], fault = p.parse()
		if fault != "" {
			return nil, core.Errorf(core.ErrInvalidInput, "patch[%d]: %s", i, fault)
		}
		edits[i].index = i
		newLines += strings.Count(edits[i].content, "\n")
		if newLines > maxEditLines {
			return nil, d.tooLarge()
		}
	}
	if err := sortEdits(slices.Clone(edits)); err != nil { // so that no line is compared twice
		return nil, err
	}
	seen, moved, err := f.recall(d, version, edits[0])
	if err != nil {
		return nil, err
	}
	for i := range edits {
		e := &edits[i]
		if err := checkPasted(fmt.Sprintf("patch[%d].content", i), e.content, seen); err != nil {
			return nil, err
		}
		if why := e.follow(seen, d.lines, moved); why != "" {
			from := guessNewLine(moved, e.first.Line-1)
			return nil, f.refuse(d, core.ErrConflict, fmt.Sprintf("patch[%d]: %s", i, why), from, from+1+e.last.Line-e.first.Line)
		}
	}
	if err := sortEdits(edits); err != nil {
		return nil, err
	}
	return lineSplices(d, edits), nil
}

// sortEdits puts edits in the file's order, and refuses any that overlap.
func sortEdits(edits []lineEdit) error {
	slices.SortStableFunc(edits, func(a, b lineEdit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	for i := 1; i < len(edits); i++ {
		if edits[i].start < edits[i-1].end {
			return core.Errorf(core.ErrInvalidInput, "patch[%d] and patch[%d] overlap; nothing was changed", edits[i-1].index, edits[i].index)
		}
	}
	return nil
}

// recall returns the lines of a version and where each is now, which is nil if
// the file is still at that version.
func (f *Files) recall(d *draft, version string, near lineEdit) (seen []string, moved []int, err error) {
	if version == hashline.Version(d.Raw) {
		return d.lines, nil, nil
	}
	raw, kept := f.snapshots.Get(d.place.Real, version)
	doc, isText := d.encoding.Parse(raw)
	if !kept || !isText || tooManyLines(doc.Text) {
		why := fmt.Sprintf("%s is not at version %s, and that version is not remembered", d.name(), confine.Quote(version))
		return nil, nil, f.refuse(d, core.ErrConflict, why, near.first.Line-1, near.last.Line)
	}
	seen = text.Lines(doc.Text)
	return seen, hashline.Follow(seen, d.lines), nil
}

// follow moves the edit from the lines that were seen to the lines of now, or
// says why it cannot.
func (e *lineEdit) follow(seen, now []string, moved []int) (why string) {
	if e.first.Line == 0 {
		return ""
	}
	for _, a := range []hashline.Anchor{e.first, e.last} {
		if !a.Names(seen) {
			return fmt.Sprintf("%v is not a line of that version", a)
		}
	}
	if moved == nil {
		return ""
	}
	from, to := e.first.Line-1, e.last.Line-1
	if moved[from] == hashline.Lost || moved[to]-moved[from] != to-from || !slices.Equal(seen[from:to+1], now[moved[from]:moved[to]+1]) {
		if from == to {
			return fmt.Sprintf("line %v has changed since that version, or can no longer be told from others", e.first)
		}
		return fmt.Sprintf("lines %v to %v have changed since that version", e.first, e.last)
	}
	e.start, e.end = e.start+moved[from]-from, e.end+moved[from]-from
	return ""
}

// guessNewLine guesses a line's new place from the nearest one above that is known.
func guessNewLine(moved []int, line int) int {
	for i := min(line, len(moved)-1); i >= 0; i-- {
		if moved[i] != hashline.Lost {
			return moved[i] + line - i
		}
	}
	return line
}

// lineSplices turns sorted edits into splices. A file that ends without a
// newline is edited as if it had one, and still ends without.
func lineSplices(d *draft, edits []lineEdit) []text.Splice {
	line, offset := 0, 0
	offsetOf := func(target int) int {
		for ; line < target; line++ {
			offset += len(d.lines[line]) + len("\n")
		}
		return offset
	}
	splices := make([]text.Splice, len(edits))
	for i, e := range edits {
		splices[i] = text.Splice{Start: offsetOf(e.start), End: offsetOf(e.end), Text: e.content}
	}
	first := len(splices) - 1
	if splices[first].End <= len(d.Text) {
		return splices
	}
	for first > 0 && splices[first-1].End == splices[first].Start {
		first--
	}
	var content strings.Builder
	for _, s := range splices[first:] {
		content.WriteString(s.Text)
	}
	last := text.Splice{Start: splices[first].Start, End: len(d.Text), Text: strings.TrimSuffix(content.String(), "\n")}
	switch {
	case last.Start > last.End:
		last.Start, last.Text = last.End, "\n"+last.Text
	case content.Len() == 0:
		last.Start = max(last.Start-1, 0)
	}
	return append(splices[:first], last)
}
