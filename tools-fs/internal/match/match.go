// Package match finds the lines that a regular expression matches, quickly.
//
// A line matches if Go's regexp matches it without its ending. To get there
// sooner, the text is first sieved for byte strings that any match must hold,
// and only the lines that have one go through a lazily built automaton.
package match

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"unicode/utf8"
)

// maxInstructions bounds the work that one byte of text can cost.
const maxInstructions = 20000

// A Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	prog     *syntax.Prog
	alphabet *alphabet
	sieve    *sieve // nil if no byte string is both required and rare
	plain    bool   // what passes the sieve is a match
	literal  []byte // the whole pattern, if it is plain
	longest  int    // any match holds one that has no more bytes
	opening  func() opening
	regexp   func() *regexp.Regexp
}

// Compile parses an expression in the syntax of Go's regexp.
func Compile(expr string) (*Pattern, error) {
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	tree = tree.Simplify()
	prog, err := syntax.Compile(tree)
	if err != nil {
		return nil, err
	}
	if len(prog.Inst) > maxInstructions {
		return nil, errors.New("the expression is too large")
	}
	parts := essence(tree)
	p := &Pattern{prog: prog, alphabet: newAlphabet(prog), sieve: newSieve(requiredNeedles(tree)), longest: longestMatch(concat(parts))}
	p.opening = sync.OnceValue(func() opening { return newOpening(parts) })
	p.plain = p.sieve != nil && tree.Op == syntax.OpLiteral && tree.Flags&syntax.FoldCase == 0 &&
		len(string(tree.Rune)) <= maxNeedleBytes && !strings.ContainsAny(string(tree.Rune), "\r\n\uFFFD")
	if p.plain {
		p.literal = []byte(string(tree.Rune))
	}
	p.regexp = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
	return p, nil
}

// maxWholeSteps bounds a search of a whole text, which cannot be interrupted, to some seconds.
const maxWholeSteps = 1 << 31

// ForWhole returns the expression for a text of this size, or nil if that could take too long.
func (p *Pattern) ForWhole(textBytes int) *regexp.Regexp {
	if int64(textBytes)*int64(len(p.prog.Inst)) > maxWholeSteps {
		return nil
	}
	return p.regexp()
}

// TellsApart reports whether the pattern can treat r differently from a byte
// that is not UTF-8.
func (p *Pattern) TellsApart(r rune) bool {
	return p.alphabet.classOf(r) != p.alphabet.classOf(utf8.RuneError)
}

// A Finder searches with a pattern, on one goroutine.
type Finder struct {
	*Pattern
	dfa        dfa
	countSteps int64 // spent so far, of maxCountSteps
}

// NewFinder returns a finder that gives up, and finds nothing, once ctx ends.
func (p *Pattern) NewFinder(ctx context.Context) *Finder {
	return &Finder{Pattern: p, dfa: dfa{ctx: ctx, prog: p.prog, alphabet: p.alphabet}}
}

// Close gives back the memory that the finder reserved.
func (f *Finder) Close() {
	if f.dfa.release != nil {
		f.dfa.release()
	}
}

// FindLine looks through whole lines, of which the last may lack its ending. It
// returns an offset in the first that matches and the offset after that line,
// or -1 and -1.
func (f *Finder) FindLine(lines []byte) (at, end int) {
	if f.sieve == nil {
		at = f.dfa.search(lines)
		if at < 0 {
			return -1, -1
		}
		return at, lineEnd(lines, at)
	}
	for {
		at = f.sieve.find(lines[end:])
		if at < 0 {
			return -1, -1
		}
		from := end
		at += from
		end = lineEnd(lines, at)
		if f.plain || f.dfa.search(lines[from+LineStart(lines[from:], at-from):end]) >= 0 {
			return at, end
		}
	}
}

// Locate returns about where the first match lies in a line that has one, so
// that a long line can be clipped around it.
func (f *Finder) Locate(line []byte) int {
	// regexp takes time in proportion to both the text and the program.
	head := line[:min(len(line), (4<<20)/len(f.prog.Inst))]
	if at := f.regexp().FindIndex(head); at != nil && (at[1] < len(head) || len(head) == len(line)) {
		return at[0]
	}
	return max(f.dfa.search(line), 0) // the automaton knows only where a match ends
}

// LineStart returns the start of the line that holds an offset.
func LineStart(lines []byte, at int) int { return bytes.LastIndexByte(lines[:at], '\n') + 1 }

func lineEnd(lines []byte, at int) int {
	if i := bytes.IndexByte(lines[at:], '\n'); i >= 0 {
		return at + i + 1
	}
	return len(lines)
}
