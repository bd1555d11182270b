// Package spool keeps a stream of any length in bounded memory, for paging.
package spool

import (
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"example.com/toolports.git/core"
)

// A Spool keeps the start and the end of what is written to it. Offsets count
// every byte, kept or not. It is safe for concurrent use.
type Spool struct {
	maxHead, maxTail int

	mu    sync.Mutex
	head  []byte
	ring  []byte // the byte at offset n is at n % maxTail
	total int64
}

// New returns a spool that keeps so many bytes at each end.
func New(head, tail int) *Spool { return &Spool{maxHead: head, maxTail: tail} }

// Write never fails.
func (s *Spool) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := min(len(p), s.maxHead-len(s.head))
	s.head, s.total = append(s.head, p[:n]...), s.total+int64(n)
	for rest := p[n:]; len(rest) > 0; rest = rest[n:] {
		if s.ring == nil {
			s.ring = make([]byte, s.maxTail)
		}
		n = copy(s.ring[s.total%int64(s.maxTail):], rest)
		s.total += int64(n)
	}
	return len(p), nil
}

// Len returns how many bytes were written.
func (s *Spool) Len() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.total
}

// Size returns how much memory the spool holds.
func (s *Spool) Size() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cap(s.head) + len(s.ring)
}

// A View is part of a stream, as text.
type View struct {
	// Text is valid UTF-8. A note in it counts what was left out.
	Text string
	// End is the offset after the text, and Total the length of the stream.
	End, Total int64
	// Skipped, if not zero, is the offset of the bytes left out in the middle.
	Skipped int64
	// Lossy says that bytes that were not UTF-8 became U+FFFD.
	Lossy bool
}

// noteBytes is room for the note on what was left out.
const noteBytes = 64

// Ends returns the stream from an offset on, in at most limit bytes, losing its
// middle if need be. In a live stream, a half-written character is left for later.
func (s *Spool) Ends(from int64, limit int, live bool) View {
	s.mu.Lock()
	defer s.mu.Unlock()
	end := s.end(live)
	if whole := s.page(from, end, limit); whole.End >= end {
		return whole
	}
	room := max(limit-noteBytes, 0)
	v := s.page(from, end, room/2)
	room = max(room-len(v.Text), 0)
	tail := s.bytes(max(end-int64(room), v.End, s.resumes()), end)
	size, start := 0, len(tail)
	for first := partial(tail); start > first; {
		r, n := utf8.DecodeLastRune(tail[first:start])
		size += utf8.RuneLen(r)
		if size > room {
			break
		}
		start -= n
	}
	text, _, lossy := decode(tail[start:], room)
	v.Text += fmt.Sprintf("\n[… %d bytes left out …]\n", end-v.End-int64(len(tail)-start)) + text
	v.Text = core.CapText(v.Text, limit)
	v.Skipped, v.End, v.Lossy = v.End, end, v.Lossy || lossy
	return v
}

// Page returns as much as fits in limit bytes, from an offset on.
func (s *Spool) Page(from int64, limit int, live bool) View {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.page(from, s.end(live), limit)
}

func (s *Spool) page(from, end int64, limit int) View {
	v, stop := View{Total: s.total}, end
	if head, resumes := int64(len(s.head)), s.resumes(); resumes > 0 && from < resumes {
		stop = head - int64(unfinished(s.head))
		if from >= stop {
			resumes += int64(partial(s.bytes(resumes, min(resumes+utf8.UTFMax, end))))
			v.Text, from, stop = fmt.Sprintf("[… %d bytes were not kept …]\n", resumes-from), resumes, end
		}
	}
	from = min(from, stop)
	limit = max(limit-len(v.Text), 0)
	text, n, lossy := decode(s.bytes(from, min(stop, from+int64(limit)+utf8.UTFMax)), limit)
	v.Text, v.End, v.Lossy = v.Text+text, from+int64(n), lossy
	return v
}

// Since returns the kept bytes from an offset on, as far as they go on unbroken, and
// at most limit. They start at a later offset if the first were not kept.
func (s *Spool) Since(from int64, limit int) (data []byte, start int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	stop := s.total
	if head, resumes := int64(len(s.head)), s.resumes(); resumes > 0 && from < head {
		stop = head
	} else {
		from = max(from, resumes)
	}
	return s.bytes(from, min(stop, from+int64(limit))), from
}

// resumes returns where the kept bytes go on after a gap, or zero for no gap.
func (s *Spool) resumes() int64 {
	if start := s.total - int64(s.maxTail); start > int64(len(s.head)) {
		return start
	}
	return 0
}

func (s *Spool) end(live bool) int64 {
	if !live {
		return s.total
	}
	return s.total - int64(unfinished(s.bytes(max(s.total-utf8.UTFMax, 0), s.total)))
}

// bytes returns a range that is kept.
func (s *Spool) bytes(from, to int64) []byte {
	out := make([]byte, max(to-from, 0))
	for n := 0; n < len(out); {
		if at := from + int64(n); at < int64(len(s.head)) {
			n += copy(out[n:], s.head[at:])
		} else {
			n += copy(out[n:], s.ring[at%int64(s.maxTail):])
		}
	}
	return out
}

// partial counts the bytes at the start that finish an earlier character.
func partial(p []byte) (n int) {
	for n < min(len(p), utf8.UTFMax-1) && !utf8.RuneStart(p[n]) {
		n++
	}
	return n
}

// unfinished counts the bytes at the end that only begin a character.
func unfinished(p []byte) int {
	for n := 1; n <= min(len(p), utf8.UTFMax-1); n++ {
		if last := p[len(p)-n:]; utf8.RuneStart(last[0]) {
			if utf8.FullRune(last) {
				break
			}
			return n
		}
	}
	return 0
}

// decode returns as much of p as fits in limit bytes once it is valid UTF-8.
func decode(p []byte, limit int) (text string, used int, lossy bool) {
	var out strings.Builder
	for used < len(p) {
		r, n := utf8.DecodeRune(p[used:])
		if out.Len()+utf8.RuneLen(r) > limit {
			break
		}
		out.WriteRune(r)
		used, lossy = used+n, lossy || r == utf8.RuneError && n == 1
	}
	return out.String(), used, lossy
}
