package spool

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

var note = regexp.MustCompile(`\n?\[… (\d+) bytes (?:left out|were not kept) …\]\n`)

// FuzzSpool holds every view to the stream: its text, with the bytes that its
// notes count, is exactly the stream from its offset to its end.
func FuzzSpool(f *testing.F) {
	for size := range 40 {
		f.Add(strings.Repeat("aé語🙂", size*3), uint8(size+1), uint8(size*7), uint8(255-size*5), uint8(size))
	}
	f.Add(strings.Repeat("\xff\xe8", 300), uint8(3), uint8(50), uint8(90), uint8(0))
	f.Fuzz(func(t *testing.T, stream string, chunk, head, tail, extra uint8) {
		s, limit := New(int(head)+4, int(tail)+4), 2*noteBytes+int(extra)
		for p := range slices.Chunk([]byte(stream), int(chunk)+1) {
			fmt.Fprintf(s, "%s", p)
			if live := s.Ends(0, limit, true); utf8.ValidString(stream) && live.Lossy {
				t.Fatalf("a live view split a character: %q", live.Text)
			}
		}
		check := func(v View, at int) {
			if len(v.Text) > limit || !utf8.ValidString(v.Text) {
				t.Fatalf("the view is %q", v.Text)
			}
			if !utf8.ValidString(stream) || strings.Contains(stream, "…") {
				return
			}
			text := v.Text
			if m := note.FindStringSubmatchIndex(text); m != nil {
				skipped, _ := strconv.Atoi(text[m[2]:m[3]])
				for note.MatchString(text[m[1]:]) { // a gap, and then a cut
					next := note.FindStringSubmatchIndex(text[m[1]:])
					more, _ := strconv.Atoi(text[m[1]+next[2] : m[1]+next[3]])
					skipped, m[1] = skipped+next[0]+more, m[1]+next[1]
				}
				text = text[:m[0]] + stream[at+m[0]:at+m[0]+skipped] + text[m[1]:]
			}
			if text != stream[at:v.End] {
				t.Fatalf("from %d the view is %q", at, v.Text)
			}
		}
		check(s.Ends(0, limit, false), 0)
		for at := int64(0); at < s.Len(); {
			page := s.Page(at, limit, false)
			check(page, int(at))
			if page.End <= at {
				t.Fatalf("paging is stuck at %d", at)
			}
			at = page.End
		}
	})
}
