package match

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxAccentedClass is the most characters beyond ASCII that a class may list and still
// have their decomposed forms added. A larger one, such as \pL or [^"], names no accent.
const maxAccentedClass = 128

// CompileText is [Compile] for people's text: an accented letter in the expression
// matches whether it is stored as one character or as a letter and its marks.
func CompileText(expr string) (*Pattern, error) {
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	if !addSpellings(tree) {
		return Compile(expr)
	}
	return Compile(tree.String())
}

// addSpellings rewrites a tree in place, and reports whether it changed.
func addSpellings(re *syntax.Regexp) (changed bool) {
	var wider *syntax.Regexp
	switch re.Op {
	case syntax.OpLiteral:
		wider = literalSpellings(re)
	case syntax.OpCharClass:
		wider = classSpellings(re)
	default:
		for _, sub := range re.Sub {
			changed = addSpellings(sub) || changed
		}
	}
	if wider != nil {
		*re = *wider
	}
	return changed || wider != nil
}

func literal(text string, flags syntax.Flags) *syntax.Regexp {
	return &syntax.Regexp{Op: syntax.OpLiteral, Rune: []rune(text), Flags: flags}
}

// literalSpellings returns nil if the literal has only one spelling.
func literalSpellings(re *syntax.Regexp) *syntax.Regexp {
	rest := string(re.Rune)
	if norm.NFC.IsNormalString(rest) && norm.NFD.IsNormalString(rest) {
		return nil
	}
	all := &syntax.Regexp{Op: syntax.OpConcat}
	for rest != "" {
		letter := rest[:norm.NFC.NextBoundaryInString(rest, true)]
		rest = rest[len(letter):]
		spellings := []string{letter, norm.NFC.String(letter), norm.NFD.String(letter)}
		slices.Sort(spellings)
		either := &syntax.Regexp{Op: syntax.OpAlternate}
		for _, spelling := range slices.Compact(spellings) {
			either.Sub = append(either.Sub, literal(spelling, re.Flags))
		}
		if len(either.Sub) == 1 {
			either = either.Sub[0]
		}
		all.Sub = append(all.Sub, either)
	}
	return all
}

// classSpellings returns nil unless the class lists accented letters.
func classSpellings(re *syntax.Regexp) *syntax.Regexp {
	either, listed := &syntax.Regexp{Op: syntax.OpAlternate}, 0
	for i := 0; i < len(re.Rune); i += 2 {
		for r := max(re.Rune[i], utf8.RuneSelf); r <= re.Rune[i+1]; r++ {
			listed++
			if listed > maxAccentedClass {
				return nil
			}
			if parts := norm.NFD.String(string(r)); utf8.RuneCountInString(parts) > 1 {
				either.Sub = append(either.Sub, literal(parts, 0))
			}
		}
	}
	if either.Sub == nil {
		return nil
	}
	// The class comes last, or its bare letter would win and leave the mark behind.
	either.Sub = append(either.Sub, &syntax.Regexp{Op: syntax.OpCharClass, Rune: slices.Clone(re.Rune)})
	return either
}

// BeyondASCII reports whether the pattern tells some characters beyond ASCII from
// others, so that what it finds depends on how a file is decoded.
func (p *Pattern) BeyondASCII() bool {
	const longS, kelvin = '\u017f', '\u212a' // ignoring the case of s and k brings these in
	a := p.alphabet
	for i, start := range a.starts {
		isFoldedASCII := (start == longS || start == kelvin) && i+1 < len(a.starts) && a.starts[i+1] == start+1
		if start >= utf8.RuneSelf && start <= utf8.MaxRune && !isFoldedASCII && a.classes[i] != a.classOf(utf8.RuneSelf) {
			return true
		}
	}
	return false
}
