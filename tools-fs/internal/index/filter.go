package index

import (
	"regexp/syntax"
	"slices"
	"strings"
)

const (
	// A part of a pattern is spelled out while it has at most maxSpellings, and parts are
	// joined up to maxRunBytes. More would cost time and rule out hardly any more files.
	maxSpellings = 16
	maxRunBytes  = 64
)

// A Filter is what a file must hold for a pattern to match in it. A nil Filter has
// every file read.
type Filter struct {
	need need
	// Applies, if set, says whether a text file of some size may be passed over.
	Applies func(fileBytes int64) bool
}

// NewFilter returns the filter of an expression in the syntax of package regexp.
func NewFilter(expr string) *Filter {
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil
	}
	return &Filter{need: partOf(tree.Simplify()).needs()}
}

func (f *Filter) excludes(r *record) bool {
	return !f.need.metBy(r.trigrams) && (f.Applies == nil || f.Applies(r.version.Size()))
}

// A need is met by a set that has all its hashes, and meets a need of each of its choices.
// The zero value is met by any.
type need struct {
	hashes  []uint32
	choices [][]need
}

func (n *need) metBy(set trigrams) bool {
	for _, h := range n.hashes {
		if !set.has(h) {
			return false
		}
	}
	for _, choice := range n.choices {
		if !slices.ContainsFunc(choice, func(option need) bool { return option.metBy(set) }) {
			return false
		}
	}
	return true
}

func (n *need) add(more need) {
	n.hashes = append(n.hashes, more.hashes...)
	n.choices = append(n.choices, more.choices...)
}

func anyOf(options []need) need {
	switch {
	case slices.ContainsFunc(options, func(n need) bool { return n.hashes == nil && n.choices == nil }):
		return need{}
	case len(options) == 1:
		return options[0]
	}
	return need{choices: [][]need{options}}
}

// needOf leaves out line endings, which a search sees as "\n" however they are stored.
func needOf(folded string) (n need) {
	var window uint32
	length := 0
	for _, b := range []byte(folded) {
		window = window<<8 | uint32(b)
		length++
		if b == '\n' || b == '\r' {
			length = 0
		}
		if length >= 3 {
			n.hashes = append(n.hashes, hash(window))
		}
	}
	return n
}

// A part is what is known of the text that an expression matches: either all its
// folded spellings, or a need. The zero value says nothing.
type part struct {
	spellings []string
	need      need
}

func (p part) needs() need {
	if p.spellings == nil {
		return p.need
	}
	var options []need
	for _, spelling := range p.spellings {
		options = append(options, needOf(spelling))
	}
	return anyOf(options)
}

func spelled(spellings ...string) part { return part{spellings: spellings} }

func partOf(re *syntax.Regexp) part {
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText,
		syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return spelled("")
	case syntax.OpLiteral:
		return spelled(strings.Map(fold, string(re.Rune)))
	case syntax.OpCharClass:
		return classOf(re.Rune)
	case syntax.OpCapture:
		return partOf(re.Sub[0])
	case syntax.OpPlus:
		return part{need: partOf(re.Sub[0]).needs()}
	case syntax.OpQuest:
		return either([]part{partOf(re.Sub[0]), spelled("")})
	case syntax.OpConcat:
		return sequence(partsOf(re.Sub))
	case syntax.OpAlternate:
		return either(partsOf(re.Sub))
	}
	return part{}
}

func partsOf(subs []*syntax.Regexp) (parts []part) {
	for _, sub := range subs {
		parts = append(parts, partOf(sub))
	}
	return parts
}

func classOf(ranges []rune) part {
	const maxMembers = 8
	var members []string
	for i := 0; i < len(ranges); i += 2 {
		if len(members)+int(ranges[i+1]-ranges[i]) >= maxMembers {
			return part{}
		}
		for r := ranges[i]; r <= ranges[i+1]; r++ {
			members = append(members, string(fold(r)))
		}
	}
	slices.Sort(members)
	return spelled(slices.Compact(members)...)
}

func either(parts []part) part {
	var spellings []string
	var options []need
	complete := true
	for _, p := range parts {
		spellings = append(spellings, p.spellings...)
		options = append(options, p.needs())
		complete = complete && p.spellings != nil
	}
	if complete && len(spellings) <= maxSpellings {
		return spelled(spellings...)
	}
	return part{need: anyOf(options)}
}

// sequence joins neighbours into runs, so that the trigrams across their borders count.
func sequence(parts []part) part {
	var all need
	run, whole := spelled(""), true
	for _, p := range parts {
		if joined := join(run.spellings, p.spellings); joined != nil {
			run = spelled(joined...)
			continue
		}
		all.add(run.needs())
		run, whole = p, false
	}
	if whole {
		return run
	}
	all.add(run.needs())
	return part{need: all}
}

// join returns each of heads followed by each of tails, or nil if that is unknown or too much.
func join(heads, tails []string) (joined []string) {
	if len(heads)*len(tails) > maxSpellings {
		return nil
	}
	for _, head := range heads {
		if len(head) > maxRunBytes {
			return nil
		}
		for _, tail := range tails {
			joined = append(joined, head+tail)
		}
	}
	return joined
}
