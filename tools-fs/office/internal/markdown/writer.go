// Package markdown writes what the readers of documents and slides find, so that
// both families of formats give the same text.
package markdown

import (
	"iter"
	"slices"
	"strings"
)

// AsAbove fills a cell that is merged with the one above it.
const AsAbove = "(as above)"

// MaxSpan bounds how many columns or rows one cell of a table may cover or repeat.
const MaxSpan = 256

// maxWaitingBytes is how much of notes may wait for the end of a table.
const maxWaitingBytes = 256 << 10

// A Writer emits blocks. A paragraph is one line, and only tables have blank lines
// around them, since the reader pays for each byte.
type Writer struct {
	emit   func(string)
	nested bool

	notes      []string
	notesBytes int
}

// NewWriter returns a Writer that gives each block to emit. A block may hold newlines.
func NewWriter(emit func(string)) *Writer { return &Writer{emit: emit} }

// Paragraph writes text after a prefix such as "- ", unless the text is blank.
func (w *Writer) Paragraph(prefix, text string) {
	text = strings.TrimRight(text, " \t\n")
	if prefix != "" {
		text = strings.TrimLeft(text, " \t\n")
	}
	if text != "" {
		w.emit(prefix + text)
	}
	w.flushNotes()
}

// Heading writes a heading of a level from 1. The label is its number, if it has one.
func (w *Writer) Heading(level int, label, text string) {
	prefix := strings.Repeat("#", min(max(level, 1), 6)) + " "
	if label != "" && label != Bullet {
		prefix += label + " "
	}
	w.Paragraph(prefix, strings.ReplaceAll(text, "\n", " "))
}

// Item writes an item of a list, at a level from 0.
func (w *Writer) Item(level int, label, text string) {
	prefix := strings.Repeat("  ", min(max(level, 0), Levels))
	if label != "" {
		prefix += label + " "
	}
	w.Paragraph(prefix, text)
}

// Note returns the mark of a footnote or a comment. The note follows the current
// block, so that a page of the document has the notes that it cites.
func (w *Writer) Note(label, text string) (mark string) {
	mark = "[^" + label + "]"
	w.notes = append(w.notes, mark+": "+text)
	w.notesBytes += len(mark) + len(text)
	return mark
}

func (w *Writer) flushNotes() {
	if w.nested {
		return
	}
	for _, note := range w.notes {
		w.emit(note)
	}
	w.notes, w.notesBytes = nil, 0
}

// Table writes rows of cells. Inside a cell or a note, a row becomes a plain list.
func (w *Writer) Table(rows iter.Seq[[]string]) {
	started := false
	for cells := range rows {
		if !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
			continue
		}
		if w.nested {
			w.emit(strings.Join(cells, "; "))
			continue
		}
		var row strings.Builder
		for _, cell := range cells {
			row.WriteString("|" + strings.ReplaceAll(OneLine(cell), "|", `\|`))
		}
		if !started {
			w.emit("")
		}
		w.emit(row.String() + "|")
		if !started {
			w.emit(strings.Repeat("|-", len(cells)) + "|")
		}
		started = true
		if w.notesBytes > maxWaitingBytes {
			w.flushNotes()
		}
	}
	if started {
		w.emit("")
	}
	w.flushNotes()
}

// Capture returns, as one line, the blocks that write writes: those of a cell, a
// note or a text box.
func (w *Writer) Capture(write func()) string {
	var blocks []string
	emit, nested := w.emit, w.nested
	w.emit = func(block string) { blocks = append(blocks, block) }
	w.nested = true
	write()
	w.emit, w.nested = emit, nested
	return OneLine(strings.TrimSpace(strings.Join(blocks, "\n")))
}

// OneLine writes line breaks as Markdown's tables do.
func OneLine(text string) string { return strings.ReplaceAll(text, "\n", "<br>") }

// Named returns the mention of something that is not plain text, such as
// "[picture media/1.png: A bridge]". The name and the detail may be empty.
func Named(kind, name, detail string) string {
	mention := strings.TrimSpace(kind + " " + name)
	detail = strings.Join(strings.Fields(detail), " ")
	if detail != "" {
		mention += ": " + detail
	}
	return "[" + mention + "]"
}

// Comment returns a comment as it is shown.
func Comment(author, text string) string {
	author = strings.TrimSpace(author)
	if author == "" {
		return "[comment: " + text + "]"
	}
	return "[comment by " + author + ": " + text + "]"
}
