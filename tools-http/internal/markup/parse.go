// Package markup turns HTML into Markdown, in time and memory that are bounded
// whatever the page holds.
//
// It builds its own tree from the tokens of x/net/html. That package's parser
// cannot be interrupted, refuses deep pages, and copies every unclosed
// formatting element into each later paragraph, as the standard demands.
package markup

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// maxNodes bounds a tree's elements, texts and attributes to about 30 MB.
	// The Go specification has 15,000.
	maxNodes = 250_000
	// maxDepth is the deepest element. The content of deeper ones is kept.
	maxDepth = 200
	// maxSteps bounds the searches of the open elements, to well under a second.
	maxSteps = 40_000_000
	// maxTagBytes is the longest tag. Only inline data makes one longer.
	maxTagBytes = 256 << 10
)

// A Tree is the visible part of a page.
type Tree struct {
	Root *html.Node
	// NoScript holds what the page shows only when scripts are off.
	NoScript *html.Node
	Title    string
	// Cut says that the page has more than could be kept.
	Cut     bool
	LeftOut LeftOut

	base  *url.URL
	nodes int
	// weight sums each node's size times its depth.
	weight int64
}

// An open element is on the builder's stack.
type open struct {
	name string
	atom atom.Atom
	node *html.Node // nil if it is hidden
	mute bool       // its own text has no size
	tex  bool       // its text is the source of a visible formula

	// Of a hidden element:
	gap *gap // nil if its text is no loss, as a script's is not
	// picturesTo takes its pictures, if it is hidden only from screen readers.
	picturesTo *html.Node

	// Of a visible one, from its style and those around it:
	inPre, keepsLines bool
	childBox          string
	childMark         atom.Atom
}

type builder struct {
	*Tree
	stack   []open
	hasBase bool
	steps   int
	// excess counts the open elements, by name, that were too deep for the stack.
	excess  map[string]int
	formula formulaState
	struck  sheet
	// tabLists holds the tabs whose panels have not come yet, the innermost list last.
	tabLists [][]*html.Node
}

func element(a atom.Atom) *html.Node {
	return &html.Node{Type: html.ElementNode, DataAtom: a, Data: a.String()}
}

// Cost estimates the memory of parsing and rendering a page of this many bytes,
// tags and attributes.
func Cost(size, tags, attributes int) int64 {
	const nodeBytes, textCopies = 128, 3
	nodes := min(2*tags+attributes, maxNodes) // a text may follow each tag
	return int64(nodes)*nodeBytes + textCopies*int64(size)
}

// Parse reads a page that came from base.
func Parse(ctx context.Context, source string, base *url.URL) (*Tree, error) {
	root, top, body := &html.Node{Type: html.DocumentNode}, element(atom.Html), element(atom.Body)
	root.AppendChild(top)
	top.AppendChild(body)
	b := &builder{Tree: &Tree{Root: root, NoScript: element(atom.Div), base: base}, stack: []open{{atom: atom.Body, node: body}}, excess: map[string]int{}, struck: sheet{}}
	z := html.NewTokenizer(strings.NewReader(source))
	for ctx.Err() == nil {
		b.Cut = b.nodes >= maxNodes || b.steps >= maxSteps
		if b.Cut {
			break
		}
		z.SetMaxBuf(0)
		if len(source) > 1 && source[0] == '<' && source[1] != '!' && !isRawText(b.top().atom) {
			z.SetMaxBuf(maxTagBytes)
		}
		kind := z.Next()
		source = source[min(len(z.Raw()), len(source)):]
		if errors.Is(z.Err(), html.ErrBufferExceeded) {
			_, source, _ = strings.Cut(source, ">")
			z = html.NewTokenizer(strings.NewReader(source))
			continue
		}
		switch kind {
		case html.ErrorToken:
			return b.Tree, nil
		case html.TextToken:
			b.text(z)
		case html.StartTagToken, html.SelfClosingTagToken:
			b.start(z, kind == html.SelfClosingTagToken)
		case html.EndTagToken:
			name, _ := z.TagName()
			b.end(atom.String(name), atom.Lookup(name))
		}
	}
	return b.Tree, ctx.Err()
}

func (b *builder) top() *open { return &b.stack[len(b.stack)-1] }

func (b *builder) text(z *html.Tokenizer) {
	top := b.top()
	switch {
	case top.atom == atom.Title && b.Title == "" && b.find(isSVG, never) == 0:
		text := z.Text()
		b.Title = strings.Join(strings.Fields(visible(string(text[:min(len(text), 4096)]))), " ")
	case top.atom == atom.Style:
		b.struck.read(string(z.Text()))
	case top.tex:
		b.addTeX(visible(string(z.Text())))
	case top.node != nil && !top.mute:
		text := visible(string(z.Text()))
		if b.formula != (formulaState{}) && strings.TrimSpace(text) != "" && b.find(is(atom.Math), never) == 0 {
			b.formula = formulaState{}
		}
		b.addText(text)
	case top.gap != nil && !top.gap.counted:
		b.countGap(top.gap, string(z.Text()))
	}
}

func (b *builder) add(parent, n *html.Node) {
	parent.AppendChild(n)
	b.nodes += 1 + len(n.Attr)
	const nodeBytes = 50
	b.weight += int64(len(b.stack)) * int64(nodeBytes+len(n.Data))
}

func (b *builder) start(z *html.Tokenizer, selfClosing bool) {
	name, more := z.TagName()
	e := open{name: atom.String(name), atom: atom.Lookup(name)}
	if e.atom == atom.Body {
		b.end("noscript", atom.Noscript) // one that the head left open
	}
	if e.atom == atom.Html || e.atom == atom.Head || e.atom == atom.Body {
		return
	}
	attrs, look := readAttributes(z, more)
	n := &html.Node{Type: html.ElementNode, DataAtom: e.atom, Data: e.name, Attr: attrs}
	b.closeImplied(e.atom)
	// "/>" means nothing on HTML's own elements, but is meant wherever else it is
	// found, and is believed where the rest of the page would otherwise be lost.
	empty := isVoid(e.atom) || selfClosing && (e.atom == 0 || e.atom == atom.Math || isRawText(e.atom) || isUnseen(n) || b.find(isSVG, never) > 0)
	if empty || e.atom == atom.Noscript || e.atom == atom.Title && b.find(isSVG, never) > 0 {
		z.NextIsNotRawText()
	}
	var tab *html.Node
	if b.top().node != nil {
		tab = b.takeTab(n)
	}
	if tab != nil { // a closed panel is one click away
		look.hidden, look.unspoken = false, false
	}
	hidden := b.top().node == nil || look.hidden || look.unspoken || isUnseen(n)
	switch {
	case e.atom == atom.Base:
		if base, err := b.base.Parse(attr(n, "href")); err == nil && !b.hasBase && isWeb(base) {
			b.base, b.hasBase = base, true
		}
	case e.atom == atom.Meta:
		b.refresh(n)
	case hidden:
		b.skip(&e, n, look)
	case len(b.stack) >= maxDepth && !empty:
		b.nodes++
		if isBlock(e.atom) {
			b.add(b.top().node, element(atom.Br))
		}
		b.excess[e.name]++
		return
	case e.atom == atom.Noscript:
		b.add(b.NoScript, n)
		e.node = n
	default:
		b.keep(&e, n, look)
		if tab != nil {
			b.nameTab(e.node, tab)
		}
	}
	if empty {
		return
	}
	// Beyond maxDepth there are only hidden elements, and all of that is given up.
	b.stack = append(b.stack, e)
	if len(b.stack) > 2*maxDepth {
		b.nodes = maxNodes
	}
}

// keep adds a visible element to the tree.
func (b *builder) keep(e *open, n *html.Node, l look) {
	switch {
	case e.atom == atom.Img:
		b.twinOfHiddenFormula(n)
	case e.atom == atom.Math:
		b.formula = formulaState{kept: true}
	case isBlock(e.atom):
		b.formula = formulaState{}
	}
	b.LeftOut[omissionOf(n)]++
	b.add(b.top().node, n)
	e.node = n
	e.mute = l.mute || b.top().mute && !l.sized && !isBlock(e.atom) && attr(n, "class") == ""
	b.noteTab(n)
	if surely, maybe := b.struck.strikes(n); surely {
		l.shape.mark = atom.Del
	} else if maybe && l.shape.mark != atom.Del {
		b.LeftOut[possibleStrike]++
	}
	b.applyShape(e, l.shape)
}

// skip works out what is lost with a hidden element, and saves a picture that is
// hidden only from screen readers.
func (b *builder) skip(e *open, n *html.Node, l look) {
	parent := b.top()
	e.gap, e.picturesTo = parent.gap, parent.picturesTo
	if parent.node != nil {
		if l.unspoken && b.formula.kept { // the same formula, for the eye
			b.formula = formulaState{}
			return
		}
		e.gap, e.picturesTo = &gap{kind: hiddenText}, parent.node
		e.tex = holdsTeX(n) && !l.hidden
	}
	if !l.hidden && e.picturesTo != nil && isUnseen(n) {
		b.LeftOut[omissionOf(n)]++
	}
	if l.hidden || isUnseen(n) {
		e.picturesTo = nil
	}
	switch {
	case e.atom == atom.Img && e.picturesTo != nil:
		b.twinOfHiddenFormula(n)
		b.add(e.picturesTo, n)
	case e.gap == nil:
	case e.atom == atom.Math:
		e.gap = &gap{kind: hiddenFormula}
		b.formula = formulaState{hidden: e.gap}
	case e.atom == atom.Svg && parent.node != nil:
		e.gap = &gap{kind: drawing} // one with no words is an icon
	case e.atom != atom.Dialog && isUnseen(n):
		e.gap = nil
	}
}

// refresh turns a meta element that leads to another page into a link, since
// such a page often has nothing else.
func (b *builder) refresh(meta *html.Node) {
	_, rest, _ := strings.Cut(attr(meta, "content"), ";")
	_, target, ok := strings.Cut(rest, "=")
	if !ok || !strings.EqualFold(attr(meta, "http-equiv"), "refresh") || b.top().node == nil {
		return
	}
	p, link := element(atom.P), element(atom.A)
	link.Attr = []html.Attribute{{Key: "href", Val: strings.Trim(target, `'" `)}}
	b.add(b.top().node, p)
	b.add(p, link)
	b.add(link, &html.Node{Type: html.TextNode, Data: "Redirect"})
}

// find returns the place of the innermost element that is wanted, or zero if
// there is none within the innermost barrier.
func (b *builder) find(wanted, barrier func(open) bool) int {
	for i, e := range slices.Backward(b.stack) {
		b.steps++
		if wanted(e) {
			return i
		}
		if barrier(e) {
			break
		}
	}
	return 0
}

func (b *builder) closeAt(i int) {
	if i > 0 {
		b.stack = b.stack[:i]
		if i < maxDepth && len(b.excess) > 0 {
			b.excess = map[string]int{}
		}
	}
}

// closeImplied closes the elements whose end tag may be left out before a.
func (b *builder) closeImplied(a atom.Atom) {
	if isBlock(a) {
		b.closeAt(b.find(is(atom.P), isScope))
	}
	switch a {
	case atom.Li:
		b.closeAt(b.find(is(atom.Li), is(atom.Ul, atom.Ol, atom.Menu, atom.Table, atom.Template)))
	case atom.Dt, atom.Dd:
		b.closeAt(b.find(is(atom.Dt, atom.Dd), is(atom.Dl, atom.Table, atom.Template)))
	case atom.Thead, atom.Tbody, atom.Tfoot:
		b.closeAt(b.find(is(atom.Thead, atom.Tbody, atom.Tfoot), isTable))
		fallthrough
	case atom.Tr:
		b.closeAt(b.find(is(atom.Tr), isTable))
		fallthrough
	case atom.Td, atom.Th:
		b.closeAt(b.find(is(atom.Td, atom.Th, atom.Caption, atom.Colgroup), isTable))
	case atom.Input, atom.Select:
		b.closeAt(b.find(is(atom.Select), isScope))
	case atom.A:
		b.end("a", a)
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		if isHeading(*b.top()) {
			b.closeAt(len(b.stack) - 1)
		}
	}
}

func (b *builder) end(name string, a atom.Atom) {
	if b.excess[name] > 0 && len(b.stack) <= maxDepth {
		b.excess[name]--
		return
	}
	wanted, barrier := func(e open) bool { return e.name == name }, isScope
	switch a {
	case atom.Table, atom.Thead, atom.Tbody, atom.Tfoot, atom.Tr:
		barrier = isTable
	case atom.Template:
		barrier = never
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		wanted = isHeading
	}
	i := b.find(wanted, barrier)
	if i > 0 && !isBlock(a) && b.stack[i].node != nil && slices.ContainsFunc(b.stack[i:], func(e open) bool { return isBlock(e.atom) }) {
		b.stack = slices.Delete(b.stack, i, i+1) // an inline end tag leaves a block open
		return
	}
	b.closeAt(i)
}
