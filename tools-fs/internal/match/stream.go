package match

import (
	"errors"
	"io"
	"regexp/syntax"
	"unicode/utf8"
)

const (
	windowBytes = 64 << 10
	// marginBytes is how much of the line stays in the window on either side.
	marginBytes = 2 << 10
	// unbounded is longer than any margin.
	unbounded = 1 << 20
)

// FindInStream searches the one line that r holds, which is too long to keep in
// memory, and may stop before its end. It returns a piece of the line and the
// offset in it at which the first match ends, or -1. The piece has 2 KiB on
// either side of that, unless the line has less.
func (f *Finder) FindInStream(r io.Reader) (piece []byte, at int, err error) {
	return f.findInWindow(r, make([]byte, windowBytes), marginBytes)
}

// findInWindow needs a margin that can hold a character, and a window of more than two.
func (f *Finder) findInWindow(r io.Reader, window []byte, margin int) (piece []byte, at int, err error) {
	kept, state := 0, f.dfa.start()
	for limit := len(window) - margin; ; {
		n, err := io.ReadFull(r, window[kept:])
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			piece = window[:kept+n]
			if end := f.dfa.finish(piece[at:], state); end >= 0 {
				return piece, at + end, nil
			}
			return nil, -1, nil
		}
		if err != nil {
			return nil, -1, err
		}
		// Without a needle no match lies in the window, and one that ends past
		// the limit began less than a margin before it.
		if f.sieve != nil && f.longest+utf8.UTFMax < margin && f.sieve.find(window) < 0 {
			at, state = limit-margin, f.dfa.midLine()
		}
		at, state = f.runWindow(window, at, limit, state)
		switch {
		case state == matched:
			return window, at, nil
		case state < 0:
			return nil, -1, nil
		}
		kept, at = copy(window, window[at-margin:]), margin
	}
}

// longestMatch bounds the bytes of a match of a simplified expression.
func longestMatch(re *syntax.Regexp) (n int) {
	switch re.Op {
	case syntax.OpStar, syntax.OpPlus:
		return unbounded
	case syntax.OpLiteral:
		return len(re.Rune) * utf8.UTFMax
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return utf8.UTFMax
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			n = min(n+longestMatch(sub), unbounded)
		}
	default:
		for _, sub := range re.Sub {
			n = max(n, longestMatch(sub))
		}
	}
	return n
}
