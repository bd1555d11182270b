package ooxml

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/office/internal/grid"
	"example.com/toolports.git/tools-fs/office/internal/markdown"
	"example.com/toolports.git/tools-fs/office/internal/parts"
)

// This file reads the pictures, charts and diagrams that all three formats share.

// description is the alternative text of a drawing.
func description(properties *parts.Node) string {
	return cmp.Or(properties.Attr("descr"), properties.Attr("title"))
}

// picture names a picture by the entry that holds it, or by its address.
func (r relations) picture(n *parts.Node, about string) string {
	blip := n.Find("blip")
	return markdown.Named("picture", cmp.Or(r.target(blip, "embed"), r.target(blip, "link")), cmp.Or(about, description(n.Find("cNvPr"))))
}

// plainText joins the paragraphs of a drawing's text.
func plainText(n *parts.Node, separator string) string {
	var paragraphs []string
	for p := range n.All("p") {
		var text strings.Builder
		for run := range p.Children() {
			if run.Name == "br" {
				text.WriteString(" ")
			}
			text.WriteString(run.Child("t").Text())
		}
		if text.Len() > 0 {
			paragraphs = append(paragraphs, text.String())
		}
	}
	return strings.Join(paragraphs, separator)
}

// diagram gives the words of a SmartArt graphic.
func (r relations) diagram(relIDs *parts.Node) string {
	var words string
	r.pkg.Read(r.existing(relIDs, "dm"), func(root *parts.Node) { words = r.pkg.Kept(plainText(root, "; ")) })
	return markdown.Named("diagram", "", words)
}

// chart names a chart by its title, and returns the values that it has stored: a row
// for each category and a column for each series.
func (r relations) chart(reference *parts.Node) (mention string, rows [][]string) {
	var title string
	r.pkg.Read(r.existing(reference, "id"), func(root *parts.Node) {
		chart := root.Child("chart")
		title = r.pkg.Kept(cmp.Or(plainText(chart.Child("title"), " "), chart.Child("title").Find("v").Text()))
		rows = chartRows(r.pkg, chart)
	})
	return markdown.Named("chart", "", title), rows
}

func chartRows(pkg *parts.Package, chart *parts.Node) [][]string {
	const cellBytes = 16
	header := []string{""}
	var columns []map[int]string
	var lastLabels map[int]string
	places := map[int]bool{}
	for series := range chart.All("ser") {
		labels := points(pkg, cmp.Or(series.Child("cat"), series.Child("xVal")))
		values := points(pkg, cmp.Or(series.Child("val"), series.Child("yVal")))
		if len(columns) == 0 {
			columns = append(columns, labels)
		} else if len(labels) > 0 && !maps.Equal(labels, lastLabels) { // as in a scatter chart
			header, columns = append(header, ""), append(columns, labels)
		}
		lastLabels = labels
		header, columns = append(header, pkg.Kept(series.Child("tx").Find("v").Text())), append(columns, values)
		for place := range values {
			places[place] = true
		}
	}
	if len(places) == 0 || !pkg.Keep(cellBytes*len(places)*len(columns)) {
		return nil
	}
	rows := [][]string{header}
	for _, place := range slices.Sorted(maps.Keys(places)) {
		row := make([]string, len(columns))
		for i, column := range columns {
			row[i] = column[place]
		}
		rows = append(rows, row)
	}
	return rows
}

// points returns the stored values of a series by their place.
func points(pkg *parts.Package, data *parts.Node) map[int]string {
	code := data.Find("formatCode")
	format := grid.ParseFormat(code.Text())
	values := map[int]string{}
	for point := range data.All("pt") {
		value := core.Clip(point.Child("v").Text(), 200)
		if code != nil {
			value = format.Cell(value, false).Text
		}
		place := point.Int("idx", 0)
		values[place] = pkg.Kept(strings.TrimSpace(value + " " + values[place])) // categories may have levels
	}
	return values
}
