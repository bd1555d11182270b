package match

import (
	"math/bits"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

const (
	maxNeedleBytes = 48 // more would hardly be rarer
	maxNeedles     = 64
	maxProduct     = 8 // the needles that joining alternatives may give
)

// A byteSet is the bytes that one position may hold.
type byteSet [4]uint64

func (s *byteSet) add(b byte)      { s[b/64] |= 1 << (b % 64) }
func (s *byteSet) has(b byte) bool { return s[b/64]&(1<<(b%64)) != 0 }

// chance estimates how likely a byte of source code or prose is to be in s.
func (s *byteSet) chance() float64 {
	sum := 0.0
	for word, set := range s {
		for ; set != 0; set &= set - 1 {
			sum += frequency[word*64+bits.TrailingZeros64(set)]
		}
	}
	return min(sum, 1)
}

// frequency is a rough guess. A poor one costs time, never a match.
var frequency = func() (f [256]float64) {
	for b := range f {
		f[b] = 0.0005
	}
	for share, members := range map[float64]string{
		0.12: " ", 0.055: "et", 0.035: "\t\nrnaois0", 0.02: "cldufp,()",
		0.011: "mhgx./1\"=b2", 0.006: "vy_{}:A346STCIEPRDM-8", 0.003: "wk579OFLNBV*[]U", 0.0015: "GHWX\\;<>+'&!z",
	} {
		for _, b := range []byte(members) {
			f[b] = share
		}
	}
	return f
}()

// A needle is a run of bytes, each from a set.
type needle []byteSet

// chance counts only the rarest few positions, since neighbours are not independent.
func (n needle) chance() float64 {
	chances := make([]float64, len(n))
	for i := range n {
		chances[i] = n[i].chance()
	}
	slices.Sort(chances)
	product := 1.0
	for _, c := range chances[:min(len(chances), 5)] {
		product *= c
	}
	return product
}

// needles are alternatives. Nil says that nothing is known.
type needles []needle

func (ns needles) chance() float64 {
	if ns == nil {
		return 2
	}
	sum := 0.0
	for _, n := range ns {
		sum += n.chance()
	}
	return sum
}

func rarer(a, b needles) needles {
	if b.chance() < a.chance() {
		return b
	}
	return a
}

// join returns each of a followed by each of b, or nil if that is too much.
func join(a, b needles) needles {
	if len(a)*len(b) > max(maxProduct, len(a), len(b)) {
		return nil
	}
	var all needles
	for _, x := range a {
		for _, y := range b {
			if len(x)+len(y) > maxNeedleBytes {
				return nil
			}
			all = append(all, slices.Concat(x, y))
		}
	}
	return all
}

// A shape is what is known of the text that an expression matches.
type shape struct {
	whole  needles // all of the text is one of these
	inside needles // one of these is somewhere in it
}

// An analysis sets aside the few characters whose UTF-8 is of another length
// than their fellows', such as the Kelvin sign among the cases of "k". A match
// holds either an ordinary needle or one of those.
type analysis struct{ odd []rune }

// requiredNeedles returns needles of which each match holds one, or nil.
func requiredNeedles(tree *syntax.Regexp) needles {
	var a analysis
	found := a.shapeOf(tree).inside
	slices.Sort(a.odd)
	for _, r := range slices.Compact(a.odd) {
		if found != nil {
			found = append(found, a.oneOf([]rune{r})...)
		}
	}
	if len(found) > maxNeedles {
		return nil
	}
	return found
}

func (a *analysis) shapeOf(re *syntax.Regexp) shape {
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText,
		syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return shape{whole: needles{{}}}
	case syntax.OpLiteral:
		var s sequence
		for _, r := range re.Rune {
			s.add(a.oneOf(variants(r, re.Flags)))
		}
		return s.shape()
	case syntax.OpCharClass:
		set := a.class(re.Rune)
		return shape{whole: set, inside: rarer(set, firstBytes(re.Rune))}
	case syntax.OpCapture:
		return a.shapeOf(re.Sub[0])
	case syntax.OpPlus:
		return shape{inside: a.shapeOf(re.Sub[0]).inside}
	case syntax.OpQuest:
		return shape{whole: either(a.shapeOf(re.Sub[0]).whole, needles{{}})}
	case syntax.OpConcat:
		return a.concat(re.Sub)
	case syntax.OpAlternate:
		all := a.shapeOf(re.Sub[0])
		for _, sub := range re.Sub[1:] {
			s := a.shapeOf(sub)
			all = shape{whole: either(all.whole, s.whole), inside: either(all.inside, s.inside)}
		}
		return all
	}
	return shape{}
}

func either(a, b needles) needles {
	if a == nil || b == nil || len(a)+len(b) > maxNeedles {
		return nil
	}
	return slices.Concat(a, b)
}

func (a *analysis) concat(subs []*syntax.Regexp) shape {
	var s sequence
	for _, sub := range subs {
		repeats := sub.Op == syntax.OpPlus
		if repeats {
			sub = sub.Sub[0]
		}
		part := a.shapeOf(sub)
		s.best = rarer(s.best, part.inside)
		s.add(part.whole)
		if repeats { // x+ both starts and ends with x
			s.cut()
			s.add(part.whole)
		}
	}
	return s.shape()
}

// A sequence joins parts into runs, and keeps the rarest run.
type sequence struct {
	run, best needles
	broken    bool
}

func (s *sequence) add(part needles) {
	if s.run == nil {
		s.run = needles{{}}
	}
	joined := join(s.run, part)
	if joined == nil {
		s.cut()
		joined = part
	}
	s.run = joined
}

func (s *sequence) cut() { s.best, s.run, s.broken = rarer(s.best, s.run), nil, true }

func (s *sequence) shape() shape {
	if s.broken {
		return shape{inside: rarer(s.best, s.run)}
	}
	return shape{whole: s.run, inside: rarer(s.best, s.run)}
}

// class returns the needle for a character class of modest size.
func (a *analysis) class(ranges []rune) needles {
	var members []rune
	for i := 0; i < len(ranges); i += 2 {
		if len(members)+int(ranges[i+1]-ranges[i]) > 256 {
			return nil
		}
		for r := ranges[i]; r <= ranges[i+1]; r++ {
			members = append(members, r)
		}
	}
	return a.oneOf(members)
}

// firstBytes returns a needle for how the members of any class start.
func firstBytes(ranges []rune) needles {
	var set byteSet
	for i := 0; i < len(ranges); i += 2 {
		low, high := ranges[i], ranges[i+1]
		if low <= utf8.RuneError && utf8.RuneError <= high || !utf8.ValidRune(low) || !utf8.ValidRune(high) {
			return nil
		}
		for b := string(low)[0]; b <= string(high)[0]; b++ {
			if b < utf8.RuneSelf || utf8.RuneStart(b) {
				set.add(b)
			}
		}
	}
	return needles{{set}}
}

// oneOf returns a needle that fits each of the characters that is not odd.
func (a *analysis) oneOf(members []rune) needles {
	const maxOdd = 2
	// U+FFFD also matches any byte that is not UTF-8.
	if len(members) == 0 || slices.ContainsFunc(members, func(r rune) bool { return r == utf8.RuneError || !utf8.ValidRune(r) }) {
		return nil
	}
	n, odd := make(needle, utf8.RuneLen(slices.Min(members))), []rune(nil)
	for _, r := range members {
		if utf8.RuneLen(r) != len(n) {
			odd = append(odd, r)
			continue
		}
		for i, b := range []byte(string(r)) {
			n[i].add(b)
		}
	}
	if len(odd) > maxOdd {
		return nil
	}
	a.odd = append(a.odd, odd...)
	return needles{n}
}
