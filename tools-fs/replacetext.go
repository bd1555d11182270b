package fstools

import (
	"cmp"
	"context"
	"regexp"
	"strconv"
	"unicode"
	"unicode/utf8"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/match"
	"example.com/toolports.git/tools-fs/internal/search"
	"example.com/toolports.git/tools-fs/internal/text"
)

// ReplaceTextArgs are the arguments of replace_text.
type ReplaceTextArgs struct {
	Pattern     string `json:"pattern" desc:"RE2; it spans lines only if it has \\n"`
	Replacement string `json:"replacement" desc:"${1} is a group, and $$ a dollar, unless literal"`
	Path        string `json:"path,omitempty"`
	Glob        string `json:"glob,omitempty"`
	Literal     bool   `json:"literal,omitempty"`
	Word        bool   `json:"word,omitempty" desc:"Only whole words"`
	Apply       bool   `json:"apply,omitempty"`
}

// ReplaceText replaces every match in the files that [Files.Grep] would search: in all of
// them or none, across a crash too. Without Apply it only shows what it would do.
func (f *Files) ReplaceText(ctx context.Context, args ReplaceTextArgs) (*Rewrite, error) {
	if err := f.checkCall(ctx, confine.Write); err != nil {
		return nil, err
	}
	r := replacer{ReplaceTextArgs: args, multiline: spansLines(args.Pattern, args.Literal)}
	r.Replacement = text.Normalize(r.Replacement)
	query, err := GrepArgs{Pattern: args.Pattern, Glob: f.fromRoot(args.Glob), Literal: args.Literal, Mode: GrepFiles, Multiline: r.multiline}.query()
	if err != nil {
		return nil, err
	}
	r.pattern = query.Pattern
	if err := r.checkGroups(); err != nil {
		return nil, err
	}
	return atExisting(ctx, f, cmp.Or(args.Path, "."), 0, func(ctx context.Context, start *confine.Place) (*Rewrite, error) {
		var paths []string
		stats, err := search.Run(ctx, f.root, f.known, start, query, func(found search.Result) bool {
			paths = append(paths, found.Path)
			return len(paths) <= 100*maxRewriteFiles
		})
		if err != nil {
			return nil, err
		}
		p := f.newPlan(ctx, args.Apply)
		p.report.LeftOut, p.report.Guessed = leftOut(stats), stats.Guessed
		for _, path := range paths {
			if err := p.replace(ctx, path, &r); err != nil {
				return nil, err
			}
		}
		return p.finish(ctx)
	})
}

func (p *plan) replace(ctx context.Context, path string, r *replacer) error {
	c, err := p.open(ctx, path)
	if err != nil {
		return err
	}
	entry := Change{Action: Edited, Path: c.Path}
	if err := p.edit(ctx, c, &entry, r.splices); err != nil {
		return err
	}
	if entry.Count > 0 {
		p.note(entry)
	} else { // as when it has the pattern only as part of a word
		p.drop(c)
	}
	return nil
}

type replacer struct {
	ReplaceTextArgs
	pattern   *match.Pattern
	multiline bool
}

var groupReference = regexp.MustCompile(`\$\$|\$\{(\w+)\}|\$(\w+)|\\(\d)`)

// checkGroups refuses what package regexp would quietly replace with nothing, such as $1x.
func (r *replacer) checkGroups() error {
	if r.Literal {
		return nil
	}
	expression := r.pattern.ForWhole(0)
	for _, found := range groupReference.FindAllStringSubmatch(r.Replacement, -1) {
		name := found[1] + found[2]
		number, notNumber := strconv.Atoi(name + found[3])
		exists := notNumber == nil && number <= expression.NumSubexp() || expression.SubexpIndex(name) >= 0
		switch {
		case found[3] != "" && exists && number > 0:
			return core.Errorf(core.ErrInvalidInput, "write a group in the replacement as ${%d}, not as %s", number, found[0])
		case name != "" && !exists:
			return core.Errorf(core.ErrInvalidInput, "the pattern has no group %s; write ${1}x for a group before a letter, and $$ for a dollar, or pass literal", confine.Quote(name))
		}
	}
	return nil
}

func (r *replacer) splices(d *draft) (splices []text.Splice, _ error) {
	expression := r.pattern.ForWhole(len(d.Text))
	if expression == nil {
		return nil, core.Errorf(core.ErrTooLarge, "%s is too large for so long a pattern; nothing was changed", d.name())
	}
	pieces := d.lines
	if r.multiline {
		pieces = []string{d.Text}
	}
	offset, added := 0, 0
	for _, piece := range pieces {
		matches := expression.FindAllStringSubmatchIndex(piece, maxEditPlaces+1)
		if len(splices)+len(matches) > maxEditPlaces {
			return nil, core.Errorf(core.ErrTooLarge, "%s has over %d matches; nothing was changed", d.name(), maxEditPlaces)
		}
		for _, m := range matches {
			if r.Word && !isWhole(piece, m[0], m[1]) {
				continue
			}
			replacement := r.Replacement
			if !r.Literal {
				replacement = string(expression.ExpandString(nil, r.Replacement, piece, m))
			}
			added += len(replacement)
			if added > MaxFileBytes {
				return nil, d.tooLarge()
			}
			splices = append(splices, text.Splice{Start: offset + m[0], End: offset + m[1], Text: replacement})
		}
		offset += len(piece) + len("\n")
	}
	return splices, nil
}

// isWhole reports whether no word goes on past either end of a match, in any script.
func isWhole(piece string, start, end int) bool {
	inWord := func(r rune, _ int) bool {
		return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)
	}
	joinsLeft := inWord(utf8.DecodeLastRuneInString(piece[:start])) && inWord(utf8.DecodeRuneInString(piece[start:end]))
	joinsRight := inWord(utf8.DecodeRuneInString(piece[end:])) && inWord(utf8.DecodeLastRuneInString(piece[start:end]))
	return start < end && !joinsLeft && !joinsRight
}
