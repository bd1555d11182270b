package jschild

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/toolports.git/core"
)

const (
	maxFrames    = 6
	maxLineBytes = 160
)

// The engine gives all scripts one file name. So each starts below the lines of those
// before it, and a line's number tells its cell too.
type sources struct {
	cells []source
	taken int
}

type source struct {
	cell  int
	first int
	lines []string
}

// add returns the blank lines that go before a cell.
func (s *sources) add(cell int, code string) string {
	padding := strings.Repeat("\n", s.taken)
	lines := strings.Split(code, "\n")
	s.cells = append(s.cells, source{cell: cell, first: s.taken + 1, lines: lines})
	s.taken += len(lines)
	return padding
}

// trace turns the engine's stack into the cells' own lines, the innermost first.
func (s *sources) trace(stack string) string {
	var frames []string
	for _, match := range regexp.MustCompile(`<eval>:(\d+)`).FindAllStringSubmatch(stack, -1) {
		number, _ := strconv.Atoi(match[1]) // one that is too large is in no cell
		frame := s.describe(number)
		if frame != "" && !slices.Contains(frames, frame) && len(frames) < maxFrames {
			frames = append(frames, frame)
		}
	}
	return strings.Join(frames, "")
}

func (s *sources) describe(number int) string {
	for i, c := range s.cells {
		index := number - c.first
		if index < 0 || index >= len(c.lines) {
			continue
		}
		place := fmt.Sprintf("line %d", index+1)
		if i < len(s.cells)-1 {
			place += fmt.Sprintf(" of cell %d", c.cell)
		}
		return "\n  at " + place + ": " + core.Clip(strings.TrimSpace(c.lines[index]), maxLineBytes)
	}
	return ""
}
