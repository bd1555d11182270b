package ooxml

import (
	"cmp"
	"strconv"
	"strings"

	"example.com/toolports.git/tools-fs/office/internal/markdown"
	"example.com/toolports.git/tools-fs/office/internal/parts"
)

// maxInheritance ends a chain of styles, which may be a loop.
const maxInheritance = 32

// properties are the settings of a style, a paragraph or a run. An empty one is inherited.
type properties struct {
	basedOn string

	outline       string // the level of a heading from 0, where 9 is body text
	list, level   string
	bold, italic  string
	struck        string
	hidden, place string // place is "superscript", "subscript" or "baseline"
}

func paragraphProperties(pPr *parts.Node) properties {
	return properties{
		basedOn: pPr.Child("pStyle").Attr("val"),
		outline: pPr.Child("outlineLvl").Attr("val"),
		list:    pPr.Child("numPr", "numId").Attr("val"),
		level:   pPr.Child("numPr", "ilvl").Attr("val"),
	}
}

func runProperties(rPr *parts.Node) properties {
	return properties{
		basedOn: rPr.Child("rStyle").Attr("val"),
		bold:    toggle(rPr.Child("b")),
		italic:  toggle(rPr.Child("i")),
		struck:  max(toggle(rPr.Child("strike")), toggle(rPr.Child("dstrike"))),
		hidden:  toggle(rPr.Child("vanish")),
		place:   rPr.Child("vertAlign").Attr("val"),
	}
}

const on, off = "on", "off"

// toggle reads an element such as <w:b/>, which is on unless its value says otherwise.
func toggle(n *parts.Node) string {
	switch {
	case n == nil:
		return ""
	case n.Attr("val") == "" || n.Is("val"):
		return on
	}
	return off
}

// over fills in what p leaves open from base.
func (p properties) over(base properties) properties {
	return properties{
		basedOn: base.basedOn,
		outline: cmp.Or(p.outline, base.outline),
		list:    cmp.Or(p.list, base.list),
		level:   cmp.Or(p.level, base.level),
		bold:    cmp.Or(p.bold, base.bold),
		italic:  cmp.Or(p.italic, base.italic),
		struck:  cmp.Or(p.struck, base.struck),
		hidden:  cmp.Or(p.hidden, base.hidden),
		place:   cmp.Or(p.place, base.place),
	}
}

func (p properties) apply(style markdown.Style) markdown.Style {
	style.Bold, style.Italic = p.bold == on, p.italic == on
	style.Struck = style.Struck || p.struck == on
	style.Hidden = style.Hidden || p.hidden == on
	style.Raised = p.place == "superscript"
	return style
}

// wordStyles holds a document's styles by their ids.
type wordStyles map[string]properties

func readWordStyles(pkg *parts.Package, part string) wordStyles {
	const styleBytes = 300
	styles := wordStyles{}
	pkg.Read(part, func(root *parts.Node) {
		for style := range root.Named("style") {
			p := paragraphProperties(style.Child("pPr")).over(runProperties(style.Child("rPr")))
			p.basedOn = style.Child("basedOn").Attr("val")
			p.outline = cmp.Or(p.outline, outlineOfName(style.Child("name").Attr("val")))
			pkg.Keep(styleBytes + len(p.basedOn) + len(p.outline) + len(p.list) + len(p.level) + len(p.place))
			styles[pkg.Kept(style.Attr("styleId"))] = p
		}
	})
	return styles
}

// outlineOfName knows the built-in headings. Their ids are translated, but their names are not.
func outlineOfName(name string) string {
	name = strings.ToLower(strings.ReplaceAll(name, " ", ""))
	if name == "title" {
		return "0"
	}
	number, isHeading := strings.CutPrefix(name, "heading")
	level, err := strconv.Atoi(number)
	if !isHeading || err != nil {
		return ""
	}
	return strconv.Itoa(level - 1)
}

// resolve fills in p from its style, and from the styles that that is based on.
func (styles wordStyles) resolve(p properties) properties {
	for range maxInheritance {
		if p.basedOn == "" {
			break
		}
		base, ok := styles[p.basedOn]
		if !ok { // some writers use a built-in style without defining it
			base.outline = outlineOfName(p.basedOn)
		}
		p = p.over(base)
	}
	return p
}
