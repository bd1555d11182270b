package astgrep

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"example.com/toolports.git/core"
)

// GrepArgs are the arguments of ast_grep.
type GrepArgs struct {
	Pattern string `json:"pattern" desc:"Code in which $A matches one node and $$$A any number, such as: fetch($URL, $$$REST)"`
	Lang    string `json:"lang,omitempty" desc:"Such as go, python or tsx. The default is each file's own."`
	Path    string `json:"path,omitempty" desc:"A file or folder."`
}

// A Match is one piece of code.
type Match struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	// Text is the start of the code.
	Text string `json:"text"`
}

func (m Match) String() string {
	path := m.Path
	if strings.ContainsFunc(path, unicode.IsControl) {
		path = strconv.Quote(path)
	}
	return fmt.Sprintf("%s:%d:%s", path, m.Line, strings.ReplaceAll(strings.ReplaceAll(m.Text, "\r", ""), "\n", "\n\t"))
}

// A GrepResult holds the first matches, sorted by path.
type GrepResult struct {
	Matches []Match `json:"matches"`
	// Total counts all matches, or with Partial those found before the search stopped.
	Total   int  `json:"total"`
	Partial bool `json:"partial,omitempty"`
	// Warning says why matches may be missing, such as files that were skipped.
	Warning string `json:"warning,omitempty"`
}

func (r GrepResult) String() string {
	var lines []string
	for _, m := range r.Matches {
		lines = append(lines, m.String())
	}
	switch {
	case r.Partial:
		lines = append(lines, fmt.Sprintf("[The search stopped after %d matches. Narrow path or pattern.]", r.Total))
	case r.Total == 0:
		return strings.TrimSpace("No matches. " + r.Warning)
	case r.Total > len(r.Matches):
		lines = append(lines, fmt.Sprintf("[%d more matches. Narrow path or pattern.]", r.Total-len(r.Matches)))
	}
	if r.Warning != "" {
		lines = append(lines, "["+r.Warning+"]")
	}
	return strings.Join(lines, "\n")
}

// Grep returns as many matches as fit in [core.OutputLimit].
func (e *Engine) Grep(ctx context.Context, args GrepArgs) (GrepResult, error) {
	const maxTextBytes, noteBytes = 400, 100
	found, err := e.search(ctx, args)
	if err != nil {
		return GrepResult{}, err
	}
	result := GrepResult{Matches: []Match{}, Total: len(found.records), Partial: found.cut, Warning: found.warning}
	room := core.OutputLimit(ctx) - noteBytes - len(found.warning)
	for _, r := range found.records {
		m := Match{Path: r.File, Line: r.Range.Start.Line + 1, Text: core.Clip(r.Text, maxTextBytes)}
		if room -= len(m.String()) + 1; room < 0 {
			break
		}
		result.Matches = append(result.Matches, m)
	}
	return result, nil
}
