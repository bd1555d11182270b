package gittools

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/session"
)

const (
	defaultCommits = 20
	maxCommits     = 1000
)

// LogArgs are the arguments of git_log.
type LogArgs struct {
	Ref      string   `json:"ref,omitempty" desc:"A commit or a range a..b; default HEAD"`
	Paths    []string `json:"paths,omitempty"`
	Grep     string   `json:"grep,omitempty" desc:"Plain text in the message"`
	Contains string   `json:"contains,omitempty" desc:"Plain text that the commit adds or removes"`
	Author   string   `json:"author,omitempty"`
	Since    string   `json:"since,omitempty" desc:"Such as 2024-05-31 or 2 weeks ago"`
	Limit    int      `json:"limit,omitempty" min:"0" desc:"Default 20"`
	Offset   int      `json:"offset,omitempty" min:"0"`
}

// A Commit describes one commit. Its time is the author's.
type Commit struct {
	ID      string    `json:"id"`
	Parents []string  `json:"parents,omitempty"`
	Author  string    `json:"author"`
	Email   string    `json:"email"`
	Time    time.Time `json:"time"`
	Subject string    `json:"subject"`
}

func (c Commit) line() string {
	return fmt.Sprintf("%s %s %s: %s", short(c.ID), c.Time.Format(time.DateOnly), c.Author, c.Subject)
}

// A Log is a page of commits, the newest first.
type Log struct {
	Commits []Commit `json:"commits"`
	// Unborn says that the current branch has no commits yet.
	Unborn bool `json:"unborn,omitempty"`
	Paging
}

// String returns the page as git_log shows it.
func (l *Log) String() string {
	if l.Unborn {
		return "No commits yet."
	}
	return chomp(cmp.Or(lines(l.Commits), "No commits match.\n") + l.note())
}

// Log lists commits. Grep, Author and Contains are plain text, in any letter case.
func (r *Repo) Log(ctx context.Context, args LogArgs) (*Log, error) {
	return pointer(reading(ctx, r, args, call.log))
}

func (c call) log(ctx context.Context, args LogArgs) (Log, error) {
	l := Log{Commits: []Commit{}}
	specs, err := c.pathspecs(args.Paths)
	filters, filterErr := args.filters(time.Now())
	if err = cmp.Or(err, filterErr); err != nil {
		return l, err
	}
	if cmp.Or(args.Ref, "HEAD") == "HEAD" {
		if head, err := c.head(ctx); head == "" {
			l.Unborn = true
			return l, err
		}
	}
	left, right, dots := splitRange(cmp.Or(args.Ref, "HEAD"))
	if left, err = c.resolveCommit(ctx, left); err == nil && dots != "" {
		right, err = c.resolveCommit(ctx, right)
	}
	if err != nil {
		return l, err
	}
	limit, skip := min(cmp.Or(max(args.Limit, 0), defaultCommits), maxCommits), min(max(args.Offset, 0), 1<<30)
	window := []string{"--skip=" + strconv.Itoa(skip), "--max-count=" + strconv.Itoa(limit+1), left + dots + right}
	if args.Contains != "" {
		ids, err := c.commitsWithText(ctx, args.Contains, slices.Concat(filters, []string{left + dots + right}, specs), []string{left, cmp.Or(right, left)}, skip+limit+1)
		if err != nil || len(ids) <= skip {
			return l, err
		}
		filters, window, specs = nil, append([]string{"--no-walk=unsorted"}, ids[skip:]...), []string{"--"}
	}
	commits, err := c.commits(ctx, slices.Concat(filters, window, specs)...)
	page := newPager(ctx, 0, 0)
	for i, commit := range commits {
		if i == limit || !page.take(commit.line()+"\n") {
			l.NextOffset = skip + i
			break
		}
		l.Commits = append(l.Commits, commit)
	}
	return l, err
}

// commitsWithText counts a commit only for a file that may be shown. Or the answer would tell,
// a guess at a time, what a protected file holds.
func (c call) commitsWithText(ctx context.Context, text string, selection, tips []string, limit int) (ids []string, _ error) {
	aliases, err := c.aliases(ctx, nil, tips...)
	if err = cmp.Or(checkText("contains", text), err); err != nil {
		return nil, err
	}
	inner, enough := context.WithCancel(ctx)
	defer enough()
	cmd := session.Args(append([]string{"log", "-z", "--format=/%H", "--name-only", "--no-renames", "--no-textconv", "--no-ext-diff", "-S" + text}, selection...)...)
	var commit string
	err = c.Each(inner, cmd, 0, func(field string, _ int) {
		field = strings.TrimPrefix(field, "\n")
		if id, isCommit := strings.CutPrefix(field, "/"); isCommit && isID(id) { // no path starts with a slash
			commit = id
		} else if commit != "" && len(ids) < limit && c.allows(field, core.ReadAccess) && !aliases[field] {
			ids, commit = append(ids, commit), ""
		}
		if len(ids) == limit {
			enough()
		}
	})
	if len(ids) == limit {
		return ids, nil
	}
	return ids, err
}

func (a LogArgs) filters(now time.Time) ([]string, error) {
	filters := []string{"--fixed-strings", "--regexp-ignore-case"}
	if a.Grep != "" {
		filters = append(filters, "--grep="+a.Grep)
	}
	if a.Author != "" {
		filters = append(filters, "--author="+a.Author)
	}
	if a.Since != "" {
		since, ok := parseSince(a.Since, now)
		if !ok {
			return nil, core.Errorf(core.ErrInvalidInput, `since is %s; give a date such as 2024-05-31, an RFC 3339 time, or an age such as "2 weeks ago"`, quote(a.Since))
		}
		filters = append(filters, "--max-age="+strconv.FormatInt(max(since.Unix(), 0), 10))
	}
	return filters, cmp.Or(checkText("grep", a.Grep), checkText("author", a.Author))
}

var age = regexp.MustCompile(`^(\d{1,6})[ .]?(second|minute|hour|day|week|month|year)s?([ .]ago)?$`)

// parseSince is ours because git takes any text for some date, and says nothing.
func parseSince(text string, now time.Time) (time.Time, bool) {
	for _, format := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04"} {
		if t, err := time.ParseInLocation(format, text, now.Location()); err == nil {
			return t, true
		}
	}
	text = strings.ToLower(strings.TrimSpace(text))
	if back, ok := map[string]int{"today": 0, "yesterday": 1}[text]; ok {
		return time.Date(now.Year(), now.Month(), now.Day()-back, 0, 0, 0, 0, now.Location()), true
	}
	m := age.FindStringSubmatch(text)
	if m == nil {
		return now, false
	}
	n, _ := strconv.Atoi(m[1]) // it has at most six digits
	back := map[string]int{m[2]: n}
	clock := time.Duration(back["hour"]*3600+back["minute"]*60+back["second"]) * time.Second
	return now.AddDate(-back["year"], -back["month"], -back["day"]-7*back["week"]).Add(-clock), true
}

// commits runs git log with more arguments.
func (c call) commits(ctx context.Context, args ...string) (all []Commit, _ error) {
	var f []string
	cmd := session.Command{Args: append([]string{"log", "-z", "--no-mailmap", "--format=%H%x00%P%x00%an%x00%ae%x00%aI%x00%s"}, args...)}
	err := c.Each(ctx, cmd, 0, func(field string, cut int) {
		f = append(f, printable(field, cut))
		if len(f) == 6 {
			when, _ := time.Parse(time.RFC3339, f[4]) // a broken date stays zero
			all, f = append(all, Commit{ID: f[0], Parents: strings.Fields(f[1]), Author: f[2], Email: f[3], Time: when, Subject: f[5]}), nil
		}
	})
	return all, err
}
