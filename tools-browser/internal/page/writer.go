package page

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/toolports.git/core"
)

// A part of a line is text or a control.
type part struct {
	text    string
	control *Control
}

// A writer walks the tree, and fills in the page's lines, phrases and controls.
type writer struct {
	page *Page
	line []part
	// prefix marks the next line that has anything on it.
	prefix string
	// inRow counts the table rows around the node. In one, nothing breaks the line.
	inRow int
	// inControl counts the controls around the node.
	inControl int
}

func (w *writer) endLine() {
	if len(w.line) > 0 {
		w.page.lines = append(w.page.lines, w.line)
	}
	w.line = nil
}

func (w *writer) add(p part) {
	if len(w.line) == 0 && w.prefix != "" {
		w.line = append(w.line, part{text: w.prefix})
	}
	w.prefix = ""
	w.line = append(w.line, p)
}

// write adds text whose spaces collapse, as they do in HTML.
func (w *writer) write(text string) {
	if len(w.line) == 0 || strings.HasSuffix(w.line[len(w.line)-1].text, " ") {
		text = strings.TrimLeft(text, " ")
	}
	if text != "" {
		w.add(part{text: text})
	}
}

func (w *writer) breakLine() {
	if w.inRow > 0 {
		w.write(" ")
	} else {
		w.endLine()
	}
}

func (w *writer) walk(n *Node) {
	n.from = len(w.page.phrases)
	w.node(n)
	n.to = len(w.page.phrases)
}

func (w *writer) node(n *Node) {
	switch {
	case n.text != "":
		w.text(n)
		return
	case n.Tag == "head" || n.Tag == "::marker":
		return
	case !n.visible() || n.Tag == "#document":
		if n.Tag != "iframe" { // anything else may have a visible part
			w.children(n)
		}
		return
	}
	edge := w.edge(n)
	edge()
	w.element(n)
	edge()
}

// edge returns what sets an element apart from its neighbours.
func (w *writer) edge(n *Node) func() {
	outer := n.parent.style
	inFlexRow := strings.HasSuffix(outer.display, "flex") && strings.HasPrefix(outer.flexDirection, "row")
	switch {
	case n.Tag == "br" || isRow(n) || headingLevel(n) > 0:
		return w.breakLine
	case n.style.display == "inline":
		return func() {}
	case inFlexRow && !isItem(n) || strings.HasPrefix(n.style.display, "inline") || strings.HasSuffix(n.style.display, "math"):
		return func() { w.write(" ") }
	}
	return w.breakLine
}

func (w *writer) text(n *Node) {
	if !n.visible() {
		return
	}
	if words := squeeze(n.text); words != "" {
		w.page.phrases = append(w.page.phrases, phrase{words, n})
	}
	if !strings.HasPrefix(n.style.whiteSpace, "preserve") && n.style.whiteSpace != "break-spaces" || w.inRow > 0 {
		w.write(runs(n.text))
		return
	}
	for i, line := range strings.Split(n.text, "\n") {
		if i > 0 {
			w.endLine()
		}
		if line != "" {
			w.add(part{text: line})
		}
	}
}

func (w *writer) element(n *Node) {
	if w.inRow == 0 {
		w.mark(n)
	}
	role := roleOf(n)
	if role == clickable && w.inControl > 0 || w.standsBehindLabel(n) {
		role = ""
	}
	switch {
	case role != "":
		w.control(n, role)
	case n.Tag == "label":
		w.label(n)
	default:
		w.content(n)
	}
	if n.Tag == "li" || headingLevel(n) > 0 {
		w.prefix = ""
	}
}

func (w *writer) mark(n *Node) {
	if level := headingLevel(n); level > 0 {
		w.prefix = strings.Repeat("#", level) + " "
	} else if n.Tag == "li" {
		w.prefix = cmp.Or(n.marker, "* ")
	}
}

// content writes what is in an element, with words for what text cannot show.
func (w *writer) content(n *Node) {
	role := n.Attr("role")
	switch {
	case isRow(n) && !n.holdsLayout:
		w.row(n)
	case n.Tag == "img" || role == "img":
		if name := cmp.Or(givenName(n), squeeze(n.Attr("alt"))); name != "" {
			w.write(" (image: " + core.Clip(name, maxNameBytes) + ") ")
		}
	case n.Tag == "canvas" || n.Tag == "video" || n.Tag == "audio" || n.Tag == "embed":
		w.write(" (" + n.Tag + ") ")
	case n.Tag == "progress" || n.Tag == "meter":
		w.write(" (" + squeeze(n.Tag+" "+n.Attr("value")) + " of " + cmp.Or(squeeze(n.Attr("max")), "1") + ") ")
	case n.Tag == "iframe" || n.Tag == "frame":
		w.section(n, "frame")
	case n.Tag == "dialog" || role == "dialog" || role == "alertdialog":
		w.section(n, "dialog")
	case strings.Contains(n.style.decoration, "line-through"):
		w.write("~~")
		w.children(n)
		w.write("~~")
	case isField(n):
	default:
		w.children(n)
	}
}

func (w *writer) children(n *Node) {
	for _, child := range n.children {
		if n.Tag != "details" || n.has("open") || child.Tag == "summary" {
			w.walk(child)
		}
	}
}

func (w *writer) section(n *Node, kind string) {
	if !n.sized && kind == "frame" {
		return
	}
	w.breakLine()
	w.write("(" + core.Clip(squeeze(kind+" "+cmp.Or(givenName(n), n.Attr("title"))), maxNameBytes) + ")")
	w.breakLine()
	w.children(n)
	w.breakLine()
	w.write("(end of " + kind + ")")
	w.breakLine()
}

func (w *writer) row(n *Node) {
	w.inRow++
	cells := 0
	for _, cell := range n.children {
		if cell.drawn && cell.text == "" {
			cells++
			if cells > 1 {
				w.write(" | ")
			}
		}
		w.walk(cell)
	}
	w.inRow--
}

// standsBehindLabel reports whether a field is hidden, and its label is styled in its place.
func (*writer) standsBehindLabel(field *Node) bool {
	clicked := field.Type() == "checkbox" || field.Type() == "radio" || field.Type() == "file"
	return clicked && (!field.visible() || !field.sized) && slices.ContainsFunc(field.scope.labels[field], (*Node).visible)
}

// label leaves out the words that are already the name of a field.
func (w *writer) label(n *Node) {
	field := labelled(n)
	if field == nil {
		w.children(n)
		return
	}
	isName := nameOf(field) == content(n)
	if w.standsBehindLabel(field) {
		w.addControl(&Control{Role: declaredRole(field), Name: nameOf(field), Node: field, Surface: n})
	} else if !field.visible() || declaredRole(field) == "" {
		isName = false
	}
	if !isName {
		w.children(n)
		return
	}
	w.controlsIn(n)
}

// controlsIn writes the controls below a node, and none of its text.
func (w *writer) controlsIn(n *Node) {
	for _, child := range n.children {
		child.from, child.to = len(w.page.phrases), len(w.page.phrases)
		if declaredRole(child) != "" {
			w.walk(child)
		} else {
			w.controlsIn(child)
		}
	}
}

func (w *writer) control(n *Node, role string) {
	c := &Control{Role: role, Name: nameOf(n), Node: n, Surface: n}
	if isField(n) || n.Editable() {
		w.addControl(c)
		return
	}
	// A card or a row is more than a name, so its content follows it.
	words := content(n)
	isLarge := n.holdsControl || isRow(n) || len(words) > maxNameBytes
	if isLarge {
		c.Name = core.Clip(givenName(n), maxNameBytes)
	}
	w.addControl(c)
	if isLarge || len(words) > 2 && !strings.Contains(c.Name, words) {
		w.write(" ")
		w.inControl++
		w.content(n)
		w.inControl--
	} else if role != "button" && c.Name != "" {
		w.page.phrases = append(w.page.phrases, phrase{c.Name, n})
	}
}

func (w *writer) addControl(c *Control) {
	w.page.Controls = append(w.page.Controls, c)
	w.add(part{control: c})
}

func headingLevel(n *Node) int {
	if len(n.Tag) == 2 && n.Tag[0] == 'h' && n.Tag[1] >= '1' && n.Tag[1] <= '6' {
		return int(n.Tag[1] - '0')
	}
	if n.Attr("role") == "heading" {
		return 2
	}
	return 0
}

func isRow(n *Node) bool { return n.Tag == "tr" || n.Attr("role") == "row" }

// isItem reports whether a node says that it is one of a list.
func isItem(n *Node) bool { return isRow(n) || n.Tag == "li" || n.Attr("role") == "listitem" }

var likeControl = sync.OnceValue(func() *regexp.Regexp {
	roles := slices.Concat(widgetRoles, slices.Collect(maps.Values(inputRoles)), []string{clickable, "draggable"})
	roles = slices.DeleteFunc(roles, func(role string) bool { return role == "" })
	return regexp.MustCompile(`\[(\d+\s+(?:` + strings.Join(roles, "|") + `)\b)`)
})

// defuse keeps the page's own text from passing for a control.
func defuse(text string) string {
	if !strings.Contains(text, "[") {
		return text
	}
	return likeControl().ReplaceAllString(text, `[ $1`)
}
