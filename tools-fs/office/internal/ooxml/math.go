package ooxml

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/office/internal/parts"
)

// formula writes Office Math in TeX's notation, with symbols as they are.
func formula(n *parts.Node) string { return "$" + mathInside(n) + "$" }

func mathInside(n *parts.Node) string {
	var out strings.Builder
	for child := range n.Children() {
		out.WriteString(mathElement(child))
	}
	return out.String()
}

func mathElement(n *parts.Node) string {
	part := func(name string) string { return mathInside(n.Child(name)) }
	switch n.Name {
	case "t":
		return n.Text()
	case "del":
		return ""
	case "f":
		if mathSetting(n, "type", "") == "noBar" {
			return "{" + part("num") + ` \atop ` + part("den") + "}"
		}
		return `\frac{` + part("num") + "}{" + part("den") + "}"
	case "sSub", "sSup", "sSubSup":
		return grouped(part("e")) + script("_", part("sub")) + script("^", part("sup"))
	case "sPre":
		return "{}" + script("_", part("sub")) + script("^", part("sup")) + part("e")
	case "limLow":
		return part("e") + script("_", part("lim"))
	case "limUpp":
		return part("e") + script("^", part("lim"))
	case "rad":
		if degree := part("deg"); degree != "" {
			return `\sqrt[` + degree + "]{" + part("e") + "}"
		}
		return `\sqrt{` + part("e") + "}"
	case "nary":
		return mathSetting(n, "chr", "∫") + script("_", part("sub")) + script("^", part("sup")) + " " + part("e")
	case "func":
		return part("fName") + " " + part("e")
	case "d":
		return mathSetting(n, "begChr", "(") + mathList(n, "e", mathSetting(n, "sepChr", "|")) + mathSetting(n, "endChr", ")")
	case "acc":
		return grouped(part("e")) + mathSetting(n, "chr", "\u0302")
	case "bar":
		return `\overline{` + part("e") + "}"
	case "eqArr":
		return mathList(n, "e", ` \\ `)
	case "m":
		return `\matrix{` + mathList(n, "mr", ` \\ `) + "}"
	case "mr":
		return mathList(n, "e", " & ")
	}
	return mathInside(n)
}

// mathSetting returns a property of an element, such as the bracket of a group.
func mathSetting(n *parts.Node, name, standard string) string {
	setting := n.Child(n.Name+"Pr", name)
	if setting == nil {
		return standard
	}
	return core.Clip(setting.Attr("val"), 8)
}

func mathList(n *parts.Node, name, separator string) string {
	var items []string
	for item := range n.Named(name) {
		items = append(items, mathElement(item))
	}
	return strings.Join(items, cmp.Or(separator, " "))
}

func grouped(text string) string {
	if utf8.RuneCountInString(text) == 1 {
		return text
	}
	return "{" + text + "}"
}

func script(sign, text string) string {
	if text == "" {
		return ""
	}
	return sign + grouped(text)
}
