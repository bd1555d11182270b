package ooxml

import (
	"strconv"
	"strings"

	"example.com/toolports.git/tools-fs/office/internal/parts"
)

// A strike is what is struck out of a string with runs. That depends on the cell's font,
// which a run follows unless it has its own.
type strike struct{ inPlainCell, inStruckCell string }

func isStruck(font *parts.Node) bool {
	mark := font.Child("strike")
	return mark != nil && (mark.Attr("val") == "" || mark.Is("val"))
}

// strikeOf reports false for a string in which no run has a font.
func strikeOf(item *parts.Node) (found strike, hasFonts bool) {
	var inPlainCell, inStruckCell strings.Builder
	for run := range item.Load().Named("r") {
		font, text := run.Child("rPr"), run.Child("t").Text()
		hasFonts = hasFonts || font != nil
		if isStruck(font) {
			inPlainCell.WriteString(text)
		}
		if isStruck(font) || font == nil {
			inStruckCell.WriteString(text)
		}
	}
	return strike{unescape(inPlainCell.String()), unescape(inStruckCell.String())}, hasFonts
}

// noteStrike keeps the strike of a shared string, if any cell could need it.
func (b *workbook) noteStrike(index int, item *parts.Node) {
	const entryBytes = 100
	found, hasFonts := strikeOf(item)
	if hasFonts && (found.inPlainCell != "" || len(b.struck) > 0) {
		b.pkg.Keep(entryBytes)
		b.strikes[index] = strike{b.pkg.Kept(found.inPlainCell), b.pkg.Kept(found.inStruckCell)}
	}
}

// struckPart returns what is struck out of the text that a cell shows.
func (b *workbook) struckPart(c *parts.Node, text string) string {
	var found strike
	hasFonts := false
	switch c.Attr("t") {
	case "inlineStr":
		found, hasFonts = strikeOf(c.Child("is"))
	case "s":
		index, _ := strconv.Atoi(strings.TrimSpace(c.Child("v").Text())) // reading the text has checked it
		found, hasFonts = b.strikes[index]
	}
	if !hasFonts {
		found = strike{inStruckCell: text}
	}
	if len(b.struck) > 0 && b.struck[c.Int("s", 0)] {
		return found.inStruckCell
	}
	return found.inPlainCell
}
