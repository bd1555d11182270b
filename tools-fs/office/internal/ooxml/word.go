package ooxml

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/toolports.git/tools-fs/office/internal/markdown"
	"example.com/toolports.git/tools-fs/office/internal/parts"
)

// A wordReader writes the blocks of a docx file.
type wordReader struct {
	pkg    *parts.Package
	out    *markdown.Writer
	rels   relations // of the part that is being read
	styles wordStyles
	lists  wordLists

	notes    map[noteID]*note
	numbered map[string]int // how many notes have been cited, by the prefix of their labels
	fields   []field        // those that are open, which may span paragraphs
	// afterwards has the values of the charts in the current paragraph.
	afterwards [][][]string
}

type noteID struct{ kind, id string }

type note struct {
	text  string
	order int
	mark  string // set once it is cited
}

// Document writes a word processor's document.
func Document(pkg *parts.Package, main string, out *markdown.Writer) {
	rels := relationsOf(pkg, main)
	w := &wordReader{pkg: pkg, out: out, notes: map[noteID]*note{}, numbered: map[string]int{}}
	w.styles = readWordStyles(pkg, rels.part("styles"))
	w.lists = readWordLists(pkg, rels.part("numbering"), w.styles)
	for _, kind := range []string{"comment", "footnote", "endnote"} {
		w.readNotes(kind, rels.part(kind+"s"))
	}
	w.margins("header", rels)
	w.rels = rels
	pkg.Read(main, func(root *parts.Node) {
		for body := range root.Named("body") {
			w.blocks(body, markdown.Style{})
		}
	})
	w.margins("footer", rels)
	w.uncitedComments()
}

func (w *wordReader) readNotes(kind, part string) {
	if part == "" {
		return
	}
	w.rels = relationsOf(w.pkg, part)
	w.pkg.Read(part, func(root *parts.Node) {
		for n := range root.Named(kind) {
			text := w.capture(n, markdown.Style{})
			if kind == "comment" {
				text = markdown.Comment(n.Attr("author"), text)
			}
			w.notes[noteID{kind, w.pkg.Kept(n.Attr("id"))}] = &note{text: w.pkg.Kept(text), order: len(w.notes)}
		}
	})
}

// cite returns the mark of a note, and has the note written after its first citation.
func (w *wordReader) cite(kind, id string) string {
	n := w.notes[noteID{kind, id}]
	if n == nil {
		return ""
	}
	if n.mark == "" {
		prefix := strings.TrimPrefix(kind[:1], "f") // 1 is a footnote, e1 an endnote and c1 a comment
		w.numbered[prefix]++
		n.mark = w.out.Note(prefix+strconv.Itoa(w.numbered[prefix]), n.text)
	}
	return n.mark
}

func (w *wordReader) uncitedComments() {
	maps.DeleteFunc(w.notes, func(id noteID, n *note) bool { return id.kind != "comment" || n.mark != "" })
	for _, n := range slices.SortedFunc(maps.Values(w.notes), func(a, b *note) int { return a.order - b.order }) {
		w.out.Paragraph("", n.text)
	}
}

// margins writes each different header, or each different footer, once.
func (w *wordReader) margins(kind string, rels relations) {
	seen := map[string]bool{"": true}
	for _, part := range rels.byKind[kind] {
		w.rels = relationsOf(w.pkg, part)
		w.pkg.Read(part, func(root *parts.Node) {
			text := w.capture(root, markdown.Style{})
			if !seen[text] {
				w.out.Paragraph("", markdown.Named(kind, "", text))
				seen[w.pkg.Kept(text)] = true
			}
		})
	}
}

// capture returns the blocks in n as one line.
func (w *wordReader) capture(n *parts.Node, style markdown.Style) string {
	return w.out.Capture(func() { w.blocks(n.Load(), style) })
}

func (w *wordReader) blocks(parent *parts.Node, style markdown.Style) {
	for n := range parent.Children() {
		switch n.Name {
		case "p":
			w.paragraph(n.Load(), style)
		case "tbl":
			w.out.Table(func(yield func([]string) bool) { w.rows(n, style, yield) })
		case "altChunk":
			w.out.Paragraph("", markdown.Named("embedded document", w.rels.target(n, "id"), ""))
		case "oMath", "oMathPara":
			w.out.Paragraph("", formula(n.Load()))
		case "AlternateContent":
			w.blocks(alternative(n), style)
		case "sdt", "sdtContent", "customXml", "ins", "del", "moveTo", "moveFrom":
			w.blocks(n, changed(style, n.Name))
		}
	}
}

// changed returns the style inside an element, which may be a tracked change.
func changed(style markdown.Style, element string) markdown.Style {
	switch element {
	case "ins", "moveTo":
		style.Change = markdown.Inserted
	case "del", "moveFrom":
		style.Change = markdown.Deleted
	}
	return style
}

func (w *wordReader) paragraph(p *parts.Node, style markdown.Style) {
	own := paragraphProperties(p.Child("pPr"))
	settings := w.styles.resolve(own)
	style.Hidden, style.Struck = settings.hidden == on, settings.struck == on
	var level int
	var label string
	var isItem bool
	mark := p.Child("pPr", "rPr")
	if mark.Child("del") == nil && mark.Child("moveFrom") == nil { // a deleted item has no number any more
		level, label, isItem = w.lists.label(settings, own.basedOn)
	}
	var text markdown.Inline
	w.inlines(p, &text, style)
	outline, err := strconv.Atoi(settings.outline)
	switch {
	case err == nil && outline >= 0 && outline < 9:
		w.out.Heading(outline+1, label, text.Plain().String())
	case isItem:
		w.out.Item(level, label, text.String())
	default:
		w.out.Paragraph("", text.String())
	}
	charts := w.afterwards
	w.afterwards = nil
	for _, rows := range charts {
		w.out.Table(slices.Values(rows))
	}
}

func (w *wordReader) rows(parent *parts.Node, style markdown.Style, yield func([]string) bool) bool {
	for n := range parent.Children() {
		more := true
		switch n.Name {
		case "tr":
			before := n.Child("trPr", "gridBefore").Int("val", 0)
			more = yield(w.cells(n, style, appendBlanks(w.pkg, nil, before)))
		case "sdt", "sdtContent", "customXml":
			more = w.rows(n, style, yield)
		}
		if !more {
			return false
		}
	}
	return true
}

func (w *wordReader) cells(parent *parts.Node, style markdown.Style, row []string) []string {
	for n := range parent.Children() {
		switch n.Name {
		case "tc":
			text := w.capture(n, style)
			merge := n.Child("tcPr", "vMerge")
			if text == "" && merge != nil && merge.Attr("val") != "restart" {
				text = markdown.AsAbove
			}
			row = appendBlanks(w.pkg, append(row, text), n.Child("tcPr", "gridSpan").Int("val", 1)-1)
		case "sdt", "sdtContent", "customXml":
			row = w.cells(n, style, row)
		}
	}
	return row
}

// appendBlanks adds the empty cells that keep the columns of a row in line.
func appendBlanks(pkg *parts.Package, row []string, count int) []string {
	const cellBytes = 32
	count = min(count, markdown.MaxSpan)
	if count <= 0 || !pkg.Keep(cellBytes*count) {
		return row
	}
	return append(row, make([]string, count)...)
}
