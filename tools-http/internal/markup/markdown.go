package markup

import (
	"cmp"
	"context"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

type renderer struct {
	writer
	ctx  context.Context
	base *url.URL
	// inItem says that paragraphs are set close, as in a list.
	inItem bool
}

// Markdown renders a node of the tree, and reports whether the text was cut. It
// stops early if ctx ends.
func (t *Tree) Markdown(ctx context.Context, n *html.Node) (text string, cut bool) {
	if n == nil {
		return "", false
	}
	r := &renderer{ctx: ctx, base: t.base}
	r.children(n)
	return r.out.String(), r.cut
}

func (r *renderer) children(n *html.Node) {
	for child := range n.ChildNodes() {
		r.node(child)
	}
}

func (r *renderer) node(n *html.Node) {
	switch {
	case r.cut || r.ctx.Err() != nil:
	case n.Type == html.TextNode:
		r.text(n.Data)
	case n.Type != html.ElementNode:
	case isBlock(atomOf(n)):
		r.block(n)
	case attr(n, boxKey) == boxLine:
		r.lineBreak(1)
		r.inline(n)
		r.lineBreak(1)
	case attr(n, boxKey) == boxApart:
		r.space = true
		r.inline(n)
		r.space = true
	default:
		r.inline(n)
	}
}

// atomOf goes by the name, since an extractor may have changed that alone.
func atomOf(n *html.Node) atom.Atom { return atom.Lookup([]byte(n.Data)) }

func (r *renderer) block(n *html.Node) {
	content := func() { r.children(n) }
	a, gap := atomOf(n), 2
	switch a {
	case atom.Li, atom.Dt, atom.Dd, atom.Tr, atom.Td, atom.Th:
		gap = 1
	case atom.Ul, atom.Ol, atom.Div:
		if r.inItem || isBareSublist(n) {
			gap = 1
		}
	}
	r.lineBreak(gap)
	defer r.lineBreak(gap)
	switch {
	case a == atom.Pre && r.joiner != "":
		r.code(n)
	case r.joiner != "":
		content()
	case headingLevel(a) > 0:
		r.lead, r.joiner = strings.Repeat("#", headingLevel(a))+" ", " "
		content()
		r.lead, r.joiner = "", ""
	case isBareSublist(n):
		r.indented("   ", "   ", func() { r.list(n) })
	case a == atom.Ul || a == atom.Ol || a == atom.Menu:
		r.list(n)
	case a == atom.Li:
		r.item("- ", n)
	case a == atom.Dd:
		r.item(": ", n)
	case a == atom.Blockquote:
		r.indented("> ", "> ", content)
	case a == atom.Pre || a == atom.Xmp:
		r.fenced(n, verbatim(n))
	case a == atom.Table:
		r.table(n)
	case a == atom.Hr:
		r.line("---")
	default:
		content()
	}
}

// isBareSublist recognises a list that is nested beside its item, not in it.
func isBareSublist(n *html.Node) bool {
	isList := func(n *html.Node) bool { return n != nil && (n.Data == "ul" || n.Data == "ol") }
	return isList(n) && isList(n.Parent)
}

func (r *renderer) list(n *html.Node) {
	if atomOf(n) != atom.Ol {
		r.children(n)
		return
	}
	number, err := strconv.Atoi(attr(n, "start"))
	if err != nil {
		number = 1
	}
	for child := range n.ChildNodes() {
		if child.Type == html.ElementNode && atomOf(child) == atom.Li {
			if value, err := strconv.Atoi(attr(child, "value")); err == nil {
				number = value
			}
			r.lineBreak(1)
			r.item(strconv.Itoa(number)+". ", child)
			number++
		} else {
			r.node(child)
		}
	}
}

func (r *renderer) item(marker string, n *html.Node) {
	was := r.inItem
	r.inItem = true
	r.indented(marker, strings.Repeat(" ", len(marker)), func() { r.children(n) })
	r.inItem = was
}

func (r *renderer) inline(n *html.Node) {
	content := func() { r.children(n) }
	switch atomOf(n) {
	case atom.Br:
		r.lineBreak(min(r.breaks+1, 2))
	case atom.B, atom.Strong:
		r.marked("**", "**", content)
	case atom.I, atom.Em:
		r.marked("*", "*", content)
	case atom.S, atom.Del, atom.Strike:
		r.marked("~~", "~~", content)
	case atom.Sup:
		r.marked("<sup>", "</sup>", content)
	case atom.Sub:
		r.marked("<sub>", "</sub>", content)
	case atom.Rt: // a reading, set above its word
		r.marked("(", ")", content)
	case atom.Code, atom.Kbd, atom.Samp, atom.Tt:
		switch {
		case contains(n, atom.Pre, atom.A, atom.P, atom.Li, atom.Table, atom.H1, atom.H2, atom.H3):
			content()
		case r.joiner == "" && (contains(n, atom.Br) || hasCodeLines(n)):
			r.brokenCode(n)
		default:
			r.code(n)
		}
	case atom.Math:
		r.math(n)
	case atom.A:
		r.link(n)
	case atom.Frame:
		if source := r.absolute(attr(n, "src")); source != "" {
			r.line("[Frame](" + source + ")")
		}
	case atom.Img:
		r.image(n)
	case atom.Input:
		r.input(n)
	case atom.Button, atom.Label:
		r.space = true
		content()
		r.space = true
	default:
		r.formula(n)
	}
}

// input writes what a form's field shows.
func (r *renderer) input(n *html.Node) {
	switch kind := strings.ToLower(attr(n, "type")); kind {
	case "hidden", "password", "file", "image":
	case "checkbox", "radio":
		if hasAttr(n, "checked") {
			r.word("[x]")
			r.space = true
		} else if kind == "checkbox" && r.inItem { // elsewhere, most are the switches of menus
			r.word("[ ]")
			r.space = true
		}
	default:
		if value := attr(n, "value"); value != "" {
			r.text(" " + value + " ")
		}
	}
}

func (r *renderer) link(n *html.Node) {
	target := r.absolute(attr(n, "href"))
	if target == "" {
		if !isPermalink(n) {
			r.children(n)
		}
		return
	}
	r.marked("[", "]("+target+")", func() {
		before := r.out.Len()
		r.children(n)
		if r.out.Len() == before {
			r.text(attr(n, "aria-label"))
		}
	})
}

// isPermalink recognises the sign that many manuals put beside each heading.
func isPermalink(n *html.Node) bool {
	text := n.FirstChild
	return strings.HasPrefix(attr(n, "href"), "#") && text != nil && text == n.LastChild && (text.Data == "#" || text.Data == "§" || text.Data == "¶")
}

// image leaves out a picture with no description, which tells a reader nothing.
func (r *renderer) image(n *html.Node) {
	alt := strings.Join(strings.Fields(attr(n, "alt")), " ")
	if source := r.absolute(attr(n, "src")); source != "" && alt != "" {
		r.word("![" + escapeBrackets(alt) + "](" + source + ")")
	} else {
		r.text(alt)
	}
}

// absolute returns "" for a place in the same page, and for a script or inline data.
func (r *renderer) absolute(ref string) string {
	ref = strings.TrimSpace(ref)
	if ref == "" || ref[0] == '#' {
		return ""
	}
	u, err := r.base.Parse(ref)
	if err != nil || !isWeb(u) && u.Scheme != "mailto" && u.Scheme != "tel" && u.Scheme != "ftp" {
		return ""
	}
	target := u.String()
	for _, c := range []string{" ", "(", ")", "|"} {
		target = strings.ReplaceAll(target, c, url.PathEscape(c))
	}
	return target
}

func (r *renderer) code(n *html.Node) {
	source := verbatim(n)
	text := strings.TrimSpace(strings.ReplaceAll(source, "\n", " "))
	r.space = r.space || strings.HasPrefix(source, " ")
	if text == "" {
		return
	}
	ticks := fence(text, 1)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	r.word(ticks + text + ticks)
	r.space = strings.HasSuffix(source, " ")
}

// brokenCode writes code whose lines end in br, and are indented with &nbsp;.
func (r *renderer) brokenCode(n *html.Node) {
	r.lineBreak(2)
	r.fenced(n, strings.NewReplacer("\n\n", "\n", "\u00a0", " ").Replace(verbatim(n)))
	r.lineBreak(2)
}

func (r *renderer) fenced(n *html.Node, source string) {
	text := strings.TrimRight(strings.TrimLeft(source, "\n"), " \t\n")
	if text == "" {
		return
	}
	ticks := fence(text, 3)
	name := language(n)
	for child := range n.ChildNodes() {
		name = cmp.Or(name, language(child))
	}
	r.line(ticks + cmp.Or(name, language(n.Parent)))
	for line := range strings.SplitSeq(text, "\n") {
		r.line(line)
	}
	r.line(ticks)
}

// fence returns more backticks than any run in text.
func fence(text string, least int) string {
	run := 0
	for i := range len(text) {
		if text[i] == '`' {
			run++
		} else {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

func language(n *html.Node) string {
	if n == nil {
		return ""
	}
	for class := range strings.FieldsSeq(attr(n, "class")) {
		for _, prefix := range []string{"language-", "lang-", "highlight-source-"} {
			if name, ok := strings.CutPrefix(class, prefix); ok && len(name) < 20 && !strings.Contains(name, "`") {
				return name
			}
		}
	}
	return ""
}

// verbatim returns an element's text with its own spacing.
func verbatim(n *html.Node) string {
	var out strings.Builder
	writeVerbatim(&out, n)
	return out.String()
}

func writeVerbatim(out *strings.Builder, n *html.Node) {
	endLine := func() {
		if !strings.HasSuffix(out.String(), "\n") {
			out.WriteByte('\n')
		}
	}
	for child := range n.ChildNodes() {
		switch {
		case child.Type == html.TextNode:
			out.WriteString(child.Data)
		case child.Data == "br":
			out.WriteByte('\n')
		case child.Data == "button" && n.Data == "pre": // it copies or runs the code
		case isBlock(atomOf(child)), n.Data == "pre" && child.Data == "code" && language(child) != "":
			endLine()
			writeVerbatim(out, child)
			endLine()
		case isCodeLine(child):
			start := out.Len()
			writeVerbatim(out, child)
			// Some highlighters write the line's end as well, inside the element or after it.
			next := child.NextSibling
			endFollows := next == nil || next.Data == "br" || next.Type == html.TextNode && strings.HasPrefix(next.Data, "\n")
			if !endFollows && !strings.HasSuffix(out.String()[start:], "\n") {
				out.WriteByte('\n')
			}
		default:
			writeVerbatim(out, child)
		}
	}
}

func contains(n *html.Node, atoms ...atom.Atom) bool {
	wanted := is(atoms...)
	for d := range n.Descendants() {
		if wanted(open{atom: d.DataAtom}) {
			return true
		}
	}
	return false
}
