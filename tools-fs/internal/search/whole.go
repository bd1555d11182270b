package search

import (
	"bytes"
	"sort"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/budget"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/match"
)

const (
	maxWholeBytes   = 32 << 20
	maxWholeMatches = 250_000
	// wholeCopies is a file's bytes, its text, and the places of its matches.
	wholeCopies = 4
)

// errTooLarge makes a file count as one that could not be read.
var errTooLarge = core.Errorf(core.ErrTooLarge, "the file is too large, or has too many matches, for a search across lines")

// searchWhole finds the matches that may span lines.
func (s *scanner) searchWhole(f *confine.File) error {
	release, err := budget.Reserve(s.ctx, wholeCopies*min(f.Info.Size, maxWholeBytes))
	if err != nil {
		return err
	}
	defer release()
	raw, fits, err := f.ReadAll(maxWholeBytes)
	if err != nil {
		return err
	}
	doc, isText := s.encodingOf(raw[:min(len(raw), blockBytes)]).Parse(raw)
	expression := s.finder.ForWhole(len(raw))
	if !fits || !isText || expression == nil {
		return errTooLarge
	}
	lines := []byte(doc.Text)
	matches := expression.FindAllIndex(lines, maxWholeMatches+1)
	if len(matches) > maxWholeMatches {
		return errTooLarge
	}
	if s.beyondASCII || len(matches) > 0 {
		s.noteGuess(raw)
	}
	next := 0 // the start of the first line that has not been dealt with
	for i, m := range matches {
		if m[0] == len(lines) && (len(lines) == 0 || lines[len(lines)-1] == '\n') { // there is no line after the last
			break
		}
		last := max(m[0], m[1]-1)
		for start := next + match.LineStart(lines[next:], max(m[0]-next, 0)); start <= last && start < len(lines) && !s.done(); start = next {
			line, _, ended := bytes.Cut(lines[start:], []byte{'\n'})
			found := Line{Text: s.show(line, min(m[0]-start, len(line)-shownBytes/2))}
			if s.clips(line) {
				found.Matches = sort.Search(len(matches)-i, func(n int) bool { return matches[i+n][0] > start+len(line) })
			}
			s.takeLine(lines, next, start, found)
			next = start + len(line)
			if ended {
				next++
			}
		}
	}
	s.collectTrailing(lines, next, len(lines))
	return nil
}

// takeLine counts the line at start, which follows lines from an offset on that have no match.
func (s *scanner) takeLine(lines []byte, from, start int, found Line) {
	s.Count++
	if s.room > 0 && s.Count > s.skip {
		s.collectTrailing(lines, from, start)
		s.collectMatch(s.linesBefore(lines, start), found)
	}
}
