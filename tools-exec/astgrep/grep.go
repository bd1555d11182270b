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

func (m Match) line() string {
	path := m.Path
	if strings.ContainsFunc(path, unicode.IsControl) {
		path = strconv.Quote(path)
	}
	return fmt.Sprintf("%s:%d:%s", path, m.Line, strings.ReplaceAll(strings.ReplaceAll(m.Text, "\r", ""), "\n", "\n\t"))
}

// Matches holds the first matches of a search, sorted by path.
type Matches struct {
	Matches []Match `json:"matches"`
	// TotalMatches counts all that were found. A search stops at 20,000, and sooner
	// if they are very long.
	TotalMatches int `json:"total_matches"`
	// Truncated says that Matches lacks some, because of a limit.
	Truncated bool `json:"truncated,omitempty"`
	// Notes say why matches may be missing, such as files that were skipped.
	Notes []string `json:"notes,omitempty"`
}

// String returns the matches as ast_grep shows them.
func (m *Matches) String() string {
	if m.TotalMatches == 0 && !m.Truncated {
		return withNotes("No matches.", m.Notes)
	}
	var lines []string
	for _, match := range m.Matches {
		lines = append(lines, match.line())
	}
	for _, note := range m.Notes {
		lines = append(lines, "["+note+"]")
	}
	return strings.Join(lines, "\n")
}

func withNotes(sentence string, notes []string) string {
	return strings.Join(append([]string{sentence}, notes...), " ")
}

// Grep returns as many matches as fit in [core.OutputLimit].
func (e *Engine) Grep(ctx context.Context, args GrepArgs) (*Matches, error) {
	const maxTextBytes = 400
	found, err := e.search(ctx, args)
	if err != nil {
		return nil, err
	}
	result, room := &Matches{Matches: []Match{}, TotalMatches: len(found.records)}, found.room(ctx)
	for _, r := range found.records {
		m := Match{Path: r.File, Line: r.Range.Start.Line + 1, Text: core.Clip(r.Text, maxTextBytes)}
		room -= len(m.line()) + 1
		if room < 0 {
			break
		}
		result.Matches = append(result.Matches, m)
	}
	more := result.TotalMatches - len(result.Matches)
	if found.cut {
		result.Notes = []string{fmt.Sprintf("The search stopped after %d matches. Narrow path or pattern.", result.TotalMatches)}
	} else if more > 0 {
		result.Notes = []string{fmt.Sprintf("%d more matches. Narrow path or pattern.", more)}
	}
	result.Truncated, result.Notes = found.cut || more > 0, append(result.Notes, found.notes...)
	return result, nil
}
