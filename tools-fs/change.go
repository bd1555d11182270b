package fstools

import (
	"fmt"
	"strings"

	"example.com/toolports.git/tools-fs/internal/text"
)

// An Action is what a [Change] did.
type Action string

// The actions.
const (
	Created   Action = "created"
	Replaced  Action = "replaced"
	Unchanged Action = "unchanged" // the file already had that content
	Edited    Action = "edited"
	Previewed Action = "previewed" // a dry run
	Moved     Action = "moved"
	Deleted   Action = "deleted"
)

// A Change reports a write.
type Change struct {
	Action Action `json:"action"`
	Path   string `json:"path"`
	// From is the old path of what was moved.
	From string `json:"from,omitempty"`
	// Version and Size describe the file as it is now.
	Version string `json:"version,omitempty"`
	Size    int64  `json:"size,omitempty"`
	// Count is the number of places edited, or of entries deleted.
	Count int `json:"count,omitempty"`
	// Diff shows an edit's first changed lines, with their new anchors.
	Diff string `json:"diff,omitempty"`
	// Notes are side effects that the caller may not expect.
	Notes []string `json:"notes,omitempty"`
}

// String returns the change as its tool shows it.
func (c *Change) String() string {
	path := display(c.Path)
	var head string
	switch c.Action {
	case Moved:
		head = "moved " + display(c.From) + " to " + path
	case Deleted:
		head = "deleted " + path
		if c.Count > 1 {
			head += " and " + plural(c.Count-1, "entry") + " in it"
		}
	case Edited:
		head = fmt.Sprintf("edited %s in %s", path, plural(c.Count, "place"))
	case Previewed:
		head = fmt.Sprintf("dry run, nothing written: would edit %s in %s; it is still at", path, plural(c.Count, "place"))
	default:
		head = fmt.Sprintf("%s %s (%d bytes)", c.Action, path, c.Size)
	}
	if c.Version != "" {
		head += " version=" + c.Version
	}
	lines := []string{head}
	if c.Diff != "" {
		lines = append(lines, c.Diff)
	}
	for _, note := range c.Notes {
		lines = append(lines, "["+note+"]")
	}
	return strings.Join(lines, "\n")
}

const (
	contextLines = 2
	// maxDiffBytes keeps a result short; a dry run may fill the whole page.
	maxDiffBytes = 4 << 10
	// maxRemovedLines is how much of a removed run is repeated to the model.
	maxRemovedLines = 6
)

// shownLine returns one of a file's lines, counted from 0, as read_file would.
func shownLine(lines []string, i int) Line {
	shown, used := text.Clip([]byte(lines[i][:min(len(lines[i]), 2*text.MaxLineBytes)]), text.MaxLineBytes)
	return Line{Number: i + 1, Text: shown, Clipped: int64(len(lines[i]) - used)}
}

// excerpt returns lines[from:to] and their context, with anchors.
func excerpt(lines []string, from, to int) string {
	const most = 24
	var out []byte
	from = max(min(from, len(lines)-1)-contextLines, 0)
	for i := from; i < min(to+contextLines, from+most, len(lines)); i++ {
		out = shownLine(lines, i).append(out, true)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// A differ renders hunks until its room runs out.
type differ struct {
	out  []byte
	room int
	cut  bool
}

func (d *differ) add(mark byte, lines []string, from, to int) {
	for i := from; i < to && !d.cut; i++ {
		size := len(d.out)
		d.out = append(d.out, mark)
		d.out = shownLine(lines, i).append(d.out, mark != '-')
		if len(d.out) > d.room {
			d.out, d.cut = d.out[:size], true
		}
	}
}

func diff(before, after []string, hunks []text.Hunk, room int, whole bool) string {
	d, shown := &differ{room: room}, 0
	for i, h := range hunks {
		if d.cut {
			break
		}
		start := max(h.NewStart-contextLines, shown)
		if i > 0 && start > shown {
			d.out = append(d.out, "…\n"...)
		}
		d.add(' ', after, start, h.NewStart)
		removed := h.OldEnd
		if !whole && removed > h.OldStart+maxRemovedLines {
			removed = h.OldStart + maxRemovedLines - 1
		}
		d.add('-', before, h.OldStart, removed)
		if removed < h.OldEnd && !d.cut {
			d.out = fmt.Appendf(d.out, "-[%d more lines]\n", h.OldEnd-removed)
		}
		shown = min(h.NewEnd+contextLines, len(after))
		if i+1 < len(hunks) {
			shown = min(shown, hunks[i+1].NewStart)
		}
		d.add('+', after, h.NewStart, h.NewEnd)
		d.add(' ', after, h.NewEnd, shown)
	}
	if d.cut {
		d.out = append(d.out, "[the rest of the diff is left out]"...)
	}
	return strings.TrimSuffix(string(d.out), "\n")
}
