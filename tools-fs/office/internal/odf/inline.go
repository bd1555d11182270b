package odf

import (
	"cmp"
	"path"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/office/internal/markdown"
	"example.com/toolports.git/tools-fs/office/internal/parts"
)

const (
	// maxAddressBytes clips a link.
	maxAddressBytes = 2100
	// maxSpaces bounds what one element for repeated spaces gives.
	maxSpaces = 100
)

// inlines adds what is inside a paragraph, or inside one of its parts.
func (r *reader) inlines(parent *parts.Node, text *markdown.Inline, look markdown.Style) {
	for _, n := range parent.Load().Content {
		if !r.pkg.Keep(len(look.Link)) { // each piece of a link may repeat its address
			return
		}
		look.Change = r.change
		switch n.Name {
		case "s":
			text.Add(r.pkg.Kept(characters(n)), look)
		case "", "tab", "line-break":
			text.Add(characters(n), look)
		case "span":
			r.inlines(n, text, r.styles.resolve("text", n.Attr("style-name")).over(look))
		case "a":
			linked := look
			linked.Link = outsideAddress(n)
			r.inlines(n, text, linked)
		case "note":
			prefix := ""
			if n.Attr("note-class") == "endnote" {
				prefix = "e"
			}
			text.Add(r.cite(prefix, r.capture(n.Child("note-body"))), markdown.Style{Change: look.Change})
		case "annotation":
			text.Add(r.cite("c", r.comment(n)), markdown.Style{Change: look.Change})
		case "change", "change-start", "change-end":
			r.markChange(n, text)
		case "ruby-text":
			text.Add("("+n.Text()+")", look)
		case "number": // a copy of the label, which is worked out
		default:
			if isDrawing(n.Name) {
				text.AddMark(strings.Join(r.drawing(n), " "), look)
			} else {
				r.inlines(n, text, look)
			}
		}
	}
}

// characters returns a text, or what an element for white space stands for. Line
// breaks in the XML itself are only layout.
func characters(n *parts.Node) string {
	switch n.Name {
	case "s":
		return strings.Repeat(" ", min(max(n.Int("c", 1), 1), maxSpaces))
	case "tab":
		return "\t"
	case "line-break":
		return "\n"
	}
	if !strings.ContainsAny(n.Data, "\n\t") {
		return n.Data
	}
	padded := strings.Join(strings.Fields("."+n.Data+"."), " ") // the dots keep a space at either end
	return padded[1 : len(padded)-1]
}

// outsideAddress returns where a link leads, or "" for a place in this document.
func outsideAddress(link *parts.Node) string {
	if strings.HasPrefix(link.Attr("href"), "#") {
		return ""
	}
	return core.Clip(link.Attr("href"), maxAddressBytes)
}

func (r *reader) comment(n *parts.Node) string {
	open := r.change
	r.change = ""
	text := r.capture(n)
	r.change = open
	return markdown.Comment(n.Child("creator").Text(), text)
}

func isDrawing(element string) bool {
	switch element {
	case "frame", "g", "custom-shape", "rect", "ellipse", "circle", "polygon", "polyline", "path", "line", "connector", "caption":
		return true
	}
	return false
}

// drawing returns the text in a drawing, and names the rest of it.
func (r *reader) drawing(n *parts.Node) (mentions []string) {
	if n.Name == "g" {
		for child := range n.Children() {
			if isDrawing(child.Name) {
				mentions = append(mentions, r.drawing(child)...)
			}
		}
		return mentions
	}
	if mention := r.embedded(n); mention != "" {
		return []string{mention}
	}
	if text := r.capture(cmp.Or(n.Child("text-box"), n)); text != "" {
		return []string{markdown.Named("text box", "", text)}
	}
	return nil
}

// embedded names the object or picture in a frame, or returns "". An object comes
// first, since the picture beside it is only its preview.
func (r *reader) embedded(frame *parts.Node) string {
	about := cmp.Or(frame.Child("desc").Text(), frame.Child("title").Text())
	address := func(n *parts.Node) string { return strings.TrimPrefix(outsideAddress(n), "./") }
	if object := cmp.Or(frame.Child("object"), frame.Child("object-ole"), frame.Child("plugin")); object != nil {
		return cmp.Or(r.object(address(object)), markdown.Named("object", address(object), about))
	}
	if image := frame.Child("image"); image != nil {
		return markdown.Named("picture", address(image), about)
	}
	return ""
}

// object returns a formula or names a chart, whose values follow the paragraph.
func (r *reader) object(folder string) (mention string) {
	if folder == "" || r.inObject { // a chart's cell could name the chart again
		return ""
	}
	r.inObject = true
	defer func() { r.inObject = false }()
	r.pkg.Read(optional(r.pkg, path.Join(folder, contentPart)), func(root *parts.Node) {
		if root.Name == "math" {
			mention = "$" + strings.Join(strings.Fields(cmp.Or(root.Find("annotation"), root).Text()), " ") + "$"
			return
		}
		chart := root.Child("body", "chart", "chart")
		if chart == nil {
			return
		}
		mention = markdown.Named("chart", "", r.capture(chart.Child("title")))
		var rows [][]string
		r.tableRows(chart.Child("table"), map[int]int{}, func(cells []string) bool {
			for _, cell := range cells {
				r.pkg.Kept(cell)
			}
			rows = append(rows, cells)
			return r.pkg.Err() == nil
		})
		r.afterwards = append(r.afterwards, rows)
	})
	return r.pkg.Kept(mention)
}
