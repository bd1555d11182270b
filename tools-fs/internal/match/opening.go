package match

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// essence returns the parts of an expression, without the repeats at its two ends that a
// search for the first match can do without: \w+Error.* has a match where \wError has one.
func essence(re *syntax.Regexp) []*syntax.Regexp {
	parts := []*syntax.Regexp{re}
	if re.Op == syntax.OpConcat {
		parts = slices.Clone(re.Sub)
	}
	for _, end := range []int{0, len(parts) - 1} {
		switch parts[end].Op {
		case syntax.OpStar:
			parts[end] = &syntax.Regexp{Op: syntax.OpEmptyMatch}
		case syntax.OpPlus:
			parts[end] = parts[end].Sub[0]
		}
	}
	return parts
}

func concat(parts []*syntax.Regexp) *syntax.Regexp {
	return &syntax.Regexp{Op: syntax.OpConcat, Sub: parts}
}

// An opening is how every match begins, as far as that has a bounded length.
type opening struct {
	sieve *sieve // nil if nothing in it is rare
	// reach is further than any opening begins before its needle.
	reach int
}

func newOpening(parts []*syntax.Regexp) opening {
	if end := slices.IndexFunc(parts, func(part *syntax.Regexp) bool { return longestMatch(part) == unbounded }); end >= 0 {
		parts = parts[:end]
	}
	return opening{sieve: newSieve(requiredNeedles(concat(parts))), reach: longestMatch(concat(parts)) + utf8.UTFMax}
}

// runWindow takes the characters that start in window[at:limit], as [dfa.run] does. While no
// match is under way, it leaps to just before the next opening.
func (f *Finder) runWindow(window []byte, at, limit int, state int32) (int, int32) {
	const stepBytes = 64
	o, step := f.opening(), limit
	leaps := o.sieve != nil && o.reach < len(window)-limit
	if leaps {
		step = o.reach + stepBytes
	}
	for at < limit && state >= 0 {
		if leaps && f.dfa.isIdle(state) {
			next := limit
			if found := o.sieve.find(window[at:]); found >= 0 {
				next = min(at+found, limit)
			}
			if next-o.reach > at {
				at, state = next-o.reach, f.dfa.midLine()
			}
		}
		var used int
		used, state = f.dfa.run(window[at:], min(step, limit-at), state)
		at += used
	}
	return at, state
}
