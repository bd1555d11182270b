package page

import (
	"slices"
	"strings"
	"unicode"
)

// Refs numbers the controls of one document. A number is never given twice, and stays
// with a control only while it is the same to a reader.
//
// The same element is not enough. A framework keeps its elements and changes what they
// show, so after a sort the first row's button refunds another order. A ref therefore
// also stands for the role, the name and the first phrases of the row.
type Refs struct {
	// Next returns a number that has not been used.
	Next func() int

	known map[int]identity // by the node's id
	// used is the ref that was last acted on.
	used int
}

type identity struct {
	ref        int
	role, name string
	item       []string
}

// maxAbsent is how many controls that have left the page are remembered, in case they return.
const maxAbsent = 10_000

// Assign gives each control of the page its ref.
func (r *Refs) Assign(p *Page) {
	before := r.known
	if r.known == nil || len(r.known) > len(p.Controls)+maxAbsent {
		r.known = map[int]identity{}
	}
	for _, c := range p.Controls {
		was, known := before[c.Node.ID]
		c.Ref = was.ref
		if !known || !r.same(was, c) {
			c.Ref = r.Next()
		}
		r.known[c.Node.ID] = identity{c.Ref, c.Role, c.Name, c.item}
	}
}

// Use notes that a control is being acted on. A count in its name may then change.
func (r *Refs) Use(c *Control) { r.used = c.Ref }

func (r *Refs) same(was identity, c *Control) bool {
	counted := was.ref == r.used && withoutDigits(was.name) == withoutDigits(c.Name)
	compared := min(max(len(was.item), 1), len(c.phrases))
	sameItem := slices.Equal(c.phrases[:compared], was.item)
	return was.role == c.Role && (was.name == c.Name || counted) && sameItem
}

func withoutDigits(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsDigit), "")
}

// Hidden reports whether a ref is that of an element which the page still has, and does not show.
func (r *Refs) Hidden(p *Page, ref int) bool {
	for id, was := range r.known {
		if was.ref == ref {
			return p.nodes[id] != nil
		}
	}
	return false
}

// ByRef returns the control that has a ref, or nil.
func (p *Page) ByRef(ref int) *Control {
	return at(p.Controls, slices.IndexFunc(p.Controls, func(c *Control) bool { return c.Ref == ref }))
}

const (
	// leastPhrases is two because the first may be no more than the row's number.
	leastPhrases = 2
	mostPhrases  = 12
)

// findItems gives each control its item's first phrases, as far as one that is nowhere
// else on the page. The later ones, such as a status, are free to change.
func (p *Page) findItems() {
	namesakes, uses := map[[2]string]int{}, map[string]int{}
	for _, c := range p.Controls {
		namesakes[[2]string{c.Role, c.Name}]++
	}
	for _, one := range p.phrases {
		uses[one.words]++
	}
	uniqueBefore := make([]int, len(p.phrases)+1)
	for i, one := range p.phrases {
		uniqueBefore[i+1] = uniqueBefore[i]
		if uses[one.words] == 1 {
			uniqueBefore[i+1]++
		}
	}
	holdsUnique := func(from, to int) bool { return uniqueBefore[to] > uniqueBefore[from] }
	for _, c := range p.Controls {
		item := c.Surface.closest(isItem)
		if c.Name == "" || namesakes[[2]string{c.Role, c.Name}] > 1 {
			// Its name does not say which it is, so it is known by the card around it.
			item = c.Surface.closest(func(n *Node) bool { return isRow(n) || holdsUnique(n.from, n.to) })
		}
		if item == nil {
			continue
		}
		for _, one := range p.phrases[item.from:min(item.to, item.from+mostPhrases)] {
			c.phrases = append(c.phrases, one.words)
		}
		count := min(leastPhrases, len(c.phrases))
		for count < len(c.phrases) && !holdsUnique(item.from, item.from+count) {
			count++
		}
		c.item = c.phrases[:count]
	}
}
