package text

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Narrow cuts splices down to what they really change, so that the lines and
// characters that an edit only repeats keep their own bytes.
func Narrow(text string, splices []Splice) []Splice {
	var narrow []Splice
	keep := func(start int, before, after string) {
		head := commonPrefix(before, after)
		tail := commonSuffix(before[head:], after[head:])
		if before != after {
			narrow = append(narrow, Splice{start + head, start + len(before) - tail, after[head : len(after)-tail]})
		}
	}
	for _, s := range splices {
		if old := text[s.Start:s.End]; !strings.Contains(old, "\n") {
			keep(s.Start, old, s.Text)
			continue
		}
		before, after := slices.Collect(strings.Lines(text[s.Start:s.End])), slices.Collect(strings.Lines(s.Text))
		at, line := s.Start, 0
		for _, d := range lcs.DiffLines(before, after) {
			for ; line < d.Start; line++ {
				at += len(before[line])
			}
			// Lines pair off while both sides have more, so each keeps its ending.
			repl := d.ReplStart
			for ; line < d.End-1 && repl < d.ReplEnd-1; line, repl = line+1, repl+1 {
				keep(at, before[line], after[repl])
				at += len(before[line])
			}
			rest := strings.Join(before[line:d.End], "")
			keep(at, rest, strings.Join(after[repl:d.ReplEnd], ""))
			at, line = at+len(rest), d.End
		}
	}
	return narrow
}

func commonPrefix(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	for n > 0 && n < len(a) && !utf8.RuneStart(a[n]) {
		n--
	}
	return n
}

func commonSuffix(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	for n > 0 && !utf8.RuneStart(a[len(a)-n]) {
		n--
	}
	return n
}

// A Hunk is a run of lines that was replaced, as indexes into [Lines].
type Hunk struct{ OldStart, OldEnd, NewStart, NewEnd int }

// Hunks returns the lines that the splices changed. It works from the splices,
// so it takes linear time however many they are.
func Hunks(text string, before, after []string, splices []Splice) []Hunk {
	var hunks []Hunk
	at, line, shift := 0, 0, 0
	for _, s := range splices {
		line += strings.Count(text[at:s.Start], "\n")
		h := Hunk{OldStart: line, NewStart: line + shift}
		removed := strings.Count(text[s.Start:s.End], "\n")
		at, line, shift = s.End, line+removed, shift+strings.Count(s.Text, "\n")-removed
		h.OldEnd, h.NewEnd = line+1, line+shift+1
		if last := len(hunks) - 1; last >= 0 && h.OldStart <= hunks[last].OldEnd {
			h.OldStart, h.NewStart, hunks = hunks[last].OldStart, hunks[last].NewStart, hunks[:last]
		}
		hunks = append(hunks, h)
	}
	for i := range hunks {
		hunks[i].trim(before, after)
	}
	return hunks
}

func (h *Hunk) trim(before, after []string) {
	h.OldEnd, h.NewEnd = min(h.OldEnd, len(before)), min(h.NewEnd, len(after))
	h.OldStart, h.NewStart = min(h.OldStart, h.OldEnd), min(h.NewStart, h.NewEnd)
	for h.OldStart < h.OldEnd && h.NewStart < h.NewEnd && before[h.OldStart] == after[h.NewStart] {
		h.OldStart, h.NewStart = h.OldStart+1, h.NewStart+1
	}
	for h.OldStart < h.OldEnd && h.NewStart < h.NewEnd && before[h.OldEnd-1] == after[h.NewEnd-1] {
		h.OldEnd, h.NewEnd = h.OldEnd-1, h.NewEnd-1
	}
}
