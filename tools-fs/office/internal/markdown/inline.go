package markdown

import "strings"

// The values of [Style.Change].
const (
	Inserted = "inserted"
	Deleted  = "deleted"
)

// A Style is what is shown of the way that a text is set.
type Style struct {
	Link   string
	Change string // a tracked one

	Hidden, Struck, Bold, Italic, Raised bool
}

// layers is how many kinds of mark a style has.
const layers = 7

// marks returns what surrounds a text in one layer of its style, from the outermost.
func (s Style) marks(layer int) (before, after string) {
	switch {
	case layer == 0 && s.Change != "":
		return "[" + s.Change + ": ", "]"
	case layer == 1 && s.Hidden:
		return "[hidden: ", "]"
	case layer == 2 && s.Link != "":
		return "[", s.Link
	case layer == 3 && s.Struck:
		return "~~", "~~"
	case layer == 4 && s.Bold:
		return "**", "**"
	case layer == 5 && s.Italic:
		return "*", "*"
	case layer == 6 && s.Raised: // or 10 squared would read as 102
		return "^", "^"
	}
	return "", ""
}

// An Inline collects the text of a paragraph. Word cuts words into runs at will, so
// neighbours that are set alike share their marks.
type Inline struct{ runs []run }

type run struct {
	text  string
	style Style
}

// Add appends text.
func (in *Inline) Add(text string, style Style) {
	if text != "" {
		in.runs = append(in.runs, run{text, style})
	}
}

// AddMark appends words of our own, such as a note's mark, which take no emphasis.
func (in *Inline) AddMark(text string, style Style) {
	in.Add(text, Style{Change: style.Change, Link: style.Link})
}

// Plain drops bold and italics, which say nothing in a heading.
func (in *Inline) Plain() *Inline {
	for i := range in.runs {
		in.runs[i].style.Bold, in.runs[i].style.Italic = false, false
	}
	return in
}

// String returns the text with its marks.
func (in *Inline) String() string { return render(in.runs, 0) }

func render(runs []run, layer int) string {
	var out strings.Builder
	if layer == layers {
		for _, r := range runs {
			out.WriteString(r.text)
		}
		return out.String()
	}
	for len(runs) > 0 {
		before, after := runs[0].style.marks(layer)
		alike := 1
		for ; alike < len(runs); alike++ {
			nextBefore, nextAfter := runs[alike].style.marks(layer)
			if nextBefore != before || nextAfter != after {
				break
			}
		}
		text := surround(render(runs[:alike], layer+1), before, after)
		if alike == len(runs) && out.Len() == 0 { // most layers are unused, and need no copy
			return text
		}
		out.WriteString(text)
		runs = runs[alike:]
	}
	return out.String()
}

// surround keeps white space outside the marks, as Markdown wants.
func surround(text, before, after string) string {
	inner := strings.TrimSpace(text)
	if before == "" || inner == "" {
		return text
	}
	if before == "[" { // a link, with its address in after
		if inner == strings.TrimPrefix(after, "mailto:") {
			return text
		}
		after = "](" + after + ")"
	}
	start := strings.Index(text, inner)
	return text[:start] + before + inner + after + text[start+len(inner):]
}
