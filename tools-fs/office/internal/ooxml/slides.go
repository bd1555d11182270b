package ooxml

import (
	"cmp"
	"slices"
	"strings"

	"example.com/toolports.git/tools-fs/office/internal/markdown"
	"example.com/toolports.git/tools-fs/office/internal/parts"
)

// A Presentation is an open pptx file.
type Presentation struct {
	pkg     *parts.Package
	slides  []string          // their parts, in the order in which they are shown
	authors map[string]string // of comments, by id
}

// OpenPresentation reads the list of slides.
func OpenPresentation(pkg *parts.Package, main string) *Presentation {
	p := &Presentation{pkg: pkg, authors: map[string]string{}}
	rels := relationsOf(pkg, main)
	pkg.Read(main, func(root *parts.Node) {
		for slides := range root.Named("sldIdLst") {
			for slide := range slides.Named("sldId") {
				p.slides = append(p.slides, pkg.Kept(rels.target(slide, "id")))
			}
		}
	})
	for _, kind := range []string{"commentAuthors", "authors"} { // the old and the new form
		pkg.Read(rels.part(kind), func(root *parts.Node) {
			for author := range root.Children() {
				p.authors[pkg.Kept(author.Attr("id"))] = pkg.Kept(author.Attr("name"))
			}
		})
	}
	return p
}

// Count is the number of slides.
func (p *Presentation) Count() int { return len(p.slides) }

// Write writes the slides that are wanted. They count from 1.
func (p *Presentation) Write(out *markdown.Writer, wanted func(number int) bool) {
	for i, part := range p.slides {
		if p.pkg.Err() != nil || !wanted(i+1) {
			continue
		}
		s := slideReader{out: out, rels: relationsOf(p.pkg, part)}
		p.pkg.Read(cmp.Or(part, "(a slide)"), func(root *parts.Node) {
			out.Slide(i+1, root.Attr("show") != "" && !root.Is("show"))
			s.slide(root.Child("cSld", "spTree"))
		})
		if notes := s.rels.part("notesSlide"); notes != "" {
			reader := slideReader{out: out, rels: relationsOf(p.pkg, notes), inNotes: true}
			p.pkg.Read(notes, func(root *parts.Node) {
				out.SpeakerNotes(func() { reader.shapes(root.Child("cSld", "spTree"), nil) })
			})
		}
		for _, comments := range s.rels.byKind["comments"] {
			p.pkg.Read(comments, func(root *parts.Node) { p.comments(out, root) })
		}
	}
}

func (p *Presentation) comments(out *markdown.Writer, parent *parts.Node) {
	for n := range parent.Children() {
		text := cmp.Or(n.Child("text").Text(), plainText(n.Child("txBody"), " "))
		if text != "" {
			out.Paragraph("", markdown.Comment(p.pkg.Kept(p.authors[n.Attr("authorId")]), text))
		}
		p.comments(out, n.Child("replyLst"))
	}
}

type slideReader struct {
	out     *markdown.Writer
	rels    relations
	inNotes bool
}

func placeholder(shape *parts.Node) string { return shape.Child("nvSpPr", "nvPr", "ph").Attr("type") }

// slide writes the title, and then the other shapes in their reading order.
func (s slideReader) slide(tree *parts.Node) {
	var title *parts.Node
	for shape := range tree.Named("sp") {
		if kind := placeholder(shape); kind == "title" || kind == "ctrTitle" {
			title = shape
			break
		}
	}
	var lines []string
	for p := range title.Child("txBody").Named("p") {
		lines = append(lines, s.text(p))
	}
	s.out.Heading(1, "", strings.Join(lines, " "))
	s.shapes(tree, title)
}

func (s slideReader) shapes(group, except *parts.Node) {
	for n := range group.Children() {
		switch n.Name {
		case "sp":
			kind := placeholder(n)
			isMargin := kind == "sldNum" || s.inNotes && (kind == "hdr" || kind == "ftr" || kind == "dt")
			if n != except && !isMargin {
				s.shape(n)
			}
		case "grpSp":
			s.shapes(n, nil)
		case "AlternateContent":
			s.shapes(alternative(n), nil)
		case "pic":
			s.out.Paragraph("", s.picture(n))
		case "graphicFrame":
			s.frame(n)
		case "contentPart":
			s.out.Paragraph("", markdown.Named("ink", "", ""))
		}
	}
}

func (s slideReader) shape(n *parts.Node) {
	if fill := n.Child("spPr", "blipFill"); fill != nil {
		s.out.Paragraph("", s.rels.picture(n, ""))
	}
	s.paragraphs(n.Child("txBody"), n.Child("nvSpPr", "cNvPr").Is("hidden"))
}

func (s slideReader) picture(n *parts.Node) string {
	if media := cmp.Or(n.Find("videoFile"), n.Find("audioFile")); media != nil {
		return markdown.Named(strings.TrimSuffix(media.Name, "File"), s.rels.target(media, "link"), description(n.Find("cNvPr")))
	}
	return s.rels.picture(n, "")
}

func (s slideReader) frame(n *parts.Node) {
	data := n.Child("graphic", "graphicData")
	switch {
	case data.Child("tbl") != nil:
		s.table(data.Child("tbl"))
	case data.Child("chart") != nil:
		mention, rows := s.rels.chart(data.Child("chart"))
		s.out.Paragraph("", mention)
		s.out.Table(slices.Values(rows))
	case data.Child("relIds") != nil:
		s.out.Paragraph("", s.rels.diagram(data.Child("relIds")))
	default:
		object := data.Find("oleObj")
		s.out.Paragraph("", markdown.Named("object", s.rels.target(object, "id"), cmp.Or(description(n.Find("cNvPr")), object.Attr("progId"))))
	}
}

func (s slideReader) table(table *parts.Node) {
	s.out.Table(func(yield func([]string) bool) {
		for row := range table.Named("tr") {
			var cells []string
			for cell := range row.Named("tc") {
				text := s.out.Capture(func() { s.paragraphs(cell.Child("txBody"), false) })
				if text == "" && cell.Is("vMerge") && !cell.Is("hMerge") {
					text = markdown.AsAbove
				}
				cells = append(cells, text)
			}
			if !yield(cells) {
				return
			}
		}
	})
}

// paragraphs writes a text body. Nearly every line of a slide has a bullet, so only
// those below the first level are given one.
func (s slideReader) paragraphs(body *parts.Node, hidden bool) {
	var counter markdown.Counter
	for p := range body.Named("p") {
		text := s.text(p)
		if strings.TrimSpace(text) == "" {
			continue
		}
		if hidden {
			text = markdown.Named("hidden", "", text)
		}
		level := levelIndex(p.Child("pPr").Int("lvl", 0))
		counter.RestartBelow(level)
		numbering := p.Child("pPr", "buAutoNum")
		if numbering == nil {
			counter.Restart(level)
			s.out.SlideItem(level, markdown.Bullet, text)
			continue
		}
		counter.Count(level, numbering.Int("startAt", 1))
		s.out.SlideItem(level, autoNumber(numbering.Attr("type"), counter.Value(level, 1)), text)
	}
}

// autoNumber writes a number in a scheme such as "alphaLcParenR".
func autoNumber(scheme string, n int) string {
	system := "1"
	for prefix, first := range map[string]string{"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"} {
		if strings.HasPrefix(scheme, prefix) {
			system = first
		}
	}
	numeral := markdown.Numeral(n, system)
	switch {
	case strings.HasSuffix(scheme, "ParenBoth"):
		return "(" + numeral + ")"
	case strings.HasSuffix(scheme, "ParenR"):
		return numeral + ")"
	}
	return numeral + "."
}

func (s slideReader) text(p *parts.Node) string {
	var text markdown.Inline
	for n := range p.Children() {
		switch n.Name {
		case "r", "fld":
			settings := n.Child("rPr")
			text.Add(n.Child("t").Text(), markdown.Style{
				Link:   s.rels.target(settings.Child("hlinkClick"), "id"),
				Struck: strings.HasSuffix(settings.Attr("strike"), "lStrike"), // single or double
				Raised: settings.Int("baseline", 0) > 0,
			})
		case "br":
			text.Add("\n", markdown.Style{})
		case "m", "AlternateContent":
			text.Add(formula(n.Find("oMath")), markdown.Style{})
		}
	}
	return text.String()
}
