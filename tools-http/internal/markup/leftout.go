package markup

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// An omission is a kind of content that a reader can get from a page, if only with a
// click, and that the Markdown lacks.
type omission int

const (
	nothing omission = iota
	hiddenText
	hiddenFormula
	plainImage
	drawing
	recording
	embedded
	choiceList
	possibleStrike
	omissionKinds
)

var omissionNames = [omissionKinds]struct{ one, many string }{
	hiddenText:     {"part marked as hidden", "parts marked as hidden"},
	hiddenFormula:  {"hidden formula", "hidden formulas"},
	plainImage:     {"image with no description", "images with no description"},
	drawing:        {"drawing", "drawings"},
	recording:      {"video or sound", "videos or sounds"},
	embedded:       {"embedded page", "embedded pages"},
	choiceList:     {"list of choices", "lists of choices"},
	possibleStrike: {"possible strike-through", "possible strike-throughs"},
}

// LeftOut counts the omissions of each kind.
type LeftOut [omissionKinds]int

// String lists them, and is empty if there are none.
func (l *LeftOut) String() string {
	var parts []string
	for kind := nothing + 1; kind < omissionKinds; kind++ {
		if l[kind] == 1 {
			parts = append(parts, "1 "+omissionNames[kind].one)
		} else if l[kind] > 1 {
			parts = append(parts, fmt.Sprintf("%d %s", l[kind], omissionNames[kind].many))
		}
	}
	return strings.Join(parts, ", ")
}

// omissionOf returns what is lost with an element that is not marked as hidden.
func omissionOf(n *html.Node) omission {
	switch n.DataAtom {
	case atom.Img:
		// An empty description is how a page says that an image is only ornament.
		if !hasAttr(n, "alt") {
			return plainImage
		}
	case atom.Canvas:
		return drawing
	case atom.Video, atom.Audio:
		return recording
	case atom.Iframe, atom.Embed:
		return embedded
	case atom.Select:
		return choiceList
	}
	return nothing
}

// A gap is a hidden element, which counts as left out once it proves to hold words.
// Most hold only an icon.
type gap struct {
	kind    omission
	counted bool
}

func (b *builder) countGap(g *gap, text string) {
	if g != nil && !g.counted && strings.ContainsFunc(text, isAlphanumeric) {
		g.counted = true
		b.LeftOut[g.kind]++
	}
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// Prose counts the letters and digits below n that are in no link.
func Prose(n *html.Node) int {
	if n == nil || n.Type == html.ElementNode && n.Data == "a" && hasAttr(n, "href") {
		return 0
	}
	count := 0
	if n.Type == html.TextNode {
		for _, r := range n.Data {
			if isAlphanumeric(r) {
				count++
			}
		}
	}
	for child := range n.ChildNodes() {
		count += Prose(child)
	}
	return count
}
