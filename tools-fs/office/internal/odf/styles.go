package odf

import (
	"cmp"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/office/internal/markdown"
	"example.com/toolports.git/tools-fs/office/internal/parts"
)

// maxInheritance ends a chain of styles, which may be a loop.
const maxInheritance = 32

// A style has its settings as they are written. An empty one is inherited.
type style struct {
	parent string

	weight, slant, strike, position string
	// display is "none" for a hidden text, "false" for a sheet and "hidden" for a slide.
	display string
	outline string // the level of a heading
}

type styleID struct{ family, name string }

type listLevel struct {
	numbered       bool
	system         string // "1", "a", "i" and so on; empty for no number
	prefix, suffix string
	start          int
	shownLevels    int
}

type listStyle [markdown.Levels]listLevel

// styles holds the styles of a document by their names.
type styles struct {
	pkg     *parts.Package
	named   map[styleID]style
	lists   map[string]*listStyle
	outline *listStyle // numbers the headings
}

func newStyles(pkg *parts.Package) *styles {
	return &styles{pkg: pkg, named: map[styleID]style{}, lists: map[string]*listStyle{}, outline: &listStyle{}}
}

// read takes in a section of styles.
func (s *styles) read(section *parts.Node) {
	const styleBytes, listBytes = 400, 2 << 10
	for n := range section.Children() {
		switch n.Name {
		case "style":
			s.pkg.Keep(styleBytes)
			s.named[styleID{s.pkg.Kept(n.Attr("family")), s.pkg.Kept(n.Attr("name"))}] = s.readStyle(n)
		case "list-style":
			s.pkg.Keep(listBytes)
			s.lists[s.pkg.Kept(n.Attr("name"))] = readListStyle(n)
		case "outline-style":
			s.outline = readListStyle(n)
		}
	}
}

// short copies the start of a setting, so that a long one is not kept.
func short(setting string) string { return strings.Clone(core.Clip(setting, 40)) }

func (s *styles) readStyle(n *parts.Node) style {
	text := n.Child("text-properties")
	read := style{
		parent:   s.pkg.Kept(n.Attr("parent-style-name")),
		weight:   short(text.Attr("font-weight")),
		slant:    short(text.Attr("font-style")),
		strike:   short(text.Attr("text-line-through-style")),
		position: short(text.Attr("text-position")),
		display:  short(cmp.Or(text.Attr("display"), n.Child("table-properties").Attr("display"), n.Child("drawing-page-properties").Attr("visibility"))),
	}
	if n.Attr("name") == "Title" {
		read.outline = "1"
	}
	return read
}

func readListStyle(n *parts.Node) *listStyle {
	var levels listStyle
	for level := range n.Children() {
		levels[levelIndex(level.Int("level", 1)-1)] = listLevel{
			numbered:    level.Name == "list-level-style-number" || level.Name == "outline-level-style",
			system:      short(level.Attr("num-format")),
			prefix:      short(level.Attr("num-prefix")),
			suffix:      short(level.Attr("num-suffix")),
			start:       level.Int("start-value", 1),
			shownLevels: level.Int("display-levels", 1),
		}
	}
	return &levels
}

func levelIndex(level int) int { return min(max(level, 0), markdown.Levels-1) }

// resolve returns a style with what it inherits.
func (s *styles) resolve(family, name string) style {
	var all style
	for range maxInheritance {
		own, ok := s.named[styleID{family, name}]
		if !ok {
			break
		}
		all = style{
			weight:   cmp.Or(all.weight, own.weight),
			slant:    cmp.Or(all.slant, own.slant),
			strike:   cmp.Or(all.strike, own.strike),
			position: cmp.Or(all.position, own.position),
			display:  cmp.Or(all.display, own.display),
			outline:  cmp.Or(all.outline, own.outline),
		}
		name = own.parent
	}
	return all
}

// over returns the look of a text in this style, inside one that looks like outer.
func (s style) over(outer markdown.Style) markdown.Style {
	if s.weight != "" {
		outer.Bold = s.weight == "bold" || s.weight >= "600" && s.weight <= "900"
	}
	if s.slant != "" {
		outer.Italic = s.slant != "normal"
	}
	if s.strike != "" {
		outer.Struck = s.strike != "none"
	}
	if s.position != "" { // "super", "sub", or a height such as "33%" or "-33%"
		outer.Raised = strings.HasPrefix(s.position, "super") || s.position[0] >= '1' && s.position[0] <= '9'
	}
	if s.display != "" {
		outer.Hidden = s.display == "none"
	}
	return outer
}

// label counts an item, and returns its number or bullet. Its start is negative,
// unless the item states its own number.
func (levels *listStyle) label(counter *markdown.Counter, index, start int) string {
	if levels == nil || !levels[index].numbered {
		counter.RestartBelow(index)
		return markdown.Bullet
	}
	own := levels[index]
	if start >= 0 {
		counter.Restart(index)
	} else {
		start = own.start
	}
	counter.Count(index, start)
	counter.RestartBelow(index)
	if own.system == "" {
		return ""
	}
	var numerals []string
	for i := max(index+1-max(own.shownLevels, 1), 0); i <= index; i++ {
		numerals = append(numerals, markdown.Numeral(counter.Value(i, levels[i].start), levels[i].system))
	}
	return strings.TrimSpace(own.prefix + strings.Join(numerals, ".") + own.suffix)
}
