package markup

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A shape is what an inline style does to the meaning of visible text.
type shape struct {
	// mark is the element that would have the same effect: del, sup or sub.
	mark atom.Atom
	// box is how the element is set among its neighbours, and childBox how its children are.
	box, childBox string
	// whiteSpace is the value of that property.
	whiteSpace string
}

// The tree keeps an element's box as this attribute, which no page can set.
const (
	boxKey   = "box"
	boxLine  = "line"  // on a line of its own
	boxApart = "apart" // with room on both sides
)

func (s *shape) read(property, value string) {
	switch property {
	case "text-decoration", "text-decoration-line":
		if strings.Contains(value, "line-through") {
			s.mark = atom.Del
		}
	case "vertical-align":
		switch value {
		case "super":
			s.mark = atom.Sup
		case "sub":
			s.mark = atom.Sub
		}
	case "white-space":
		s.whiteSpace = value
	case "display":
		switch value {
		case "block", "list-item", "table-row":
			s.box = boxLine
		case "table-cell":
			s.box = boxApart
		case "grid":
			s.box, s.childBox = boxLine, boxLine
		case "flex":
			s.box, s.childBox = boxLine, boxApart
		case "inline-flex":
			s.childBox = boxApart
		}
	}
}

// readClass knows the names that the common style sheets give to struck text.
func (s *shape) readClass(classes string) {
	for class := range strings.FieldsSeq(classes) {
		if class == "line-through" || class == "text-decoration-line-through" || class == "strikethrough" {
			s.mark = atom.Del
		}
	}
}

// applyShape makes a visible element, which is e's node, say what its style says.
func (b *builder) applyShape(e *open, s shape) {
	parent, n := b.top(), e.node
	e.childBox = s.childBox
	if s.box == "" {
		s.box = parent.childBox
	}
	if s.box != "" {
		n.Attr = append(n.Attr, html.Attribute{Key: boxKey, Val: s.box})
	}

	if s.whiteSpace == "pre" && e.atom == atom.Div && !parent.inPre {
		n.DataAtom, n.Data = atom.Pre, "pre"
	}
	e.inPre = parent.inPre || n.DataAtom == atom.Pre
	e.keepsLines = parent.keepsLines
	if s.whiteSpace != "" {
		e.keepsLines = strings.HasPrefix(s.whiteSpace, "pre") || s.whiteSpace == "break-spaces"
	}

	if isBlock(e.atom) && s.mark != atom.Del { // a cell is aligned, not raised
		s.mark = 0
	}
	if s.mark == 0 {
		s.mark = parent.childMark
	}
	switch {
	case s.mark == 0 || e.inPre || isVoid(e.atom):
	case is(atom.Table, atom.Thead, atom.Tbody, atom.Tfoot, atom.Tr, atom.Ul, atom.Ol, atom.Dl)(*e):
		e.childMark = s.mark // nothing may come between these and their children
	default:
		e.node = element(s.mark)
		b.add(n, e.node)
	}
}

// addText adds visible text to the innermost element.
func (b *builder) addText(text string) {
	top := b.top()
	for top.keepsLines && !top.inPre && b.nodes < maxNodes {
		line, rest, found := strings.Cut(text, "\n")
		if !found {
			break
		}
		b.add(top.node, &html.Node{Type: html.TextNode, Data: line})
		b.add(top.node, element(atom.Br))
		text = rest
	}
	b.add(top.node, &html.Node{Type: html.TextNode, Data: text})
}

// isCodeLine recognises the element that a highlighter puts around each line.
func isCodeLine(n *html.Node) bool {
	if n == nil || n.Type != html.ElementNode || isBlock(atomOf(n)) {
		return false
	}
	namesLine := func(class string) bool {
		return slices.Contains([]string{"line", "code-line", "codeline", "token-line", "cm-line", "ec-line", "giallo-l"}, class)
	}
	return attr(n, boxKey) == boxLine || hasAttr(n, "data-line") || slices.ContainsFunc(strings.Fields(attr(n, "class")), namesLine)
}

// hasCodeLines reports whether code outside a pre element has several lines.
func hasCodeLines(n *html.Node) bool {
	lines := 0
	for child := range n.ChildNodes() {
		if isCodeLine(child) {
			lines++
		}
	}
	return lines > 1
}
