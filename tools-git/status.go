package gittools

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/patch"
	"example.com/toolports.git/tools-git/internal/session"
)

// StatusArgs are the arguments of git_status.
type StatusArgs struct {
	Offset int `json:"offset,omitempty" min:"0"`
}

// A Status is the state of the work tree.
type Status struct {
	Branch   string `json:"branch,omitempty"` // empty if HEAD is detached
	Commit   string `json:"commit,omitempty"` // empty before the first commit
	Upstream string `json:"upstream,omitempty"`
	Ahead    int    `json:"ahead,omitempty"`
	Behind   int    `json:"behind,omitempty"`
	// UpstreamGone says that the upstream was deleted, or never fetched.
	UpstreamGone bool `json:"upstream_gone,omitempty"`
	// Operation is what is in progress: "merge", "rebase", "cherry-pick", "revert" or "bisect".
	Operation string  `json:"operation,omitempty"`
	Entries   []Entry `json:"entries"`
	// Denied counts the entries that the path policy left out.
	Denied int `json:"denied,omitempty"`
	// HasSubmodules says that there are some, whose own files were not looked at.
	HasSubmodules bool `json:"has_submodules,omitempty"`
	Paging
}

// An Entry is a path that differs between HEAD, the index and the work tree.
type Entry struct {
	// Code has the two letters of git status --short: staged, then unstaged.
	Code       string `json:"code"`
	Path       string `json:"path"`
	From       string `json:"from,omitempty"` // before a rename
	Conflicted bool   `json:"conflicted,omitempty"`

	nested    bool         // it is a repository of its own
	committed session.Blob // what HEAD has at the path
}

func (e Entry) line() string {
	if e.Conflicted {
		return e.Code + " " + patch.Display(e.Path) + " (conflict)"
	}
	return e.Code + " " + displayMove(e.From, e.Path)
}

func displayMove(from, to string) string {
	if from == "" {
		return patch.Display(to)
	}
	return patch.Display(from) + " -> " + patch.Display(to)
}

func (e Entry) staged() bool   { return e.Code[0] != ' ' && e.Code[0] != '?' }
func (e Entry) unstaged() bool { return e.Code[1] != ' ' }

// String returns the page as git_status shows it.
func (s *Status) String() string {
	text := "On branch " + s.Branch
	switch {
	case s.Branch == "":
		text = "HEAD detached at " + short(s.Commit)
	case s.Commit == "":
		text += "; no commits yet"
	case s.UpstreamGone:
		text += ", whose upstream " + s.Upstream + " is gone"
	case s.Upstream != "":
		text += fmt.Sprintf(", %d ahead of and %d behind %s", s.Ahead, s.Behind, s.Upstream)
	}
	if s.Operation != "" {
		text += "; a " + s.Operation + " is in progress"
	}
	if len(s.Entries) == 0 && s.Denied == 0 {
		text += "\nThe work tree is clean."
	}
	return chomp(text + "\n" + lines(s.Entries) + deniedNote(s.Denied) + submodulesNote(s.HasSubmodules) + s.note())
}

// Status returns the current branch and the paths that have changed.
func (r *Repo) Status(ctx context.Context, args StatusArgs) (*Status, error) {
	return pointer(reading(ctx, r, args, call.status))
}

func (c call) status(ctx context.Context, args StatusArgs) (Status, error) {
	specs, _ := c.pathspecs(nil) // only paths can be refused
	s, err := c.readStatus(ctx, specs[1:], "--branch", "--untracked-files=normal")
	if err != nil {
		return s, err
	}
	all, page := s.Entries, newPager(ctx, args.Offset, 0)
	s.Entries, s.Operation, s.HasSubmodules = []Entry{}, c.operation(), c.exists(".gitmodules")
	for _, e := range all {
		if !c.allows(e.Path, core.ReadAccess) || e.From != "" && !c.allows(e.From, core.ReadAccess) {
			s.Denied++
			continue
		}
		e.Path, e.From = c.shown(e.Path), strings.TrimPrefix(e.From, c.prefix)
		if page.take(e.line() + "\n") {
			s.Entries = append(s.Entries, e)
		}
	}
	s.Paging = page.Paging
	return s, page.check(0)
}

// readStatus returns every entry, with paths as git gives them.
func (c call) readStatus(ctx context.Context, paths []string, options ...string) (Status, error) {
	read := func(cmd session.Command, paths []string) (Status, error) {
		// To see whether a submodule is dirty, git would run under its configuration.
		cmd.Args = slices.Concat([]string{"status", "--porcelain=v2", "-z", "--ignore-submodules=dirty"}, options, []string{"--"}, paths)
		fields, err := c.Fields(ctx, cmd)
		return parseStatus(fields), err
	}
	s, err := read(session.Command{}, paths)
	if err != nil {
		return s, err
	}
	if c.MasksTracked() {
		unmasked, err := read(session.Command{Unmasked: true}, paths)
		if err != nil {
			return s, err
		}
		s.replaceEntries(unmasked, c.secret)
	}
	behind, err := c.behindLinks(ctx, paths)
	if err != nil || len(behind) == 0 {
		return s, err
	}
	gone, err := read(session.Command{NoWorkTree: true, Unmasked: true}, behind)
	s.replaceEntries(gone, func(path string) bool {
		return slices.ContainsFunc(behind, func(folder string) bool { return covers(folder, path) })
	})
	return s, err
}

// replaceEntries replaces the entries for some paths with those of another status.
func (s *Status) replaceEntries(other Status, wanted func(path string) bool) {
	s.Entries = slices.DeleteFunc(s.Entries, func(e Entry) bool { return wanted(e.Path) })
	for _, e := range other.Entries {
		if wanted(e.Path) {
			s.Entries = append(s.Entries, e)
		}
	}
}

// statusColumns gives the number of columns in each kind of record.
var statusColumns = map[string]int{"1": 9, "2": 10, "u": 11}

func parseStatus(fields []string) (s Status) {
	for i := 0; i < len(fields); i++ {
		kind, rest, _ := strings.Cut(fields[i], " ")
		columns := strings.SplitN(fields[i], " ", statusColumns[kind])
		switch {
		case kind == "#":
			s.readHeader(rest)
		case kind == "?":
			s.Entries = append(s.Entries, Entry{Code: "??", Path: rest, nested: strings.HasSuffix(rest, "/")})
		case len(columns) > 2 && len(columns[1]) == 2:
			e := Entry{Code: strings.ReplaceAll(columns[1], ".", " "), Path: columns[len(columns)-1], Conflicted: kind == "u"}
			e.nested = strings.HasPrefix(columns[2], "S") && e.Code[1] != 'D'
			if kind == "1" && len(columns) == statusColumns[kind] {
				e.committed = session.Blob{Mode: columns[3], ID: columns[6]}
			}
			if kind == "2" && i+1 < len(fields) {
				i++
				e.From = fields[i]
			}
			s.Entries = append(s.Entries, e)
		}
	}
	return s
}

func (s *Status) readHeader(header string) {
	name, value, _ := strings.Cut(header, " ")
	switch {
	case name == "branch.oid" && value != "(initial)":
		s.Commit = value
	case name == "branch.head" && value != "(detached)":
		s.Branch = value
	case name == "branch.upstream":
		s.Upstream, s.UpstreamGone = printable(value, 0), true // unless the counts follow
	case name == "branch.ab":
		_, err := fmt.Sscanf(value, "+%d -%d", &s.Ahead, &s.Behind)
		s.UpstreamGone = err != nil
	}
}

func (c call) operation() string {
	for _, sign := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"BISECT_LOG", "bisect"},
	} {
		if _, err := os.Lstat(filepath.Join(c.Git, sign[0])); err == nil {
			return sign[1]
		}
	}
	// A series is in progress between its picks too. A repository of tables has those refs in no file.
	if todo, _ := c.ReadState("sequencer/todo"); todo != "" { // what cannot be read cannot be continued
		return map[bool]string{true: "revert", false: "cherry-pick"}[strings.HasPrefix(todo, "revert")]
	}
	for ref, operation := range map[string]string{"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"} {
		if c.UsesReftable() && c.hasRef(context.Background(), ref) {
			return operation
		}
	}
	return ""
}
