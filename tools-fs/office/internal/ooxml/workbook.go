package ooxml

import (
	"cmp"
	"errors"
	"iter"
	"strconv"
	"strings"

	"example.com/toolports.git/tools-fs/office/internal/grid"
	"example.com/toolports.git/tools-fs/office/internal/parts"
)

// A workbook is what the sheets of an xlsx file share.
type workbook struct {
	pkg      *parts.Package
	rels     relations
	from1904 bool
	// stale says that the writer asked for every formula to be worked out on opening.
	stale   bool
	formats []grid.Format // by style
	struck  map[int]bool  // the styles whose font is struck out

	strings     []string    // the shared ones, as far as a cell has needed them
	moreStrings *parts.Node // the rest of their part
	// strikes has, by index, the shared strings whose runs have fonts of their own.
	strikes map[int]strike
}

// Sheets returns the sheets of a workbook, in the order of their tabs.
func Sheets(pkg *parts.Package, main string) []grid.Sheet {
	b := &workbook{pkg: pkg, rels: relationsOf(pkg, main), struck: map[int]bool{}, strikes: map[int]strike{}}
	var sheets []grid.Sheet
	pkg.Read(main, func(root *parts.Node) {
		for n := range root.Children() {
			switch n.Name {
			case "workbookPr":
				b.from1904 = n.Is("date1904")
			case "calcPr":
				b.stale = n.Is("fullCalcOnLoad")
			case "sheets":
				for sheet := range n.Named("sheet") {
					sheets = append(sheets, b.sheet(sheet))
				}
			}
		}
	})
	b.readFormats()
	b.moreStrings, _ = pkg.Start(b.rels.part("sharedStrings")) // it stays open until the call ends
	return sheets
}

func (b *workbook) sheet(n *parts.Node) grid.Sheet {
	const sheetBytes = 200
	b.pkg.Keep(sheetBytes)
	s := &worksheet{workbook: b, part: cmp.Or(b.rels.target(n, "id"), "(a sheet)")}
	return grid.Sheet{
		Name:   b.pkg.Kept(unescape(n.Attr("name"))),
		Hidden: n.Attr("state") == "hidden" || n.Attr("state") == "veryHidden",
		Rows: func(first int, remark func(string)) iter.Seq[grid.Row] {
			return func(yield func(grid.Row) bool) { s.rows(first, remark, yield) }
		},
	}
}

func (b *workbook) readFormats() {
	const formatBytes = 128
	defined := map[int]grid.Format{}
	var struckFonts []bool
	b.pkg.Read(b.rels.part("styles"), func(root *parts.Node) {
		for section := range root.Children() {
			switch section.Name {
			case "numFmts":
				for n := range section.Named("numFmt") {
					b.pkg.Keep(formatBytes)
					defined[n.Int("numFmtId", 0)] = grid.ParseFormat(b.pkg.Kept(n.Attr("formatCode")))
				}
			case "fonts":
				for n := range section.Named("font") {
					b.pkg.Keep(formatBytes)
					struckFonts = append(struckFonts, isStruck(n))
				}
			case "cellXfs":
				for n := range section.Named("xf") {
					id := n.Int("numFmtId", 0)
					format, ok := defined[id]
					if !ok {
						format = grid.BuiltinFormat(id)
					}
					b.pkg.Keep(formatBytes)
					if font := n.Int("fontId", 0); font >= 0 && font < len(struckFonts) && struckFonts[font] {
						b.struck[len(b.formats)] = true
					}
					b.formats = append(b.formats, format)
				}
			}
		}
	})
}

func (b *workbook) format(style int) grid.Format {
	if style < 0 || style >= len(b.formats) {
		return grid.Format{}
	}
	return b.formats[style]
}

// sharedString reads no further in the table than it must. Writers fill it in the
// order of use, so the first page of a huge workbook needs only its start.
func (b *workbook) sharedString(stored string) string {
	index, err := strconv.Atoi(stored)
	for err == nil && index >= len(b.strings) {
		item := b.moreStrings.Next()
		if item == nil {
			break
		}
		if item.Name == "si" {
			b.noteStrike(len(b.strings), item)
			b.strings = append(b.strings, b.pkg.Kept(richText(item)))
		}
	}
	if err != nil || index < 0 || index >= len(b.strings) {
		b.pkg.Fail(errors.New("a cell names a shared string that is not there"))
		return ""
	}
	return b.strings[index]
}

// richText joins the runs of a string, without the phonetic guide of Japanese text.
func richText(n *parts.Node) string {
	var text strings.Builder
	text.WriteString(n.Child("t").Text())
	for run := range n.Named("r") {
		text.WriteString(run.Child("t").Text())
	}
	return unescape(text.String())
}

// unescape decodes the form _x000D_, which stands for characters that XML cannot hold.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "_x")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		code, err := strconv.ParseUint(after[:min(4, len(after))], 16, 16)
		if err != nil || len(after) < 5 || after[4] != '_' {
			out.WriteString("_x")
			text = after
			continue
		}
		out.WriteRune(rune(code))
		text = after[5:]
	}
}
