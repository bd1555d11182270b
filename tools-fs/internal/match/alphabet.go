package match

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// Classes with a fixed meaning.
const (
	classDecode  = iota // a byte that says nothing alone: "\r", or one beyond ASCII
	classLineEnd        // "\n"
	firstClass
)

// An alphabet groups the characters that a program cannot tell apart, which
// keeps the automaton's table narrow.
type alphabet struct {
	ofByte [256]int32
	// ofShort spares a search for Greek, Cyrillic and all else that takes two bytes.
	ofShort [0x800]int32
	// Each range of characters begins at one of starts, and has one class.
	starts  []rune
	classes []int32
	// samples holds one character of each class.
	samples []rune
}

func newAlphabet(prog *syntax.Prog) *alphabet {
	sets := characterSets(prog)
	a := &alphabet{starts: []rune{0}, samples: []rune{classDecode: 0, classLineEnd: -1}}
	for _, set := range sets {
		for i := 0; i < len(set); i += 2 {
			a.starts = append(a.starts, set[i], set[i+1]+1)
		}
	}
	slices.Sort(a.starts)
	a.starts = slices.Compact(a.starts)

	// Each set splits every class into its part inside and its part outside.
	a.classes = make([]int32, len(a.starts))
	next := int32(1)
	for _, set := range sets {
		inside := map[int32]int32{}
		for i := 0; i < len(set); i += 2 {
			for r := a.rangeOf(set[i]); a.starts[r] <= set[i+1]; r++ {
				if inside[a.classes[r]] == 0 {
					inside[a.classes[r]] = next
					next++
				}
				a.classes[r] = inside[a.classes[r]]
			}
		}
	}
	dense := map[int32]int32{}
	for r, class := range a.classes {
		if dense[class] == 0 {
			dense[class] = int32(len(a.samples))
			a.samples = append(a.samples, a.starts[r])
		}
		a.classes[r] = dense[class]
	}
	for r, at := rune(0), 0; int(r) < len(a.ofShort); r++ {
		if at+1 < len(a.starts) && a.starts[at+1] == r {
			at++
		}
		a.ofShort[r] = a.classes[at]
	}
	copy(a.ofByte[:utf8.RuneSelf], a.ofShort[:])
	a.ofByte['\r'], a.ofByte['\n'] = classDecode, classLineEnd
	return a
}

// characterSets returns the distinct sets that a program tests, as ranges.
func characterSets(prog *syntax.Prog) [][]rune {
	sets := [][]rune{{'0', '9', 'A', 'Z', '_', '_', 'a', 'z'}, {'\n', '\n'}}
	single, seen := map[rune]bool{}, map[*rune]bool{}
	for _, inst := range prog.Inst {
		switch {
		case len(inst.Rune) == 1:
			for _, r := range variants(inst.Rune[0], syntax.Flags(inst.Arg)) {
				if !single[r] {
					single[r], sets = true, append(sets, []rune{r, r})
				}
			}
		case len(inst.Rune) > 1 && !seen[&inst.Rune[0]]: // the copies in x{100} share their ranges
			seen[&inst.Rune[0]], sets = true, append(sets, inst.Rune)
		}
	}
	return sets
}

// variants returns r, and its other cases if the flags fold them.
func variants(r rune, flags syntax.Flags) []rune {
	all := []rune{r}
	for other := unicode.SimpleFold(r); flags&syntax.FoldCase != 0 && other != r; other = unicode.SimpleFold(other) {
		all = append(all, other)
	}
	return all
}

func (a *alphabet) rangeOf(r rune) int {
	i, exact := slices.BinarySearch(a.starts, r)
	if !exact {
		i--
	}
	return i
}

func (a *alphabet) classOf(r rune) int32 {
	if int(r) < len(a.ofShort) {
		return a.ofShort[r]
	}
	return a.classes[a.rangeOf(r)]
}

// next returns the class and size of the character, or line ending, that starts text.
func (a *alphabet) next(text []byte) (class int32, size int) {
	if class := a.ofByte[text[0]]; class != classDecode {
		return class, 1
	}
	if text[0] == '\r' && len(text) > 1 && text[1] == '\n' {
		return classLineEnd, 2
	}
	r, size := utf8.DecodeRune(text)
	return a.classOf(r), size
}
