package page

import (
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/toolports.git/core"
)

// maxLineBytes is where a long line is broken, so that paging and searching stay useful.
const maxLineBytes = 1000

// A Page is what a tab showed at one moment.
type Page struct {
	URL, Title string
	Controls   []*Control
	// LazyFrames have parts that are laid out only in view, and so may be missing.
	LazyFrames []string

	root    *Node
	nodes   map[int]*Node
	lines   [][]part
	phrases []phrase
}

// A phrase is the words of one text node, or the name of a link.
type phrase struct {
	words string
	node  *Node
}

// Lines returns the page's text.
func (p *Page) Lines() (lines []string) {
	for _, parts := range p.lines {
		var line, text strings.Builder
		flush := func() {
			line.WriteString(defuse(text.String()))
			text.Reset()
		}
		for _, one := range parts {
			text.WriteString(one.text)
			if one.control == nil {
				continue
			}
			flush()
			if line.Len() > maxLineBytes-maxNameBytes { // so that no break falls inside the control
				lines = append(lines, wrap(line.String())...)
				line.Reset()
			}
			one.control.line = len(lines)
			line.WriteString(one.control.shown(maxValueBytes, maxOptions))
		}
		flush()
		lines = append(lines, wrap(line.String())...)
	}
	return lines
}

// LineOf returns a control's index in what [Page.Lines] last returned. For plain text,
// it is that of the first line to have its words.
func (p *Page) LineOf(c *Control) int {
	if c.Ref != 0 {
		return c.line
	}
	words := strings.TrimSuffix(c.Name, "…")
	return max(slices.IndexFunc(p.Lines(), func(line string) bool { return strings.Contains(line, words) }), 0)
}

// wrap breaks a text into lines, at spaces where it can.
func wrap(text string) (lines []string) {
	text = strings.TrimRight(text, " ")
	for len(text) > maxLineBytes+maxNameBytes {
		end := strings.LastIndexByte(text[:maxLineBytes], ' ')
		if end < maxLineBytes/2 {
			end = maxLineBytes
			for !utf8.RuneStart(text[end]) && end > maxLineBytes-utf8.UTFMax {
				end--
			}
		}
		lines = append(lines, text[:end])
		text = strings.TrimLeft(text[end:], " ")
	}
	if text == "" {
		return lines
	}
	return append(lines, text)
}

// Node returns the node with the browser's id, or nil.
func (p *Page) Node(id int) *Node { return p.nodes[id] }

// Describe says what a node is, for a message.
func (p *Page) Describe(n *Node) string {
	if n == nil {
		return "something else"
	}
	for _, c := range slices.Backward(p.Controls) {
		if n.Within(c.Surface) {
			return c.String()
		}
	}
	return strings.TrimSpace("<" + core.Clip(n.Tag, 40) + "> " + defuse(core.Clip(content(n), 80)))
}

// Named returns what a name such as "Save" or "button Save" means. Whole names win over
// parts of names, and controls over plain text, which comes as a control with no ref.
func (p *Page) Named(name string) []*Control {
	name = strings.ToLower(squeeze(name))
	for _, matches := range []func(text, name string) bool{equal, strings.Contains} {
		var found []*Control
		for _, c := range p.Controls {
			own := strings.ToLower(c.Name)
			rest, hasRole := strings.CutPrefix(name, c.Role+" ")
			if matches(own, name) || hasRole && matches(own, strings.Trim(rest, `"`)) {
				found = append(found, c)
			}
		}
		if len(found) == 0 {
			found = p.texts(func(words string) bool { return matches(strings.ToLower(words), name) })
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

func equal(a, b string) bool { return a == b }

func (p *Page) texts(matches func(string) bool) (found []*Control) {
	for _, one := range p.phrases {
		if !matches(one.words) {
			continue
		}
		element := one.node.closest(func(n *Node) bool { return n.drawn && n.text == "" })
		if element != nil {
			found = append(found, &Control{Role: "text", Name: core.Clip(one.words, 80), Node: element, Surface: element})
		}
	}
	return found
}

// Has reports whether the page shows a text, in any letter case.
func (p *Page) Has(text string) bool {
	all := strings.Join(p.Lines(), " ")
	return strings.Contains(strings.ToLower(squeeze(all)), strings.ToLower(squeeze(text)))
}
