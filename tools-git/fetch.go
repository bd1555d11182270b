package gittools

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"example.com/toolports.git/tools-git/internal/session"
)

// FetchArgs are the arguments of git_fetch.
type FetchArgs struct {
	Remote string `json:"remote,omitempty"`
}

// Fetched says which remote branches and tags are new, or have moved.
type Fetched struct {
	Remote string `json:"remote"`
	Refs   []Move `json:"refs"`
}

// String returns the result as git_fetch shows it.
func (f *Fetched) String() string {
	const most = 50
	if len(f.Refs) == 0 {
		return "Nothing is new at " + f.Remote + "."
	}
	text := []string{"Fetched " + count(len(f.Refs), "ref") + " from " + f.Remote + "; git_merge brings one in."}
	for _, ref := range f.Refs[:min(len(f.Refs), most)] {
		text = append(text, ref.line())
	}
	return strings.Join(text, "\n")
}

// Fetch updates the remote's branches under refs/remotes, and takes its new tags. It moves
// no local branch, and deletes nothing.
func (r *Repo) Fetch(ctx context.Context, args FetchArgs) (*Fetched, error) {
	return pointer(writing(ctx, r, args, call.fetch))
}

func (c call) fetch(ctx context.Context, args FetchArgs) (Fetched, error) {
	from, err := c.findRemote(args.Remote)
	f := Fetched{Remote: from.name, Refs: []Move{}}
	if err != nil {
		return f, err
	}
	tracking := "refs/remotes/" + from.name + "/"
	before, err := c.refsUnder(ctx, tracking, "refs/tags/")
	if err != nil {
		return f, err
	}
	_, _, err = c.reach(ctx, session.Remote{Name: from.name, URL: from.fetchURL},
		"fetch", "--quiet", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-maintenance", session.RemoteMark, "+refs/heads/*:"+tracking+"*")
	after, listErr := c.refsUnder(ctx, tracking, "refs/tags/")
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if after[name] != before[name] {
			f.Refs = append(f.Refs, Move{Branch: printable(name, 0), Old: before[name], New: after[name]})
		}
	}
	return f, cmp.Or(err, listErr)
}

// refsUnder returns the ids of refs by their short names, without those that only name another.
func (c call) refsUnder(ctx context.Context, prefixes ...string) (map[string]string, error) {
	ids := map[string]string{}
	err := c.Each(ctx, session.Args(append([]string{"for-each-ref", "--format=%(objectname) %(refname:lstrip=2) %(symref)"}, prefixes...)...), '\n', func(line string, _ int) {
		if words := strings.Fields(line); len(words) == 2 {
			ids[words[1]] = words[0]
		}
	})
	return ids, err
}
