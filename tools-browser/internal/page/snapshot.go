// Package page turns the browser's snapshot of a tab into compact text, in which each
// control has a ref. It runs none of the page's code and adds nothing to the page.
package page

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// Styles are the computed styles that a snapshot must be asked for, in this order.
var Styles = []string{"display", "visibility", "cursor", "white-space-collapse", "flex-direction", "text-decoration-line", "content-visibility"}

// maxDepth bounds the walks of the tree. The browser's parser stops nesting at 512.
const maxDepth = 2000

// A snapshot is the answer to DOMSnapshot.captureSnapshot. It has the tree as it is
// drawn, through shadow roots and slots. Each text is an index into Strings.
type snapshot struct {
	Documents []document
	Strings   []string
}

type document struct {
	DocumentURL, Title, FrameID int
	Nodes                       struct {
		ParentIndex, NodeType, NodeName, NodeValue, BackendNodeID []int
		Attributes                                                [][]int
		TextValue, InputValue, PseudoType, ContentDocumentIndex   sparse
		InputChecked, OptionSelected, IsClickable                 sparse
	}
	Layout struct {
		NodeIndex, Text []int
		Styles          [][]int
		Bounds          [][4]float64
	}
}

// A sparse is a property that few nodes have.
type sparse struct{ Index, Value []int }

// A Node is an element, a text or a document.
type Node struct {
	// ID is the browser's, and is unique only until the tab navigates.
	ID int
	// Tag is in lower case, or "#text" or "#document".
	Tag string
	// Value is what a field holds.
	Value string
	// Checked is also set for an option that is selected.
	Checked bool

	parent     *Node
	children   []*Node
	scope      *scope
	depth      int
	attributes []string // a name, then its value
	text       string
	marker     string // of an item in a numbered list
	style      style
	// drawn says that it has a box, and sized that the box has an area.
	drawn, sized bool
	// listens says that a click does something, as far as the browser knows.
	listens bool
	// holdsControl and holdsLayout say what lies below it.
	holdsControl, holdsLayout bool
	// from and to are its part of the page's phrases.
	from, to int
}

type style struct{ display, visibility, cursor, whiteSpace, flexDirection, decoration, contentVisibility string }

// A scope is what the nodes of one document share.
type scope struct {
	frame  string
	byID   map[string][]*Node
	labels map[*Node][]*Node
}

func (n *Node) lookup(name string) (value string, ok bool) {
	for pair := range slices.Chunk(n.attributes, 2) {
		if len(pair) == 2 && pair[0] == name {
			return pair[1], true
		}
	}
	return "", false
}

// Attr returns an attribute's value, or "".
func (n *Node) Attr(name string) string {
	value, _ := n.lookup(name)
	return value
}

func (n *Node) has(name string) bool {
	_, ok := n.lookup(name)
	return ok
}

// Frame returns the browser's id of the frame that n is in.
func (n *Node) Frame() string { return n.scope.frame }

func (n *Node) visible() bool { return n.drawn && n.style.visibility == "visible" }

// closest returns n or its nearest ancestor that matches, or nil.
func (n *Node) closest(matches func(*Node) bool) *Node {
	for n != nil && !matches(n) {
		n = n.parent
	}
	return n
}

// Within reports whether n, which may be nil, is outer or lies in it.
func (n *Node) Within(outer *Node) bool {
	return n.closest(func(a *Node) bool { return a == outer }) != nil
}

// each visits n and all below it, in order.
func (n *Node) each(visit func(*Node)) {
	visit(n)
	for _, child := range n.children {
		child.each(visit)
	}
}

// at returns the zero value for an index that is out of range, as -1 is for no text.
func at[T any](list []T, i int) (item T) {
	if i >= 0 && i < len(list) {
		return list[i]
	}
	return item
}

// Parse reads a snapshot. The controls have no refs until [Refs.Assign] gives them.
func Parse(data []byte) (*Page, error) {
	var s snapshot
	if err := json.Unmarshal(data, &s); err != nil {
		return nil, err
	}
	if len(s.Documents) == 0 || len(s.Documents[0].Nodes.ParentIndex) == 0 {
		return nil, errors.New("the snapshot has no document")
	}
	top := &s.Documents[0]
	p := &Page{URL: at(s.Strings, top.DocumentURL), Title: squeeze(at(s.Strings, top.Title)), nodes: map[int]*Node{}}
	p.root = s.build(0, nil)
	p.root.each(func(n *Node) {
		p.nodes[n.ID] = n
		if n.style.contentVisibility == "auto" && !slices.Contains(p.LazyFrames, n.Frame()) {
			p.LazyFrames = append(p.LazyFrames, n.Frame())
		}
		if n.Tag == "label" {
			field := labelled(n)
			n.scope.labels[field] = append(n.scope.labels[field], n)
		}
	})
	survey(p.root)
	w := writer{page: p}
	w.walk(p.root)
	w.endLine()
	p.findItems()
	return p, nil
}

// build returns the root of a document, which lies in a frame's element unless it is the first.
func (s *snapshot) build(index int, frame *Node) *Node {
	doc := s.Documents[index]
	s.Documents[index] = document{} // so that no document is built twice
	nodes := s.nodes(&doc)
	if len(nodes) == 0 {
		return nil
	}
	nodes[0].Tag, nodes[0].text = "#document", ""
	if frame != nil {
		frame.adopt(nodes[0])
	}
	for i, n := range nodes {
		if parent := at(nodes[:i], doc.Nodes.ParentIndex[i]); parent != nil {
			parent.adopt(n)
		}
	}
	s.addLayout(&doc, nodes)
	apply := func(property sparse, set func(n *Node, value int)) {
		for i, index := range property.Index {
			if n := at(nodes, index); n != nil {
				set(n, at(property.Value, i))
			}
		}
	}
	setValue := func(n *Node, value int) { n.Value = at(s.Strings, value) }
	check := func(n *Node, _ int) { n.Checked = true }
	apply(doc.Nodes.TextValue, setValue)
	apply(doc.Nodes.InputValue, setValue)
	apply(doc.Nodes.InputChecked, check)
	apply(doc.Nodes.OptionSelected, check)
	apply(doc.Nodes.IsClickable, func(n *Node, _ int) { n.listens = true })
	apply(doc.Nodes.ContentDocumentIndex, func(n *Node, inner int) {
		if inner > 0 && inner < len(s.Documents) {
			s.build(inner, n)
		}
	})
	return nodes[0]
}

func (n *Node) adopt(child *Node) {
	child.parent, child.depth = n, n.depth+1
	if child.depth > maxDepth {
		return
	}
	// The snapshot lists an element's ::after before its content.
	place := len(n.children)
	if place > 0 && n.children[place-1].Tag == "::after" {
		place--
	}
	n.children = slices.Insert(n.children, place, child)
}

func (s *snapshot) nodes(doc *document) []*Node {
	shared := &scope{frame: at(s.Strings, doc.FrameID), byID: map[string][]*Node{}, labels: map[*Node][]*Node{}}
	nodes := make([]*Node, len(doc.Nodes.ParentIndex))
	for i := range nodes {
		n := &Node{
			ID: at(doc.Nodes.BackendNodeID, i), Tag: strings.ToLower(at(s.Strings, at(doc.Nodes.NodeName, i))), scope: shared,
		}
		if n.Tag == "#text" {
			n.text = at(s.Strings, at(doc.Nodes.NodeValue, i))
		}
		for _, text := range at(doc.Nodes.Attributes, i) {
			n.attributes = append(n.attributes, at(s.Strings, text))
		}
		if id := n.Attr("id"); id != "" {
			shared.byID[id] = append(shared.byID[id], n)
		}
		nodes[i] = n
	}
	return nodes
}

func (s *snapshot) addLayout(doc *document, nodes []*Node) {
	for i, index := range doc.Layout.NodeIndex {
		n := at(nodes, index)
		if n == nil {
			continue
		}
		if n.Tag == "::before" || n.Tag == "::after" {
			n.text += at(s.Strings, at(doc.Layout.Text, i))
		}
		if n.drawn {
			continue
		}
		styles, box := at(doc.Layout.Styles, i), at(doc.Layout.Bounds, i)
		n.drawn, n.sized = true, box[2] > 1 && box[3] > 1
		if len(styles) == len(Styles) {
			text := func(k int) string { return at(s.Strings, styles[k]) }
			n.style = style{text(0), text(1), text(2), text(3), text(4), text(5), text(6)}
		}
	}
}

// survey notes what lies below each node.
func survey(n *Node) {
	number, err := strconv.Atoi(n.Attr("start"))
	if err != nil {
		number = 1
	}
	for _, child := range n.children {
		if n.Tag == "ol" && child.Tag == "li" && child.drawn {
			child.marker = strconv.Itoa(number) + ". "
			number++
		}
		survey(child)
		n.holdsControl = n.holdsControl || child.holdsControl || child.visible() && declaredRole(child) != ""
		n.holdsLayout = n.holdsLayout || child.holdsLayout || child.drawn && (child.Tag == "table" || child.Tag == "pre" || headingLevel(child) > 0)
	}
}

// byID returns the element that n means by an id. Each shadow root has ids of its own,
// and the snapshot does not show where one begins, so the nearest is taken.
func (n *Node) byID(id string) *Node {
	candidates := n.scope.byID[id]
	const mostCompared = 200
	if len(candidates) < 2 || len(candidates) > mostCompared {
		return at(candidates, 0)
	}
	distance := map[*Node]int{}
	for a := n; a != nil; a = a.parent {
		distance[a] = n.depth - a.depth + 1
	}
	howFar := func(c *Node) int { return distance[c.closest(func(a *Node) bool { return distance[a] > 0 })] }
	return slices.MinFunc(candidates, func(a, b *Node) int { return howFar(a) - howFar(b) })
}
