package markup

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxAttrBytes is the longest attribute worth keeping.
const maxAttrBytes = 8 << 10

// A look is what an element's own attributes say about whether it can be seen.
// Style sheets are not applied here.
type look struct {
	hidden bool
	// unspoken is aria-hidden. It may be on the screen, and is often said again nearby.
	unspoken bool
	// A font size of zero hides text only until a descendant sets another.
	mute, sized bool
	shape       shape
}

// readAttributes returns those that matter for conversion and extraction.
func readAttributes(z *html.Tokenizer, more bool) (kept []html.Attribute, l look) {
	var marked, streamed bool
	keep := func(key, value []byte) {
		if len(value) <= maxAttrBytes {
			kept = append(kept, html.Attribute{Key: atom.String(key), Val: visible(string(value))})
		}
	}
	for more {
		var key, value []byte
		key, value, more = z.TagAttr()
		switch string(key) {
		case "hidden":
			marked = !bytes.EqualFold(value, []byte("until-found"))
		case "aria-hidden":
			l.unspoken = l.unspoken || bytes.EqualFold(value, []byte("true"))
		case "style":
			l.readStyle(strings.ToLower(string(value)))
		case "class":
			l.shape.readClass(string(value))
			keep(key, value)
		case "id":
			// React streams late content in hidden containers, and then moves it into place.
			streamed = bytes.HasPrefix(value, []byte("S:"))
			keep(key, value)
		case "href", "src", "alt", "alttext", "role", "colspan", "rowspan", "start", "value", "type", "checked", "open", "http-equiv", "content", "aria-label",
			"aria-controls", "aria-labelledby", "encoding", "close", "data-line":
			keep(key, value)
		}
	}
	l.hidden = l.hidden || marked && !streamed
	return kept, l
}

func (l *look) readStyle(style string) {
	var flat, clipped, transparent, painted bool
	for declaration := range strings.SplitSeq(withoutComments(style), ";") {
		property, value, _ := strings.Cut(declaration, ":")
		value, _, _ = strings.Cut(value, "!")
		value = strings.TrimSpace(value)
		number, err := strconv.ParseFloat(strings.TrimRight(value, "abcdefghijklmnopqrstuvwxyz%"), 64)
		zero := err == nil && number == 0
		property = strings.TrimSpace(property)
		l.shape.read(property, value)
		switch property {
		case "display":
			l.hidden = l.hidden || value == "none"
		case "visibility", "content-visibility":
			l.hidden = l.hidden || value == "hidden" || value == "collapse"
		case "opacity":
			l.hidden = l.hidden || zero
		case "left", "top", "right", "text-indent", "margin-left":
			l.hidden = l.hidden || number <= -999
		case "font-size":
			l.mute, l.sized = l.mute || zero, true
		case "color":
			transparent = value == "transparent"
		case "background-clip", "-webkit-background-clip":
			painted = value == "text" // as a heading with a gradient is
		case "width", "height", "max-width", "max-height":
			flat = flat || zero
		case "overflow":
			clipped = value == "hidden" || value == "clip"
		}
	}
	l.hidden, l.mute = l.hidden || flat && clipped, l.mute || transparent && !painted
}

func withoutComments(style string) string {
	var out strings.Builder
	for style != "" {
		var before string
		before, style, _ = strings.Cut(style, "/*")
		_, style, _ = strings.Cut(style, "*/")
		out.WriteString(before)
	}
	return out.String()
}

// visible drops the characters that a person does not see but a model reads.
// Joiners stay, because scripts and emoji need them.
func visible(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
		case unicode.IsControl(r), r == 0xad, r == 0x200b, r == 0xfeff, 0x2060 <= r && r <= 0x2064, 0x202a <= r && r <= 0x202e, 0xe0000 <= r && r <= 0xe007f:
			return -1
		}
		return r
	}, text)
}
