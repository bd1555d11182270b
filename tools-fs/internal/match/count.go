package match

import (
	"bytes"
	"errors"
	"io"
)

const (
	// maxCounted is far more matches than anyone would look at in one line.
	maxCounted = 100_000
	// maxCountSteps bounds what one finder spends on counting with package regexp,
	// in bytes of text times instructions, to about a second.
	maxCountSteps = 1 << 28
)

// A Count is the number of matches in one line.
type Count struct {
	Matches int
	// AtLeast says that counting stopped early.
	AtLeast bool
}

// CountIn counts the matches in a line that has one, given without its ending.
func (f *Finder) CountIn(line []byte) Count {
	if f.plain {
		return Count{Matches: bytes.Count(line, f.literal)}
	}
	// Most lines have one match, which the automaton shows at little cost.
	if first := f.dfa.search(line); first < 0 || f.dfa.search(line[first:]) < 0 {
		return Count{Matches: 1}
	}
	if !f.affords(line) {
		return Count{Matches: 1, AtLeast: true}
	}
	n := len(f.regexp().FindAllIndex(line, maxCounted))
	return Count{Matches: n, AtLeast: n == maxCounted}
}

func (f *Finder) affords(text []byte) bool {
	steps := int64(len(text)) * int64(len(f.prog.Inst))
	if f.countSteps+steps > maxCountSteps {
		return false
	}
	f.countSteps += steps
	return true
}

// CountInStream goes on from [Finder.FindInStream], with the piece and the offset that
// it gave and the rest of the line. A match of over 2 KiB ends the count.
func (f *Finder) CountInStream(piece []byte, at int, rest io.Reader) (Count, error) {
	line := io.MultiReader(bytes.NewReader(piece), rest)
	window, kept := make([]byte, windowBytes), 0
	var count Count
	// Each window counts the matches that start from next up to its limit. The margins
	// on either side give them their context.
	for next := max(at-marginBytes+1, 0); ; {
		n, err := io.ReadFull(line, window[kept:])
		last := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !last {
			return count, err
		}
		text, limit := window[:kept+n], windowBytes-marginBytes
		if last {
			text, limit = bytes.TrimSuffix(bytes.TrimSuffix(text, []byte{'\n'}), []byte{'\r'}), windowBytes
		}
		next = f.countWindow(text, next, limit, &count)
		if last || count.AtLeast {
			count.Matches = max(count.Matches, 1)
			return count, nil
		}
		dropped := limit - marginBytes
		kept, next = copy(window, window[dropped:]), max(next, limit)-dropped
	}
}

// countWindow adds the matches that start in text[next:limit], and returns where the last ends.
func (f *Finder) countWindow(text []byte, next, limit int, count *Count) int {
	if f.sieve != nil && f.sieve.find(text) < 0 {
		return next
	}
	if count.Matches >= maxCounted || !f.affords(text) {
		count.AtLeast = true
		return next
	}
	for _, m := range f.regexp().FindAllIndex(text, -1) {
		if m[1]-m[0] >= marginBytes {
			count.AtLeast = true
			break
		}
		if m[0] >= next && m[0] < limit {
			count.Matches, next = count.Matches+1, m[1]
		}
	}
	return next
}
