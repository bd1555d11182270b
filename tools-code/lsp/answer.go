package lsp

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/internal/source"
)

// pageItems is how many items an answer holds.
const pageItems = 100

// An Answer is one page of what a server knows.
type Answer struct {
	// Summary says what was found, or is the text of a hover.
	Summary string `json:"summary"`
	Items   []Item `json:"items"`
	// TotalItems is over all pages.
	TotalItems int `json:"total_items"`
	NextOffset int `json:"next_offset,omitempty"`
	// Incomplete has the reasons why something may be missing. It is empty if nothing is.
	Incomplete []string `json:"incomplete,omitempty"`
	// Denied is how many places the path policy left out.
	Denied int      `json:"denied,omitempty"`
	Notes  []string `json:"notes,omitempty"`
}

// An Item is a line of a file, or a diagnostic about one.
type Item struct {
	// Path is from the root, or absolute in a granted folder. One that starts with "…" is
	// elsewhere, and has no Text.
	Path string `json:"path"`
	// Line starts at 1.
	Line int    `json:"line"`
	Text string `json:"text"`
	// Label is the calling function, or the severity of a diagnostic.
	Label string `json:"label,omitempty"`
}

// String groups the items by file.
func (a *Answer) String() string {
	var lines []string
	if a.Summary != "" {
		lines = append(lines, a.Summary)
	}
	lines = append(lines, incompleteLines(a.Incomplete)...)
	lines = append(lines, itemLines(a.Items)...)
	lines = append(lines, a.Notes...)
	if a.NextOffset > 0 {
		lines = append(lines, fmt.Sprintf("%d more: offset=%d", a.TotalItems-a.NextOffset, a.NextOffset))
	}
	return strings.Join(lines, "\n")
}

func incompleteLines(reasons []string) (lines []string) {
	for _, reason := range reasons {
		lines = append(lines, "May be incomplete: "+strings.TrimSuffix(reason, ".")+".")
	}
	return lines
}

func itemLines(items []Item) (lines []string) {
	for i, item := range items {
		if i == 0 || item.Path != items[i-1].Path {
			lines = append(lines, shownPath(item.Path))
		}
		text := item.Text
		if item.Label != "" {
			text = "[" + item.Label + "] " + text
		}
		lines = append(lines, fmt.Sprintf("%d:%s", item.Line, text))
	}
	return lines
}

// shownPath keeps a name with a line ending in it from passing for several lines.
func shownPath(path string) string {
	if strings.ContainsAny(path, "\r\n") {
		return fmt.Sprintf("%q", path)
	}
	return path
}

// page keeps the items from an offset on that fit the call's output.
func (a *Answer) page(ctx context.Context, offset int) error {
	a.TotalItems = len(a.Items)
	if offset > 0 && offset >= a.TotalItems {
		return core.Errorf(core.ErrInvalidInput, "offset is %d, and the answer has %s", offset, count(a.TotalItems, "line"))
	}
	const lineBytes, endBytes = 12, 40 // for a number and its marks, and for the next offset
	rest := a.Items[offset:]
	a.Items = nil
	room := core.OutputLimit(ctx) - len(a.String()) - endBytes
	most := pageItems * max(core.OutputLimit(ctx)/core.DefaultMaxOutputBytes, 1) // a program may ask for more
	for i, item := range rest {
		room -= len(item.Text) + len(item.Label) + lineBytes
		if i == 0 || item.Path != rest[i-1].Path {
			room -= len(item.Path) + 1
		}
		if i == most || room < 0 && i > 0 {
			a.NextOffset = offset + i
			break
		}
		a.Items = rest[:i+1]
	}
	a.Items = append([]Item{}, a.Items...)
	return nil
}

// sortPlaces puts the workspace's files first, and keeps one place of each line.
func sortPlaces(places []place) []place {
	outside := func(p place) int {
		if filepath.IsAbs(p.name) {
			return 1
		}
		return 0
	}
	places = slices.Clone(places)
	slices.SortFunc(places, func(a, b place) int {
		return cmp.Or(outside(a)-outside(b), strings.Compare(a.name, b.name), comparePositions(a.position, b.position))
	})
	return slices.CompactFunc(places, func(a, b place) bool { return a.name == b.name && a.position.Line == b.position.Line })
}

// items returns the lines of the places, in order.
func (c *call) items(ctx context.Context, places []place) []Item {
	return c.labelledItems(ctx, places, nil)
}

func (c *call) labelledItems(ctx context.Context, places []place, labels map[place]string) (items []Item) {
	var text *source.Text
	var err error
	places = sortPlaces(places)
	for i, p := range places {
		if i == 0 || p.name != places[i-1].name {
			text, err = c.reader.Text(ctx, p.name)
		}
		item := Item{Path: p.name, Line: p.position.Line + 1, Label: labels[p]}
		switch {
		case err == nil:
			item.Text = text.Excerpt(p.position)
		case filepath.IsAbs(p.name):
			item.Path = source.Abridge(p.name)
			c.note("A path that starts with … is outside the folders that may be read (--toolchain, --read-dir); hover describes such a symbol.")
		case core.CodeOf(err) == core.ErrDenied: // it is a link to what may not be read
			c.denied++
			continue
		default:
			c.gap("%s", source.Reason(err))
		}
		items = append(items, item)
	}
	return items
}

func countFiles(items []Item) int {
	files := map[string]bool{}
	for _, item := range items {
		files[item.Path] = true
	}
	return len(files)
}
