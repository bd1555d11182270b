package markup

import (
	"net/url"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func is(atoms ...atom.Atom) func(open) bool {
	return func(e open) bool { return slices.Contains(atoms, e.atom) }
}

func never(open) bool       { return false }
func isSVG(e open) bool     { return e.atom == atom.Svg }
func isTable(e open) bool   { return e.atom == atom.Table || e.atom == atom.Template }
func isHeading(e open) bool { return headingLevel(e.atom) > 0 }

// isScope reports whether the element shields those around it: an end tag inside it
// cannot close an element outside.
func isScope(e open) bool {
	return isTable(e) || e.atom == atom.Td || e.atom == atom.Th || e.atom == atom.Caption || e.atom == atom.Object
}

func headingLevel(a atom.Atom) int {
	return 1 + slices.Index([]atom.Atom{atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6}, a)
}

func isVoid(a atom.Atom) bool {
	switch a {
	case atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Frame, atom.Hr, atom.Img, atom.Input, atom.Link, atom.Meta, atom.Param, atom.Source, atom.Track, atom.Wbr:
		return true
	}
	return false
}

func isRawText(a atom.Atom) bool {
	switch a {
	case atom.Script, atom.Style, atom.Title, atom.Textarea, atom.Iframe, atom.Noembed, atom.Noframes, atom.Xmp, atom.Plaintext:
		return true
	}
	return false
}

func isBlock(a atom.Atom) bool {
	switch a {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Caption, atom.Center, atom.Dd, atom.Details, atom.Dialog, atom.Div, atom.Dl, atom.Dt,
		atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Form, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Header, atom.Hgroup, atom.Hr,
		atom.Legend, atom.Li, atom.Main, atom.Menu, atom.Nav, atom.Ol, atom.P, atom.Pre, atom.Section, atom.Summary,
		atom.Table, atom.Tbody, atom.Td, atom.Tfoot, atom.Th, atom.Thead, atom.Tr, atom.Ul, atom.Xmp:
		return true
	}
	return false
}

// isUnseen reports whether an element holds nothing that a reader would read.
func isUnseen(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Title, atom.Template, atom.Svg, atom.Canvas, atom.Iframe, atom.Noembed, atom.Noframes, atom.Audio, atom.Video,
		atom.Select, atom.Datalist, atom.Meta, atom.Link, atom.Annotation, atom.AnnotationXml, atom.Rp:
		return true
	case atom.Dialog:
		return !hasAttr(n, "open")
	}
	return false
}

func attr(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

func hasAttr(n *html.Node, key string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key })
}

func isWeb(u *url.URL) bool { return u.Scheme == "http" || u.Scheme == "https" }

// These bound the work of an extractor, which copies the tree, rereads the text
// at each level, and cannot be interrupted.
const (
	maxArticleNodes  = 80_000
	maxArticleWeight = 60_000_000
)

// Article returns the page's main content, or nil: what extract finds, if it is
// given, or else the only main or article element.
func (t *Tree) Article(extract func(*html.Node, *url.URL) *html.Node) *html.Node {
	if extract != nil && t.nodes <= maxArticleNodes && t.weight <= maxArticleWeight {
		if n := extract(t.Root, t.base); n != nil {
			return n
		}
	}
	for _, name := range []string{"article", "main"} {
		var found []*html.Node
		for n := range t.Root.Descendants() {
			if n.Type == html.ElementNode && (n.Data == name || attr(n, "role") == name) {
				found = append(found, n)
			}
		}
		if len(found) == 1 {
			return found[0]
		}
	}
	return nil
}
