package search

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"example.com/toolports.git/tools-fs/internal/match"
	"example.com/toolports.git/tools-fs/internal/text"
)

// countTo moves the line count to the start of a line in the block.
func (s *scanner) countTo(lines []byte, start int) {
	s.number += bytes.Count(lines[s.counted:start], []byte{'\n'})
	s.counted = start
}

// linesBefore moves the line count to start, and returns the context above it.
func (s *scanner) linesBefore(lines []byte, start int) []Line {
	s.countTo(lines, start)
	var before []Line
	for end := start; end > 0 && len(before) < s.context; end = start {
		start = match.LineStart(lines, end-1)
		before = append(before, Line{Number: s.number - 1 - len(before), Text: s.show(lines[start:end], 0), Context: true})
	}
	slices.Reverse(before)
	return append(slices.Clip(lastOf(s.previous, s.context-len(before))), before...)
}

func lastOf(lines []Line, n int) []Line { return lines[max(len(lines)-n, 0):] }

// collectMatch adds the line that the count stands at, after its context.
func (s *scanner) collectMatch(before []Line, found Line) {
	for _, line := range before {
		if len(s.Lines) == 0 || line.Number > s.Lines[len(s.Lines)-1].Number {
			s.collect(line)
		}
	}
	found.Number = s.number
	s.collect(found)
	s.trailing = s.context
}

// collectTrailing adds the context below the last match, from lines[from:to].
func (s *scanner) collectTrailing(lines []byte, from, to int) {
	for line := range bytes.Lines(lines[from:to]) {
		if s.trailing == 0 {
			return
		}
		s.countTo(lines, from)
		s.collect(Line{Number: s.number, Text: s.show(line, 0), Context: true})
		s.trailing--
		from += len(line)
	}
}

func (s *scanner) collect(line Line) {
	s.Lines = append(s.Lines, line)
	s.size += len(line.Text) + len("p:1:\n")
}

// showMatch returns a line that matches. A long one is clipped around its match.
func (s *scanner) showMatch(line []byte) Line {
	s.noteGuess(line)
	if body := withoutEnding(line); s.clips(body) {
		return Line{Text: s.show(line, s.finder.Locate(body)), Count: s.finder.CountIn(body)}
	}
	return Line{Text: s.show(line, 0)}
}

// clips reports whether a line is too long to be shown whole.
func (s *scanner) clips(line []byte) bool {
	return len(line) > shownBytes && (!s.wholeLines || len(line) > wholeLineBytes)
}

// show returns a line without its ending, clipped around an offset.
func (s *scanner) show(line []byte, at int) string {
	line, lead := withoutEnding(line), ""
	if s.wholeLines && !s.clips(line) {
		whole, _ := text.Clip(line, utf8.UTFMax*len(line)) // an 8-bit character grows
		return whole
	}
	if start := at - shownBytes/4; start > 0 {
		for i := 0; i < utf8.UTFMax-1 && !utf8.RuneStart(line[start]); i++ {
			start++
		}
		lead, line = "…", line[start:]
	}
	shown, used := text.Clip(line, shownBytes)
	if used < len(line) {
		return lead + shown + "…"
	}
	return lead + shown
}

func withoutEnding(line []byte) []byte {
	if body, ended := bytes.CutSuffix(line, []byte{'\n'}); ended {
		return bytes.TrimSuffix(body, []byte{'\r'})
	}
	return line
}
