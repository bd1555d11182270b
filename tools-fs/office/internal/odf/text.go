package odf

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"example.com/toolports.git/tools-fs/office/internal/markdown"
	"example.com/toolports.git/tools-fs/office/internal/parts"
)

// A reader writes paragraphs, lists and tables, which all three kinds of file share.
type reader struct {
	pkg      *parts.Package
	out      *markdown.Writer
	styles   *styles
	onSlide  bool
	inObject bool

	headings markdown.Counter
	counters map[string]*markdown.Counter // of lists, by id and by style
	numbered map[string]int               // how many notes there have been, by the prefix of their labels

	changes map[string]change
	change  string // the kind of tracked change that is open, which may span paragraphs
	// afterwards has the values of the charts in the current paragraph.
	afterwards [][][]string
}

// A change is a tracked one. A deleted text is stored here, and not where it stood.
type change struct{ kind, text string }

func newReader(pkg *parts.Package, out *markdown.Writer) *reader {
	return &reader{
		pkg: pkg, out: out, styles: newStyles(pkg),
		counters: map[string]*markdown.Counter{}, numbered: map[string]int{}, changes: map[string]change{},
	}
}

// readContent reads the styles of the content, and then gives its body to use.
func (r *reader) readContent(use func(body *parts.Node)) {
	r.pkg.Read(contentPart, func(root *parts.Node) {
		for n := range root.Children() {
			switch n.Name {
			case "automatic-styles":
				r.styles.read(n)
			case "body":
				use(n.Next())
			}
		}
	})
}

// readStyles reads the named styles, and returns the different headers and footers.
func (r *reader) readStyles() (margins map[string][]string) {
	margins = map[string][]string{}
	seen := map[string]bool{}
	r.pkg.Read(optional(r.pkg, stylesPart), func(root *parts.Node) {
		for section := range root.Children() {
			if section.Name != "master-styles" {
				r.styles.read(section)
				continue
			}
			for master := range section.Named("master-page") {
				for n := range master.Children() {
					kind, _, _ := strings.Cut(n.Name, "-") // as in header-first
					if kind != "header" && kind != "footer" || n.Attr("display") == "false" {
						continue
					}
					text := r.capture(n)
					if text != "" && !seen[kind+text] {
						seen[r.pkg.Kept(kind+text)] = true
						margins[kind] = append(margins[kind], r.pkg.Kept(markdown.Named(kind, "", text)))
					}
				}
			}
		}
	})
	return margins
}

// Document writes a word processor's document.
func Document(pkg *parts.Package, out *markdown.Writer) {
	r := newReader(pkg, out)
	margins := r.readStyles()
	for _, header := range margins["header"] {
		out.Paragraph("", header)
	}
	r.readContent(r.blocks)
	for _, footer := range margins["footer"] {
		out.Paragraph("", footer)
	}
}

// capture returns the blocks in n as one line.
func (r *reader) capture(n *parts.Node) string {
	return r.out.Capture(func() { r.blocks(n.Load()) })
}

func (r *reader) blocks(parent *parts.Node) {
	for n := range parent.Children() {
		r.block(n, 0, "")
	}
}

// block writes one block. The label is that of the list item which it starts.
func (r *reader) block(n *parts.Node, level int, label string) {
	switch n.Name {
	case "p", "h":
		r.paragraph(n.Load(), level, label)
	case "list":
		r.list(n, r.startList(n), 0)
	case "table":
		r.out.Table(func(yield func([]string) bool) { r.tableRows(n, map[int]int{}, yield) })
	case "tracked-changes":
		r.readChanges(n)
	case "change", "change-start", "change-end":
		var text markdown.Inline
		r.markChange(n, &text)
		r.out.Paragraph("", text.String())
	case "section", "index-body", "index-title", "numbered-paragraph", "table-of-content", "illustration-index",
		"table-index", "object-index", "user-index", "alphabetical-index", "bibliography":
		r.blocks(n)
	default:
		if isDrawing(n.Name) {
			r.out.Paragraph("", strings.Join(r.drawing(n.Load()), " "))
			r.writeCharts()
		}
	}
}

func (r *reader) paragraph(p *parts.Node, level int, label string) {
	own := r.styles.resolve("paragraph", p.Attr("style-name"))
	look := own.over(markdown.Style{})
	look.Bold, look.Italic = false, false // a whole paragraph's type is design, not emphasis
	var text markdown.Inline
	r.inlines(p, &text, look)
	switch {
	case p.Name == "h":
		depth := p.Int("outline-level", 1)
		if label == "" && !p.Is("is-list-header") {
			label = r.styles.outline.label(&r.headings, levelIndex(depth-1), p.Int("start-value", -1))
		}
		r.out.Heading(depth, label, text.Plain().String())
	case own.outline != "":
		r.out.Heading(1, label, text.Plain().String())
	case r.onSlide:
		r.out.SlideItem(level, label, text.Plain().String())
	default:
		r.out.Item(level, label, text.String())
	}
	r.writeCharts()
}

func (r *reader) writeCharts() {
	charts := r.afterwards
	r.afterwards = nil
	for _, rows := range charts {
		r.out.Table(slices.Values(rows))
	}
}

// A list is how the items of one are numbered.
type list struct {
	style   *listStyle
	counter *markdown.Counter
}

// startList begins a count, unless the list says that it goes on with an earlier one's.
func (r *reader) startList(n *parts.Node) list {
	const counterBytes = 128
	name := n.Attr("style-name")
	counter := r.counters["id "+n.Attr("continue-list")]
	if counter == nil && n.Is("continue-numbering") {
		counter = r.counters["style "+name]
	}
	if counter == nil {
		r.pkg.Keep(counterBytes)
		counter = &markdown.Counter{}
	}
	r.counters[r.pkg.Kept("style "+name)] = counter
	if id := n.Attr("id"); id != "" {
		r.counters[r.pkg.Kept("id "+id)] = counter
	}
	return list{r.styles.lists[name], counter}
}

func (r *reader) list(n *parts.Node, l list, level int) {
	l.style = cmp.Or(r.styles.lists[n.Attr("style-name")], l.style)
	for item := range n.Children() {
		start, needsLabel := item.Int("start-value", -1), item.Name == "list-item"
		for child := range item.Children() {
			label := ""
			switch {
			case child.Name == "list":
				r.list(child, l, levelIndex(level+1))
				continue
			case needsLabel && (child.Name == "p" || child.Name == "h"):
				label, needsLabel = l.style.label(l.counter, level, start), false
			}
			r.block(child, level, label)
		}
	}
}

// tableRows yields the rows in parent. Merged has, by column, how many more rows the
// cell above covers.
func (r *reader) tableRows(parent *parts.Node, merged map[int]int, yield func([]string) bool) bool {
	for n := range parent.Children() {
		switch n.Name {
		case "table-row":
			cells, bytes := r.tableCells(n, merged)
			for repeat := range min(n.Int("number-rows-repeated", 1), markdown.MaxSpan) {
				if repeat > 0 && !r.pkg.Keep(bytes) || !yield(cells) {
					return false
				}
			}
		case "table-header-rows", "table-rows", "table-row-group":
			if !r.tableRows(n, merged, yield) {
				return false
			}
		}
	}
	return true
}

func (r *reader) tableCells(row *parts.Node, merged map[int]int) (cells []string, bytes int) {
	const cellBytes = 64
	for n := range row.Load().Children() {
		if n.Name != "table-cell" && n.Name != "covered-table-cell" {
			continue
		}
		text := r.capture(n)
		for repeat := range min(n.Int("number-columns-repeated", 1), markdown.MaxSpan) {
			if repeat > 0 && !r.pkg.Keep(cellBytes+len(text)) {
				break
			}
			column, shown := len(cells), text
			if merged[column] > 0 {
				merged[column]--
				shown = cmp.Or(text, markdown.AsAbove)
			}
			if rows := n.Int("number-rows-spanned", 1); rows > 1 {
				merged[column] = rows - 1
			}
			cells, bytes = append(cells, shown), bytes+cellBytes+len(shown)
		}
	}
	return cells, bytes
}

func (r *reader) readChanges(all *parts.Node) {
	for region := range all.Named("changed-region") {
		id := r.pkg.Kept(region.Attr("id"))
		if deletion := region.Child("deletion"); deletion != nil {
			r.changes[id] = change{markdown.Deleted, r.pkg.Kept(r.capture(deletion))}
		} else if region.Child("insertion") != nil {
			r.changes[id] = change{kind: markdown.Inserted}
		}
	}
}

func (r *reader) markChange(n *parts.Node, text *markdown.Inline) {
	c := r.changes[n.Attr("change-id")]
	switch {
	case n.Name == "change":
		text.Add(r.pkg.Kept(c.text), markdown.Style{Change: c.kind})
	case c.kind == "": // of formatting alone
	case n.Name == "change-start":
		r.change = c.kind
	default:
		r.change = ""
	}
}

// cite returns the mark of a new note. The prefix is "e" for an endnote and "c" for a comment.
func (r *reader) cite(prefix, text string) string {
	r.numbered[prefix]++
	return r.out.Note(prefix+strconv.Itoa(r.numbered[prefix]), text)
}
