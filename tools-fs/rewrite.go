package fstools

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/budget"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/text"
)

// One call may change this many files, with this much old and new content.
const (
	maxRewriteFiles = 10_000
	maxRewriteBytes = 256 << 20
)

// A Rewrite reports a change of several files, or what it would be.
type Rewrite struct {
	// Applied is false for a preview.
	Applied bool `json:"applied"`
	// Files have no Version in a preview, and a Diff only there, for as many as fit a page.
	Files []Change `json:"files"`
	// TotalPlaces counts the hunks or the matches.
	TotalPlaces int `json:"total_places"`
	// LeftOut counts what a replacement did not look at.
	LeftOut LeftOut `json:"left_out,omitzero"`
	// Guessed counts the files in which a guess of the encoding may have missed a match.
	Guessed int `json:"guessed,omitempty"`

	room int
}

// String returns the rewrite as its tool shows it.
func (r *Rewrite) String() string {
	head := "changed " + plural(len(r.Files), "file")
	switch {
	case len(r.Files) == 0:
		head = "no matches, so nothing to change"
	case !r.Applied:
		head = "preview, nothing written: would change " + plural(len(r.Files), "file")
	}
	if r.TotalPlaces > 0 {
		head += " in " + plural(r.TotalPlaces, "place")
	}
	lines, room := []string{head}, r.room
	for i := range r.Files {
		line := r.line(r.Files[i])
		room -= len(line) + 1
		if room < 0 {
			lines = append(lines, fmt.Sprintf("[and %d more]", len(r.Files)-i))
			break
		}
		lines = append(lines, line)
	}
	if r.Guessed > 0 {
		lines = append(lines, guessedFilesNote(r.Guessed, "grep and edit_file take encoding"))
	}
	return Paging{LeftOut: r.LeftOut}.close(lines, "")
}

func (r *Rewrite) line(c Change) string {
	text := c.String()
	if c.Action == Edited && c.Count == 0 { // only its mode changes
		text = strings.Replace(text, " in 0 places", "", 1)
	}
	if !r.Applied {
		text = map[Action]string{Created: "create", Edited: "edit", Moved: "move", Deleted: "delete"}[c.Action] + strings.TrimPrefix(text, string(c.Action))
	}
	return text
}

// A plan gathers changes in memory, so that a later one sees those before it.
type plan struct {
	files   *Files
	changes []*core.FileChange
	byPath  map[string]*core.FileChange
	bytes   int
	report  Rewrite
	// diffRoom is what is left of the page for a preview's diffs.
	diffRoom int
}

func (f *Files) newPlan(ctx context.Context, apply bool) *plan {
	p := &plan{files: f, byPath: map[string]*core.FileChange{}, report: Rewrite{Applied: apply, Files: []Change{}, room: pageRoom(ctx)}}
	if !apply {
		p.diffRoom = p.report.room * 3 / 4
	}
	return p
}

// open returns the change of a path, whose New state is the caller's to set.
func (p *plan) open(ctx context.Context, path string) (*core.FileChange, error) {
	return at(ctx, p.files, path, confine.Write|confine.Loose, func(ctx context.Context, place *confine.Place) (*core.FileChange, error) {
		if c := p.byPath[place.Path]; c != nil {
			return c, nil
		}
		if namesFolder(path) {
			return nil, core.Errorf(core.ErrInvalidInput, "%s names a folder, not a file", confine.Quote(path))
		}
		c := &core.FileChange{Path: place.Path}
		if place.Respelled && !place.Exists {
			c.Path = place.Real // in the folder that is there, and not in a new one that looks the same
		}
		if place.Exists {
			if place.Info.Mode.IsRegular() && !isLinked(p.files, place) {
				c.Path = place.Real // as its name is really spelled
			}
			if err := p.load(ctx, place, c); err != nil {
				return nil, err
			}
		}
		p.byPath[place.Path], p.changes = c, append(p.changes, c)
		return c, nil
	})
}

// isLinked reports whether a path's last name is a link, which a change must keep in view.
func isLinked(f *Files, place *confine.Place) bool {
	if place.Real == place.Path {
		return false
	}
	last, err := f.root.Find(place.Path, confine.NoFollow|confine.Loose)
	if err != nil {
		return true
	}
	defer last.Close()
	return last.IsLink()
}

func (p *plan) load(ctx context.Context, place *confine.Place, c *core.FileChange) (err error) {
	if err := place.Check(core.ReadAccess); err != nil {
		return err
	}
	if err := p.hold(ctx, int(loadedSize(place))); err != nil {
		return err
	}
	c.Old.Content, err = readWhole(place)
	c.Old.Exists, c.Old.Mode = true, place.Info.Mode.Perm()
	c.New = c.Old
	return err
}

// hold counts content that stays in memory until the call ends.
func (p *plan) hold(ctx context.Context, bytes int) error {
	const step = 256 << 10 // many small files are reserved together
	steps := (p.bytes+bytes)/step - p.bytes/step
	p.bytes += bytes
	if p.bytes > maxRewriteBytes || len(p.changes) >= maxRewriteFiles {
		return core.Errorf(core.ErrTooLarge, "one call may change %d files, with %d MiB of old and new content; nothing was changed, so do it in parts", maxRewriteFiles, maxRewriteBytes>>20)
	}
	_, err := budget.Reserve(ctx, int64(steps)*step)
	return err
}

// edit changes a file's text by the splices that find returns, and says so in the report's entry.
func (p *plan) edit(ctx context.Context, c *core.FileChange, entry *Change, find func(*draft) ([]text.Splice, error)) error {
	release, err := budget.Reserve(ctx, editCopies*int64(len(c.New.Content)))
	if err != nil {
		return err
	}
	defer release()
	d, err := newDraft(&confine.Place{Path: c.Path, Real: c.Path}, c.New.Content, text.Encoding{})
	if err != nil {
		return err
	}
	splices, err := find(d)
	if err != nil {
		return err
	}
	entry.Count, splices = len(splices), text.Narrow(d.Text, splices)
	after, err := d.after(splices)
	if err != nil {
		return err
	}
	if p.diffRoom > 0 {
		lines := text.Lines(after.Text)
		entry.Diff = diff(d.lines, lines, text.Hunks(d.Text, d.lines, lines, splices), min(p.diffRoom, maxDiffBytes), true)
		p.diffRoom -= len(entry.Diff) + len(c.Path) + len("edited  in 1 place")
	}
	if bytes.Equal(after.Raw, c.New.Content) {
		entry.Count = 0
	}
	entry.Notes = append(guessNotes(d.Document, after), notebookNotes(ctx, c.Path, d.Text, after.Text)...)
	c.New.Content = after.Raw
	return p.hold(ctx, len(after.Raw))
}

// drop forgets the file that was opened last, which needs no change.
func (p *plan) drop(c *core.FileChange) {
	p.changes = p.changes[:len(p.changes)-1]
	delete(p.byPath, c.Path)
}

func (p *plan) note(entry Change) {
	p.report.Files, p.report.TotalPlaces = append(p.report.Files, entry), p.report.TotalPlaces+entry.Count
}

// finish makes the changes, unless this is a preview.
func (p *plan) finish(ctx context.Context) (*Rewrite, error) {
	if !p.report.Applied {
		return &p.report, nil
	}
	var changes []core.FileChange
	for _, c := range p.changes {
		changes = append(changes, *c)
	}
	if err := p.files.Apply(ctx, changes); err != nil {
		return nil, err
	}
	for i := range p.report.Files {
		entry := &p.report.Files[i]
		if c := p.byPath[entry.Path]; c != nil && c.New.Exists && entry.Action != Deleted {
			entry.Version, entry.Size = p.files.snapshots.Keep(c.Path, c.New.Content), int64(len(c.New.Content))
		}
	}
	return &p.report, nil
}
