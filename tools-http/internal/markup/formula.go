package markup

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Pages give a formula twice: as MathML for a screen reader, and then as a picture or
// as glyphs for the eye. Either may be marked as hidden. One of the two is kept.

// A formulaState describes the last formula, until other text follows it.
type formulaState struct {
	kept   bool
	hidden *gap
}

// twinOfHiddenFormula turns the picture that follows hidden MathML into its formula.
func (b *builder) twinOfHiddenFormula(img *html.Node) {
	g := b.formula.hidden
	if g == nil || attr(img, "alt") == "" {
		return
	}
	if g.counted {
		b.LeftOut[g.kind]--
	}
	*img = *formulaOf(attr(img, "alt"))
	b.formula = formulaState{}
}

// formulaOf returns a math element. It holds the source as text too, since an
// extractor drops what has none.
func formulaOf(tex string) *html.Node {
	n := element(atom.Math)
	n.Attr = []html.Attribute{{Key: "alttext", Val: tex}}
	n.AppendChild(&html.Node{Type: html.TextNode, Data: tex})
	return n
}

// holdsTeX reports whether an element's text is the source of a formula, as KaTeX
// and MathJax leave it.
func holdsTeX(n *html.Node) bool {
	return n.DataAtom == atom.Annotation && attr(n, "encoding") == "application/x-tex" ||
		n.DataAtom == atom.Script && strings.HasPrefix(attr(n, "type"), "math/tex")
}

// addTeX takes the text of the innermost element, for which holdsTeX is true.
func (b *builder) addTeX(tex string) {
	if b.top().atom == atom.Script {
		b.add(b.stack[len(b.stack)-2].node, formulaOf(tex))
		return
	}
	math := b.stack[b.find(is(atom.Math), never)].node
	if math != nil && math.DataAtom == atom.Math && !hasAttr(math, "alttext") {
		math.Attr = append(math.Attr, html.Attribute{Key: "alttext", Val: tex})
	}
}

func (r *renderer) math(n *html.Node) {
	tex := strings.Join(strings.Fields(attr(n, "alttext")), " ")
	if tex == "" {
		r.children(n)
		return
	}
	if inner, wrapped := strings.CutPrefix(tex, `{\displaystyle `); wrapped { // as all of MediaWiki's are
		tex = strings.TrimSuffix(inner, "}")
	}
	r.word("$" + tex + "$")
}

// mathSigns stand between the parts of a MathML element, where ½ would read 12.
var mathSigns = map[string][]string{
	"mfrac": {"/"}, "mroot": {"^1/"},
	"msup": {"^"}, "msub": {"_"}, "msubsup": {"_", "^"},
	"mover": {"^"}, "munder": {"_"}, "munderover": {"_", "^"},
}

// formula writes the content of an element, with signs if it is MathML.
func (r *renderer) formula(n *html.Node) {
	switch n.Data {
	case "msqrt":
		r.word("√(")
		r.children(n)
		r.word(")")
	case "mtable":
		r.mathParts(n, "[", "]", []string{";"})
	case "mtr":
		r.mathParts(n, "", "", []string{","})
	case "mfenced":
		r.mathParts(n, cmp.Or(attr(n, "open"), "("), cmp.Or(attr(n, "close"), ")"), []string{","})
	default:
		signs := slices.Clone(mathSigns[n.Data])
		if signs == nil {
			r.children(n)
			return
		}
		for i, sign := range signs {
			signs[i] = ")" + sign + "("
		}
		r.mathParts(n, "(", ")", signs)
	}
}

// mathParts writes the child elements with the separators between them. The last one repeats.
func (r *renderer) mathParts(n *html.Node, opening, closing string, separators []string) {
	r.word(opening)
	written := 0
	for part := range n.ChildNodes() {
		if part.Type != html.ElementNode {
			continue
		}
		if written > 0 {
			r.word(separators[min(written, len(separators))-1])
		}
		r.node(part)
		written++
	}
	r.word(closing)
}
