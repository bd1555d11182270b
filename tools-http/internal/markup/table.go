package markup

import (
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	cellBreak = "<br>"
	// spanColumns is how many columns a merged cell may reach into.
	spanColumns = 40
)

// A cell is a td or th element, and the column where it starts.
type cell struct {
	node   *html.Node
	column int
}

type grid struct {
	rows  [][]cell
	width int
	// outside holds the caption, and whatever else is in no cell.
	outside []*html.Node
	// taken gives, for each column, the first row that no cell above reaches.
	taken [spanColumns]int
}

// table writes a table of data as one, and a table for layout as its content.
func (r *renderer) table(n *html.Node) {
	var g grid
	if role := attr(n, "role"); role != "presentation" && role != "none" && !contains(n, atom.Table, atom.H1, atom.H2) {
		g.collect(n, false)
	}
	if g.width < 2 || hasCodeBlock(n) {
		r.children(n)
		return
	}
	for _, other := range g.outside {
		r.node(other)
	}
	r.lineBreak(2)
	for i, row := range g.rows {
		r.line("|")
		column := 0
		for _, c := range row {
			r.put(strings.Repeat(" |", c.column-column) + " ")
			r.joiner, r.fresh = cellBreak, true
			r.children(c.node)
			r.lineBreak(0)
			r.joiner, r.breaks, r.space = "", 0, false
			r.put(" |")
			column = c.column + 1
		}
		if i == 0 || g.width <= spanColumns {
			r.put(strings.Repeat(" |", g.width-column))
		}
		if i == 0 {
			r.line("|" + strings.Repeat(" --- |", g.width))
		}
	}
}

// hasCodeBlock reports whether n holds code whose lines a cell would lose.
func hasCodeBlock(n *html.Node) bool {
	for child := range n.ChildNodes() {
		if child.DataAtom == atom.Pre && strings.Contains(strings.TrimSpace(verbatim(child)), "\n") || child.DataAtom != atom.Pre && hasCodeBlock(child) {
			return true
		}
	}
	return false
}

// collect finds the cells, also those whose tr was left out.
func (g *grid) collect(n *html.Node, inRow bool) {
	for child := range n.ChildNodes() {
		switch child.DataAtom {
		case atom.Td, atom.Th:
			if !inRow {
				g.rows, inRow = append(g.rows, nil), true
			}
			g.place(child)
		case atom.Thead, atom.Tbody, atom.Tfoot, atom.Tr, atom.Form:
			g.collect(child, false)
			inRow = false
		default:
			if contains(child, atom.Td, atom.Th) { // old pages wrap rows and cells in font or center
				g.collect(child, false)
			} else {
				g.outside = append(g.outside, child)
			}
		}
	}
}

func (g *grid) place(n *html.Node) {
	row, column := len(g.rows)-1, 0
	if cells := g.rows[row]; len(cells) > 0 {
		column = cells[len(cells)-1].column + 1
	}
	for column < spanColumns && g.taken[column] > row {
		column++
	}
	span := func(name string) int {
		count, _ := strconv.ParseUint(attr(n, name), 10, 16) // zero if absent, and at most 65535
		return max(int(count), 1)
	}
	for c := column; c < min(column+span("colspan"), spanColumns); c++ {
		g.taken[c] = row + span("rowspan")
	}
	g.rows[row], g.width = append(g.rows[row], cell{n, column}), max(g.width, column+1)
}
