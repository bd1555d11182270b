package odf

import (
	"strings"

	"example.com/toolports.git/tools-fs/office/internal/markdown"
	"example.com/toolports.git/tools-fs/office/internal/parts"
)

// A Presentation is an open odp file.
type Presentation struct {
	pkg    *parts.Package
	slides int
}

// OpenPresentation counts the slides.
func OpenPresentation(pkg *parts.Package) *Presentation {
	p := &Presentation{pkg: pkg}
	newReader(pkg, nil).readContent(func(body *parts.Node) {
		for page := range body.Named("page") {
			p.slides++
			page.Skip()
		}
	})
	return p
}

// Count is the number of slides.
func (p *Presentation) Count() int { return p.slides }

// Write writes the slides that are wanted. They count from 1.
func (p *Presentation) Write(out *markdown.Writer, wanted func(number int) bool) {
	r := newReader(p.pkg, out)
	r.onSlide = true
	r.readStyles()
	r.readContent(func(body *parts.Node) {
		number := 0
		for page := range body.Named("page") {
			number++
			if wanted(number) {
				r.slide(page.Load(), number)
			} else {
				page.Skip()
			}
		}
	})
}

// slide writes the title, the other shapes in their reading order, and the notes.
func (r *reader) slide(page *parts.Node, number int) {
	r.out.Slide(number, r.styles.resolve("drawing-page", page.Attr("style-name")).display == "hidden")
	var title *parts.Node
	for frame := range page.Named("frame") {
		if frame.Attr("class") == "title" {
			title = frame
			break
		}
	}
	r.out.Heading(1, "", strings.ReplaceAll(r.capture(title.Child("text-box")), "<br>", " "))
	r.shapes(page, title)
	r.out.SpeakerNotes(func() { r.shapes(page.Child("notes"), nil) })
	for comment := range page.Named("annotation") {
		r.out.Paragraph("", r.comment(comment))
	}
}

func (r *reader) shapes(group, except *parts.Node) {
	for n := range group.Children() {
		switch {
		case n == except, n.Attr("class") == "page-number":
		case n.Name == "g", n.Name == "a":
			r.shapes(n, nil)
		case n.Child("text-box") != nil:
			r.blocks(n.Child("text-box"))
		case n.Name == "frame" && n.Child("table") == nil:
			r.out.Paragraph("", r.embedded(n))
			r.writeCharts()
		case isDrawing(n.Name):
			r.blocks(n)
		}
	}
}
