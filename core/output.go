package core

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// DefaultMaxOutputBytes caps a result's text at about 8,000 tokens.
const DefaultMaxOutputBytes = 32 << 10

// A HeadTail is a writer that keeps the start and the end of a stream of any
// length, in bounded memory. It is not safe for concurrent use.
type HeadTail struct {
	limit      int
	head, tail []byte
	total      int64
}

// NewHeadTail returns a writer whose String is at most limit bytes long.
func NewHeadTail(limit int) *HeadTail { return &HeadTail{limit: max(limit, 0)} }

// Write never fails.
func (w *HeadTail) Write(p []byte) (int, error) {
	w.total += int64(len(p))
	keep := w.limit + utf8.UTFMax // so that no character within the limit is cut
	n := min(len(p), keep-len(w.head))
	w.head = append(w.head, p[:n]...)
	rest := p[max(n, len(p)-keep):]
	if len(w.tail)+len(rest) > 2*keep {
		w.tail = append(w.tail[:0], w.tail[len(w.tail)+len(rest)-keep:]...)
	}
	w.tail = append(w.tail, rest...)
	return len(p), nil
}

// Len returns how many bytes were written.
func (w *HeadTail) Len() int64 { return w.total }

// String returns what was written, as [CapText] would.
func (w *HeadTail) String() string {
	kept := string(w.head) + string(w.tail)
	return capText(kept, w.total, w.limit)
}

// CapText returns text as valid UTF-8 of at most limit bytes. Text that does
// not fit loses its middle, and a note there counts the bytes left out. No
// character is split; each byte that is not UTF-8 becomes U+FFFD.
func CapText(text string, limit int) string {
	return capText(text, int64(len(text)), max(limit, 0))
}

// capText caps a stream of total bytes, of which kept is the start and the end.
func capText(kept string, total int64, limit int) string {
	if total <= int64(limit) {
		if whole, n := validPrefix(kept, limit); n == len(kept) {
			return whole
		}
	}
	const note = "\n[… %d bytes left out …]\n"
	room := limit - len(fmt.Sprintf(note, total))
	if room < 0 {
		head, _ := validPrefix(kept, limit)
		return head
	}
	head, n := validPrefix(kept, room/2)
	tail, m := validSuffix(kept[n:], room-len(head))
	return head + fmt.Sprintf(note, total-int64(n+m)) + tail
}

// Clip returns text as valid UTF-8, shortened to at most limit bytes and a
// closing "…" if it is longer. It suits a value that is quoted in a message.
func Clip(text string, limit int) string {
	head, n := validPrefix(text, limit)
	if n < len(text) {
		return head + "…"
	}
	return head
}

// validPrefix returns as much of the start of s as fits in limit bytes once it
// is made valid, and how many bytes of s that is.
func validPrefix(s string, limit int) (string, int) {
	if len(s) <= limit && utf8.ValidString(s) {
		return s, len(s)
	}
	var out strings.Builder
	for i, r := range s {
		if out.Len()+utf8.RuneLen(r) > limit {
			return out.String(), i
		}
		out.WriteRune(r)
	}
	return out.String(), len(s)
}

// validSuffix is validPrefix for the end of s.
func validSuffix(s string, limit int) (string, int) {
	start := len(s)
	for size := 0; start > 0; {
		r, n := utf8.DecodeLastRuneInString(s[:start])
		size += utf8.RuneLen(r)
		if size > limit {
			break
		}
		start -= n
	}
	return validPrefix(s[start:], limit)
}
