package fstools

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/match"
	"example.com/toolports.git/tools-fs/internal/search"
	"example.com/toolports.git/tools-fs/internal/text"
	"example.com/toolports.git/tools-fs/internal/walk"
)

const (
	maxPatternBytes = 16 << 10
	maxContext      = 1000

	grepAdvice = "pass encoding, such as shift_jis or gbk"
)

// A GrepMode says what a search returns.
type GrepMode string

// The modes. The zero value means GrepLines.
const (
	GrepLines GrepMode = "lines" // the matching lines
	GrepFiles GrepMode = "files" // the files that have one
	GrepCount GrepMode = "count" // how many there are, in all and by file
)

// GrepArgs are the arguments of grep.
type GrepArgs struct {
	Pattern    string   `json:"pattern" desc:"RE2 regular expression, matched against each line"`
	Path       string   `json:"path,omitempty" desc:"File or folder; default: the workspace root"`
	Glob       string   `json:"glob,omitempty" desc:"Only files like this, such as *.go; a leading ! excludes"`
	Literal    bool     `json:"literal,omitempty" desc:"Take the pattern as plain text"`
	IgnoreCase bool     `json:"ignore_case,omitempty"`
	Context    int      `json:"context,omitempty" min:"0" desc:"Lines to show around each match"`
	Mode       GrepMode `json:"mode,omitempty" enum:"lines,files,count" desc:"Default: lines"`
	Offset     int      `json:"offset,omitempty" min:"0" desc:"Results to skip"`
	Limit      int      `json:"limit,omitempty" min:"0"`
	Multiline  bool     `json:"multiline,omitempty" desc:"Let a match span lines; (?s) makes . match a newline"`
	// Encoding is as in [ReadArgs]. Below a folder it passes over the files that are plainly UTF-8.
	Encoding string `json:"encoding,omitempty" desc:"Of the files that are not Unicode"`
}

// Matches is a page of search results, sorted by path.
type Matches struct {
	Mode    GrepMode `json:"mode"`
	Matches []Match  `json:"matches"`
	// TotalLines and TotalFiles cover the whole search, in [GrepCount] mode.
	TotalLines int `json:"total_lines,omitempty"`
	TotalFiles int `json:"total_files,omitempty"`
	// Guessed counts the files in which a guess of the encoding may have missed or garbled a match.
	Guessed int `json:"guessed,omitempty"`
	Paging

	withContext, multiline bool
	globMissed             bool // the glob chose no file, so none was searched
}

// A Match is a line in [GrepLines] mode, and otherwise a file.
type Match struct {
	// Path is relative to the root.
	Path string `json:"path"`
	Line int    `json:"line,omitempty"`
	// Text is the line. A long one is clipped around the match, and marked "…".
	Text string `json:"text,omitempty"`
	// Context says that the line is only near a match.
	Context bool `json:"context,omitempty"`
	// Count is the file's number of matching lines, in [GrepCount] mode.
	Count int `json:"count,omitempty"`
	// InLine is the number of matches in a line that was clipped. AtLeast says
	// that counting them stopped early.
	InLine  int  `json:"in_line,omitempty"`
	AtLeast bool `json:"at_least,omitempty"`
}

// Grep searches a file, or the text files below a folder. A line matches if
// package regexp matches its text, decoded and without its ending, except that an
// accented letter matches however it is stored. No link below the folder is followed.
func (f *Files) Grep(ctx context.Context, args GrepArgs) (*Matches, error) {
	args.Mode = cmp.Or(args.Mode, GrepLines)
	args.Glob = f.fromRoot(args.Glob)
	query, err := args.query()
	if err != nil {
		return nil, err
	}
	query.WholeLines = core.CallFrom(ctx).MaxOutputBytes > 0
	page, err := newPager(ctx, args.Offset)
	if err != nil {
		return nil, err
	}
	page.limit = args.Limit
	page.room -= len(guessedFilesNote(0, grepAdvice))
	m := &Matches{Mode: args.Mode, Matches: []Match{}, withContext: args.Context > 0}
	m.multiline = !args.Multiline && spansLines(args.Pattern, args.Literal)
	found := func(r search.Result) bool { return m.addFile(page, r) }
	if args.Mode == GrepLines {
		query.Room, query.Skip, query.Context = page.room, args.Offset, args.Context
		found = func(r search.Result) bool { return m.addLines(page, r, args.Context) }
	}
	return atExisting(ctx, f, cmp.Or(args.Path, "."), 0, func(ctx context.Context, p *confine.Place) (*Matches, error) {
		if wants := query.Wants; wants != nil && p.Info.Mode.IsDir() {
			m.globMissed = true
			query.Wants = func(item *walk.Item) bool {
				wanted := wants(item)
				if wanted && !item.Type.IsDir() {
					m.globMissed = false
				}
				return wanted
			}
		}
		stats, err := search.Run(ctx, f.root, f.known, p, query, found)
		if err != nil {
			return nil, err
		}
		m.Guessed = stats.Guessed
		m.Paging, err = page.finish(leftOut(stats))
		return unlessFailed(m, err)
	})
}

func leftOut(stats search.Stats) LeftOut {
	return LeftOut{Ignored: stats.Ignored, Denied: stats.Denied, Binary: stats.Binary, Special: stats.Irregular, Unreadable: stats.Unreadable}
}

func spansLines(pattern string, literal bool) bool {
	return strings.Contains(pattern, "\n") || !literal && strings.Contains(strings.ReplaceAll(pattern, `\\`, ""), `\n`)
}

// fromRoot rewrites an absolute glob inside the workspace to start at its root.
func (f *Files) fromRoot(glob string) string {
	if !isAbs(glob) {
		return glob
	}
	rel, inside := f.root.Relative(glob)
	if !inside {
		return glob
	}
	return "/" + rel
}

func (a GrepArgs) query() (q search.Query, err error) {
	switch {
	case a.Mode != GrepLines && a.Mode != GrepFiles && a.Mode != GrepCount:
		return q, core.Errorf(core.ErrInvalidInput, "mode must be lines, files or count")
	case a.Context < 0 || a.Context > maxContext:
		return q, core.Errorf(core.ErrInvalidInput, "context must be from 0 to %d", maxContext)
	case a.Limit < 0:
		return q, core.Errorf(core.ErrInvalidInput, "limit cannot be negative")
	case a.Pattern == "":
		return q, core.Errorf(core.ErrInvalidInput, "the pattern is empty; ^ matches every line")
	case len(a.Pattern) > maxPatternBytes:
		return q, core.Errorf(core.ErrInvalidInput, "the pattern is over %d bytes", maxPatternBytes)
	}
	expr := a.Pattern
	if a.Multiline {
		expr = text.Normalize(expr)
	}
	if a.Literal {
		expr = regexp.QuoteMeta(expr)
	}
	if a.IgnoreCase {
		expr = "(?i)" + expr
	}
	if a.Multiline {
		expr = "(?m)" + expr
	}
	if q.Pattern, err = match.CompileText(expr); err != nil {
		why := err.Error()
		if e, ok := errors.AsType[*syntax.Error](err); ok {
			why = e.Code.String() + " in " + confine.Quote(e.Expr)
		}
		return q, core.Errorf(core.ErrInvalidInput, "the pattern is not valid RE2 (%s); for plain text pass literal", why)
	}
	if q.Encoding, err = text.Lookup(a.Encoding); err != nil {
		return q, err
	}
	q.FirstOnly, q.Multiline = a.Mode == GrepFiles, a.Multiline
	if a.Glob != "" {
		q.Wants, err = fileFilter(a.Glob)
	}
	return q, err
}

// fileFilter reads a glob as ignore files do: without a slash it is a name at
// any depth. With one, it may start at the root or at the folder searched.
func fileFilter(pattern string) (func(*walk.Item) bool, error) {
	pattern, exclude := strings.CutPrefix(pattern, "!")
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	glob, err := walk.NewGlob(strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/"))
	return func(item *walk.Item) bool {
		if item.Type.IsDir() && !exclude {
			return true
		}
		return exclude != (glob.Match(item.Below) || item.Path != item.Below && glob.Match(item.Path))
	}, err
}

// addFile goes on after the page is full only to complete the totals.
func (m *Matches) addFile(page *pager, r search.Result) bool {
	file := Match{Path: r.Path}
	if m.Mode == GrepCount {
		file.Count = r.Count
		m.TotalLines, m.TotalFiles = m.TotalLines+r.Count, m.TotalFiles+1
	}
	if !page.skips() && !page.full && page.fits(file.line()) {
		m.Matches = append(m.Matches, file)
	}
	return !page.full || m.Mode == GrepCount
}

// addLines takes each match together with the context above it. The first match
// of a page gives up as much of that as it must.
func (m *Matches) addLines(page *pager, r search.Result, context int) bool {
	page.seen += r.Count
	var above []Match
	lastMatch := -context - 1
	for _, l := range r.Lines {
		line := Match{Path: r.Path, Line: l.Number, Text: l.Text, Context: l.Context, InLine: l.Matches, AtLeast: l.AtLeast}
		cost := len(line.line()) + len("\n")
		if !l.Context && context > 0 {
			cost += len("--\n")
		}
		page.room -= cost
		if l.Context && l.Number > lastMatch+context {
			above = append(above, line)
			continue
		}
		for ; page.room < 0 && page.taken == 0 && len(above) > 0; above = above[1:] {
			page.room += len(above[0].line()) + len("\n")
		}
		page.full = page.room < 0 && page.taken > 0 || !l.Context && page.atLimit()
		if page.full {
			return false
		}
		m.Matches, above = append(append(m.Matches, above...), line), nil
		if !l.Context {
			page.taken, lastMatch = page.taken+1, l.Number
		}
	}
	// A file's search stops only once it has more lines than a page can take.
	page.full = r.Cut
	return !page.full
}

func (m Match) line() string {
	path := display(m.Path)
	switch {
	case m.Count > 0:
		return path + ":" + strconv.Itoa(m.Count)
	case m.Line == 0:
		return path
	case m.Context:
		return path + "-" + strconv.Itoa(m.Line) + "-" + m.Text
	default:
		return path + ":" + strconv.Itoa(m.Line) + ":" + m.Text + m.countNote()
	}
}

// countNote tells of the matches that a clipped line may hide.
func (m Match) countNote() string {
	switch {
	case m.AtLeast:
		return " [" + strconv.Itoa(m.InLine) + " or more matches in this line]"
	case m.InLine > 1:
		return " [" + strconv.Itoa(m.InLine) + " matches in this line]"
	}
	return ""
}

// String returns the page as grep shows it.
func (m *Matches) String() string {
	lines := make([]string, 0, len(m.Matches)+3)
	switch {
	case m.Mode == GrepCount:
		lines = append(lines, strconv.Itoa(m.TotalLines)+" matching lines in "+strconv.Itoa(m.TotalFiles)+" files")
	case len(m.Matches) == 0 && m.LeftOut.Unreadable > 0:
		lines = append(lines, nothingReadable)
	case m.globMissed:
	case len(m.Matches) == 0 && m.multiline:
		lines = append(lines, "no matches; a match cannot span lines unless multiline is set")
	case len(m.Matches) == 0:
		lines = append(lines, "no matches")
	}
	if m.globMissed && m.LeftOut.Unreadable == 0 {
		lines = append(lines, "no file fits the glob, so none was searched; write several as *.{ts,js}")
	}
	for i, match := range m.Matches {
		if m.withContext && m.Mode == GrepLines && i > 0 && (match.Path != m.Matches[i-1].Path || match.Line != m.Matches[i-1].Line+1) {
			lines = append(lines, "--")
		}
		lines = append(lines, match.line())
	}
	if m.Guessed > 0 {
		lines = append(lines, guessedFilesNote(m.Guessed, grepAdvice))
	}
	return m.close(lines, "")
}
