package markup

import (
	"strings"
	"unicode"
)

// maxOutputBytes bounds the Markdown, which links and indents can make far
// longer than its source.
const maxOutputBytes = 8 << 20

// A writer lays out Markdown in one pass. Breaks, list markers and opening marks
// are held back until some text needs them, so empty elements leave nothing.
type writer struct {
	out     strings.Builder
	cut     bool
	indents []indent
	spans   []span
	lead    string // starts the next line's text, as "## " does
	breaks  int    // line breaks owed
	space   bool   // a space is owed
	fresh   bool   // the line has no text yet
	// joiner, if set, stands for a line break where there can be none.
	joiner string
}

// An indent starts each line of a quotation or list item.
type indent struct {
	first, rest string
	used        bool
}

// A span is an inline mark. It is closed before a break, and opened again after.
type span struct {
	open, close string
	written     bool
}

func (w *writer) put(s string) {
	if room := maxOutputBytes - w.out.Len(); len(s) > room || w.cut {
		if !w.cut {
			w.out.WriteString(strings.ToValidUTF8(s[:room], ""))
		}
		w.cut = true
		return
	}
	w.out.Grow(len(s)) // by doubling, which leaves less garbage than append
	w.out.WriteString(s)
}

// lineBreak asks for the next text to start a line, or with 2 a paragraph.
func (w *writer) lineBreak(n int) {
	for i := len(w.spans) - 1; i >= 0; i-- {
		if s := &w.spans[i]; s.written {
			w.put(s.close)
			s.written = false
		}
	}
	w.breaks = max(w.breaks, n)
}

// begin writes the breaks, list markers and opening marks that were held back for the
// next text.
func (w *writer) begin() {
	switch {
	case w.joiner != "" && w.lead == "":
		if w.breaks > 0 && !w.fresh {
			w.put(w.joiner)
		} else if w.space && !w.fresh {
			w.put(" ")
		}
	case w.breaks > 0 || w.out.Len() == 0:
		w.newLine()
	case w.space && !w.fresh:
		w.put(" ")
	}
	w.breaks, w.space = 0, false
}

func (w *writer) newLine() {
	if w.out.Len() > 0 {
		w.put("\n")
		if w.breaks > 1 {
			w.put(strings.TrimRight(w.margin(), " ") + "\n")
		}
	}
	w.put(w.margin())
	for i := range w.indents {
		if in := &w.indents[i]; !in.used {
			w.put(in.first)
			in.used = true
		}
	}
	w.put(w.lead)
	w.lead, w.fresh = "", true
}

// margin returns the indents that have had their first line.
func (w *writer) margin() string {
	var margin strings.Builder
	for _, in := range w.indents {
		if in.used {
			margin.WriteString(in.rest)
		}
	}
	return margin.String()
}

// word writes text that needs no more escaping, inside the open spans.
func (w *writer) word(text string) {
	w.begin()
	for i := range w.spans {
		if s := &w.spans[i]; !s.written {
			w.put(s.open)
			s.written = true
		}
	}
	if w.joiner == cellBreak {
		text = strings.ReplaceAll(text, "|", `\|`)
	}
	w.put(text)
	w.fresh = false
}

// line writes a whole line as it is.
func (w *writer) line(text string) {
	w.lineBreak(1)
	w.begin()
	w.put(text)
	w.fresh = false
}

// text writes prose. Since the reader is a model, only what would change the
// structure is escaped.
func (w *writer) text(text string) {
	for text != "" && !w.cut {
		rest := strings.TrimLeftFunc(text, unicode.IsSpace)
		w.space = w.space || len(rest) < len(text)
		if rest == "" {
			return
		}
		end := strings.IndexFunc(rest, unicode.IsSpace)
		if end < 0 {
			end = len(rest)
		}
		word := rest[:end]
		if w.within("[") {
			word = escapeBrackets(word)
		}
		w.begin()
		if w.fresh && w.joiner == "" && startsBlock(word) {
			word = `\` + word
		}
		w.word(word)
		text = rest[end:]
	}
}

func escapeBrackets(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "[", `\[`), "]", `\]`)
}

func startsBlock(word string) bool {
	return strings.Trim(word, "#") == "" || strings.Trim(word, "-") == "" || word == "*" || word == "+" ||
		word[0] == '>' || strings.HasPrefix(word, "```") || strings.HasPrefix(word, "~~~")
}

func (w *writer) within(mark string) bool {
	for _, s := range w.spans {
		if s.open == mark {
			return true
		}
	}
	return false
}

// marked runs content inside a span, unless one of its kind is open.
func (w *writer) marked(opening, closing string, content func()) {
	if w.within(opening) {
		content()
		return
	}
	w.spans = append(w.spans, span{open: opening, close: closing})
	content()
	last := len(w.spans) - 1
	if w.spans[last].written {
		w.put(closing)
	}
	w.spans = w.spans[:last]
}

// maxIndents is the deepest quotation or list that is shown as such.
const maxIndents = 12

func (w *writer) indented(first, rest string, content func()) {
	if len(w.indents) == maxIndents {
		content()
		return
	}
	w.indents = append(w.indents, indent{first: first, rest: rest})
	content()
	w.indents = w.indents[:len(w.indents)-1]
}
