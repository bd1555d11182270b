package ooxml

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"example.com/toolports.git/tools-fs/office/internal/grid"
	"example.com/toolports.git/tools-fs/office/internal/markdown"
	"example.com/toolports.git/tools-fs/office/internal/parts"
)

// extras are what a sheet shows beside its values. Most are stored after the last
// row or in other parts, so they are read first, in a pass that skips the rows.
type extras struct {
	pkg     *parts.Package
	remarks []string
	cells   map[int]map[int]extra // by row and column
	rows    []int                 // the keys of cells, in order
}

type extra struct{ mergedTo, remark string }

func readExtras(pkg *parts.Package, part string) *extras {
	e := &extras{pkg: pkg, cells: map[int]map[int]extra{}}
	rels := relationsOf(pkg, part)
	if pkg.Size(part) <= pkg.Left() {
		pkg.Read(part, func(root *parts.Node) { e.readSheet(root, rels) })
	} else { // its first rows can still be read
		e.remarks = append(e.remarks, "[merged cells, links and hidden columns are not marked in a sheet this large]")
	}
	e.readComments(rels)
	for _, drawing := range rels.byKind["drawing"] {
		drawn := relationsOf(pkg, drawing)
		pkg.Read(drawing, func(root *parts.Node) { e.readDrawings(root, drawn) })
	}
	e.rows = slices.Sorted(maps.Keys(e.cells))
	return e
}

func (e *extras) readSheet(root *parts.Node, rels relations) {
	for n := range root.Children() {
		switch n.Name {
		case "sheetData":
			n.Skip()
		case "cols":
			var hidden grid.HiddenColumns
			for column := range n.Named("col") {
				if column.Is("hidden") {
					hidden.Add(column.Int("min", 1)-1, column.Int("max", 1)-1)
				}
			}
			hidden.Report(e.remark)
		case "mergeCells":
			for merge := range n.Named("mergeCell") {
				first, last, _ := strings.Cut(merge.Attr("ref"), ":")
				if _, _, ok := grid.ParseAddress(last); ok {
					e.note(first, extra{mergedTo: last})
				}
			}
		case "hyperlinks":
			for link := range n.Named("hyperlink") {
				if address := rels.target(link, "id"); address != "" {
					e.note(link.Attr("ref"), extra{remark: markdown.Named("link", address, "")})
				}
			}
		case "oleObjects":
			e.remark(markdown.Named("embedded objects", "", ""))
		}
	}
}

func (e *extras) remark(text string) { e.remarks = append(e.remarks, e.pkg.Kept(text)) }

// note adds to the cell at an address, or to the first cell of a range.
func (e *extras) note(address string, more extra) {
	const extraBytes = 400 // a row's map may hold just this one
	first, _, _ := strings.Cut(address, ":")
	column, row, ok := grid.ParseAddress(first)
	if !ok || !e.pkg.Keep(extraBytes+len(address)+len(more.mergedTo)) {
		return
	}
	if e.cells[row] == nil {
		e.cells[row] = map[int]extra{}
	}
	old := e.cells[row][column]
	e.cells[row][column] = extra{cmp.Or(more.mergedTo, old.mergedTo), e.pkg.Kept(old.remark + more.remark)}
}

// readComments reads notes. A threaded comment is stored as a note too.
func (e *extras) readComments(rels relations) {
	e.pkg.Read(rels.part("comments"), func(root *parts.Node) {
		var authors []string
		for section := range root.Children() {
			for n := range section.Children() {
				switch n.Name {
				case "author":
					authors = append(authors, e.pkg.Kept(n.Text()))
				case "comment":
					author := ""
					if id := n.Int("authorId", -1); id >= 0 && id < len(authors) {
						author = authors[id]
					}
					e.note(n.Attr("ref"), extra{remark: comment(author, richText(n.Child("text")))})
				}
			}
		}
	})
}

func comment(author, text string) string {
	if strings.HasPrefix(author, "tc=") { // a thread, whose note starts with advice for old versions
		_, thread, _ := strings.Cut(text, "linkid=870924")
		author, text = "", cmp.Or(thread, text)
	}
	text = strings.TrimPrefix(text, author+":") // Excel signs a note
	return markdown.Comment(author, strings.Join(strings.Fields(text), " "))
}

func (e *extras) readDrawings(parent *parts.Node, rels relations) {
	for n := range parent.Children() {
		switch n.Name {
		case "pic":
			e.remark(rels.picture(n, ""))
		case "chart":
			mention, _ := rels.chart(n) // its values are in the sheets
			e.remark(mention)
		case "relIds":
			e.remark(rels.diagram(n))
		case "txBody":
			if text := plainText(n, " "); text != "" {
				e.remark(markdown.Named("text box", "", text))
			}
		case "AlternateContent":
			e.readDrawings(alternative(n), rels)
		default:
			e.readDrawings(n, rels)
		}
	}
}

// addTo returns the row with its extras.
func (e *extras) addTo(row grid.Row) grid.Row {
	stored := len(row.Cells)
	for column, more := range e.cells[row.Number] {
		place, found := slices.BinarySearchFunc(row.Cells[:stored], grid.Cell{Column: column}, byColumn)
		switch {
		case found && more.remark == markdown.Named("link", row.Cells[place].Text, ""):
			row.Cells[place].MergedTo = more.mergedTo
		case found:
			row.Cells[place].MergedTo, row.Cells[place].Remark = more.mergedTo, more.remark
		case more.remark != "":
			row.Cells = append(row.Cells, grid.Cell{Column: column, Remark: more.remark})
		}
	}
	if len(row.Cells) > stored {
		slices.SortStableFunc(row.Cells, byColumn)
	}
	return row
}
