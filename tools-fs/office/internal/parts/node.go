package parts

import (
	"encoding/xml"
	"iter"
	"strconv"
	"strings"
)

// A Node is an element, or a text if it has no name. A nil Node is an empty element.
//
// An element starts with its attributes alone. Its content is then either streamed,
// once, by Children, Named or Next, or loaded by any other method that needs it. It
// must not be kept after its next sibling has begun.
type Node struct {
	Name    string  // without a prefix
	Data    string  // of a text
	Content []*Node // once it is loaded

	attrs  []xml.Attr
	unread *scanner // nil once it is loaded
	depth  int
}

// Load reads the whole element into memory, and returns it.
func (n *Node) Load() *Node {
	if n == nil {
		return &Node{}
	}
	if s := n.unread; s != nil {
		n.unread = nil
		s.load(n)
	}
	return n
}

// Skip passes an unread element many times faster than parsing does. It is only for
// an element that holds no other of its name, and is not the root.
func (n *Node) Skip() {
	if s := n.unread; s != nil {
		n.unread = nil
		s.skip()
	}
}

// Next returns the next child of an element that is being streamed, or nil.
func (n *Node) Next() *Node {
	if n == nil || n.unread == nil {
		return nil
	}
	child := n.unread.nextChild(n.depth)
	if child == nil {
		n.unread = nil
	}
	return child
}

// Children yields the elements directly inside.
func (n *Node) Children() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		if n == nil {
			return
		}
		for child := n.Next(); child != nil; child = n.Next() {
			if !yield(child) {
				return
			}
		}
		for _, child := range n.Content {
			if child.Name != "" && !yield(child) {
				return
			}
		}
	}
}

// Named yields the children of one name.
func (n *Node) Named(name string) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for child := range n.Children() {
			if child.Name == name && !yield(child) {
				return
			}
		}
	}
}

// Child follows a path of names, taking the first child of each. It may return nil.
func (n *Node) Child(path ...string) *Node {
	if n == nil || len(path) == 0 {
		return n
	}
	for _, child := range n.Load().Content {
		if child.Name == path[0] {
			return child.Child(path[1:]...)
		}
	}
	return nil
}

// All yields the outermost elements of one name, at any depth.
func (n *Node) All(name string) iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.Load().search(name, yield) }
}

func (n *Node) search(name string, yield func(*Node) bool) (more bool) {
	for _, child := range n.Content {
		if child.Name == name {
			more = yield(child)
		} else {
			more = child.search(name, yield)
		}
		if !more {
			return false
		}
	}
	return true
}

// Find returns the first element of a name at any depth, or nil.
func (n *Node) Find(name string) *Node {
	for found := range n.All(name) {
		return found
	}
	return nil
}

// Text joins all the text inside.
func (n *Node) Text() string {
	n = n.Load()
	switch len(n.Content) {
	case 0:
		return n.Data
	case 1:
		return n.Content[0].Text()
	}
	var text strings.Builder
	for _, child := range n.Content {
		text.WriteString(child.Text())
	}
	return text.String()
}

// Attr returns the first attribute of a name, whatever its prefix, or "".
func (n *Node) Attr(name string) string { return n.attr(name, false) }

// PrefixedAttr is Attr for one that has a prefix: r:id may stand beside a plain id.
func (n *Node) PrefixedAttr(name string) string { return n.attr(name, true) }

func (n *Node) attr(name string, prefixed bool) string {
	if n == nil {
		return ""
	}
	for _, a := range n.attrs {
		if a.Name.Local == name && a.Name.Space != "xmlns" && (!prefixed || a.Name.Space != "") {
			return a.Value
		}
	}
	return ""
}

// Int returns an attribute as a number within 32 bits, or else the fallback.
func (n *Node) Int(name string, fallback int) int {
	text := strings.TrimSpace(n.Attr(name))
	if text == "" {
		return fallback
	}
	number, err := strconv.ParseInt(text, 10, 32)
	if err != nil && number == 0 { // one that is out of range comes back as the nearest
		return fallback
	}
	return int(number)
}

// Is reports whether an attribute is there, and true.
func (n *Node) Is(name string) bool {
	value := n.Attr(name)
	return value == "1" || value == "true" || value == "on"
}
