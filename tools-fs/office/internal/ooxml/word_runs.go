package ooxml

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/office/internal/markdown"
	"example.com/toolports.git/tools-fs/office/internal/parts"
)

// A field is an instruction, such as a link or a page number, and then its result.
type field struct {
	instruction string
	inResult    bool
}

// maxOpenFields is above the 20 levels to which Word nests fields.
const maxOpenFields = 32

// inlines adds what is inside a paragraph, or inside one of its parts.
func (w *wordReader) inlines(parent *parts.Node, text *markdown.Inline, style markdown.Style) {
	for n := range parent.Children() {
		if !w.pkg.Keep(len(style.Link)) { // each piece of a link may repeat its address
			return
		}
		inner := changed(style, n.Name)
		switch n.Name {
		case "pPr", "sdtPr", "sdtEndPr":
		case "r":
			settings := w.styles.resolve(runProperties(n.Child("rPr")))
			w.run(n, text, settings.apply(style))
		case "oMath":
			text.AddMark(formula(n), style)
		case "AlternateContent":
			w.inlines(alternative(n), text, style)
		case "hyperlink":
			inner.Link = w.rels.target(n, "id")
			if anchor := n.Attr("anchor"); inner.Link != "" && anchor != "" {
				inner.Link += "#" + core.Clip(anchor, 200)
			}
			w.inlines(n, text, inner)
		case "fldSimple":
			inner.Link = cmp.Or(fieldLink(n.Attr("instr")), style.Link)
			w.inlines(n, text, inner)
		default:
			w.inlines(n, text, inner)
		}
	}
}

func (w *wordReader) run(r *parts.Node, text *markdown.Inline, style markdown.Style) {
	for n := range r.Children() {
		if !w.pkg.Keep(len(style.Link)) {
			return
		}
		switch n.Name {
		case "t", "delText":
			w.addText(text, n.Text(), style)
		case "tab", "ptab":
			w.addText(text, "\t", style)
		case "br", "cr":
			w.addText(text, "\n", style)
		case "noBreakHyphen":
			w.addText(text, "-", style)
		case "sym":
			w.addText(text, symbol(n.Attr("font"), n.Attr("char")), style)
		case "fldChar":
			text.AddMark(formValue(n.Child("ffData")), style)
			w.fieldStep(n.Attr("fldCharType"))
		case "instrText":
			if last := len(w.fields) - 1; last >= 0 {
				w.fields[last].instruction = core.Clip(w.fields[last].instruction+n.Text(), maxTargetBytes)
			}
		case "footnoteReference", "endnoteReference", "commentReference":
			text.Add(w.cite(strings.TrimSuffix(n.Name, "Reference"), n.Attr("id")), markdown.Style{Change: style.Change})
		case "ruby":
			w.inlines(n.Child("rubyBase"), text, style)
			text.Add("(", style)
			w.inlines(n.Child("rt"), text, style)
			text.Add(")", style)
		case "drawing", "pict", "object":
			mentions := w.drawing(n, description(n.Find("docPr")))
			if len(mentions) == 0 && n.Name == "drawing" {
				mentions = append(mentions, markdown.Named("shape", "", description(n.Find("docPr"))))
			}
			text.AddMark(strings.Join(mentions, " "), style)
		case "AlternateContent":
			w.run(alternative(n), text, style)
		}
	}
}

// addText leaves out the text of a field's instruction, and links that of its result.
func (w *wordReader) addText(text *markdown.Inline, more string, style markdown.Style) {
	for _, f := range w.fields {
		if !f.inResult && len(w.fields) > 1 {
			return // the result of an inner field, which is part of this one's instruction
		}
		if link := fieldLink(f.instruction); link != "" {
			style.Link = w.pkg.Kept(link)
		}
	}
	text.Add(more, style)
}

func (w *wordReader) fieldStep(step string) {
	last := len(w.fields) - 1
	switch {
	case step == "begin" && len(w.fields) < maxOpenFields:
		w.fields = append(w.fields, field{})
	case step == "separate" && last >= 0:
		w.fields[last].inResult = true
	case step == "end" && last >= 0:
		w.fields = w.fields[:last]
	}
}

// fieldLink returns the address in a field such as HYPERLINK "address", or "".
func fieldLink(instruction string) string {
	rest, isLink := strings.CutPrefix(strings.TrimSpace(instruction), "HYPERLINK ")
	rest = strings.TrimSpace(rest)
	if !isLink || strings.HasPrefix(rest, `\`) { // a switch first means a place in this document
		return ""
	}
	end := " "
	if strings.HasPrefix(rest, `"`) {
		rest, end = rest[1:], `"`
	}
	address, _, _ := strings.Cut(rest, end)
	return core.Clip(address, maxTargetBytes)
}

// formValue is the state of a form's check box or list, which is not stored as text.
func formValue(data *parts.Node) string {
	if box := data.Child("checkBox"); box != nil {
		if cmp.Or(toggle(box.Child("checked")), toggle(box.Child("default"))) == on {
			return "☒"
		}
		return "☐"
	}
	choices := data.Child("ddList")
	chosen := choices.Child("result").Int("val", 0)
	for entry := range choices.Named("listEntry") {
		if chosen == 0 {
			return entry.Attr("val")
		}
		chosen--
	}
	return ""
}

// symbol translates a character that was picked from a symbol font, or else names it.
func symbol(font, code string) string {
	number, err := strconv.ParseUint(code, 16, 16)
	if err != nil {
		return ""
	}
	var codes, characters string
	switch font {
	case "Symbol":
		codes = "abcdefghiklmnopqrstuwxyzDFGLPQSWXY\xa3\xa5\xac\xae\xb0\xb1\xb3\xb4\xb7\xb8\xb9\xbb-"
		characters = "αβχδεφγηικλμνοπθρστυωξψζΔΦΓΛΠΘΣΩΞΨ≤∞←→°±≥×•÷≠≈−"
	case "Wingdings":
		codes, characters = "\x6f\xa8\xfb\xfc\xfd\xfe\xe0", "☐☐✗✓☒☑→"
	default:
		if number < 0xe000 && number >= 0x100 && utf8.ValidRune(rune(number)) {
			return string(rune(number))
		}
	}
	if place := strings.IndexByte(codes, byte(number)); place >= 0 {
		return string([]rune(characters)[place])
	}
	return markdown.Named("symbol", core.Clip(font, 40), code)
}

// drawing returns the text boxes in a drawing, and names the rest of it.
func (w *wordReader) drawing(parent *parts.Node, about string) (mentions []string) {
	for n := range parent.Children() {
		switch n.Name {
		case "txbxContent":
			if text := w.capture(n, markdown.Style{}); text != "" {
				mentions = append(mentions, markdown.Named("text box", "", text))
			}
		case "pic":
			mentions = append(mentions, w.rels.picture(n, w.pkg.Kept(about)))
		case "imagedata":
			mentions = append(mentions, markdown.Named("picture", w.rels.target(n, "id"), cmp.Or(parent.Attr("alt"), n.Attr("title"))))
		case "textpath": // WordArt, as in a watermark
			if text := n.Attr("string"); text != "" {
				mentions = append(mentions, markdown.Named("text box", "", text))
			}
		case "OLEObject", "objectEmbed":
			mentions = append(mentions, markdown.Named("object", w.rels.target(n, "id"), cmp.Or(n.Attr("ProgID"), n.Attr("progId"))))
		case "chart":
			mention, rows := w.rels.chart(n)
			mentions = append(mentions, mention)
			w.afterwards = append(w.afterwards, rows)
		case "relIds":
			mentions = append(mentions, w.rels.diagram(n))
		case "AlternateContent":
			mentions = append(mentions, w.drawing(alternative(n), about)...)
		default:
			mentions = append(mentions, w.drawing(n, about)...)
		}
	}
	return mentions
}
