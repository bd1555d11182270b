package gittools

import (
	"cmp"
	"context"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/session"
)

// BranchesArgs are the arguments of git_branches.
type BranchesArgs struct {
	Offset int `json:"offset,omitempty" min:"0"`
}

// Branches is a page of the local branches, and then the remote ones.
type Branches struct {
	Branches []Branch `json:"branches"`
	Paging
}

// A Branch is a local branch, or a remote one as it was last fetched.
type Branch struct {
	Name     string `json:"name"`
	Commit   string `json:"commit"`
	Subject  string `json:"subject,omitempty"`
	Current  bool   `json:"current,omitempty"`
	Remote   bool   `json:"remote,omitempty"`
	Upstream string `json:"upstream,omitempty"`
}

func (b Branch) line() string {
	text := "  " + b.Name + " " + short(b.Commit)
	switch {
	case b.Current:
		text = "*" + text[1:]
	case b.Remote:
		text += " (remote)"
	}
	if b.Upstream != "" {
		text += " (tracks " + b.Upstream + ")"
	}
	return strings.TrimRight(text+" "+core.Clip(b.Subject, 72), " ")
}

// String returns the page as git_branches shows it.
func (b *Branches) String() string {
	return chomp(cmp.Or(lines(b.Branches), "No branches: there are no commits yet.\n") + b.note())
}

// Branches lists the branches by name.
func (r *Repo) Branches(ctx context.Context, args BranchesArgs) (*Branches, error) {
	return pointer(reading(ctx, r, args, call.branches))
}

func (c call) branches(ctx context.Context, args BranchesArgs) (Branches, error) {
	const format = "--format=%(refname)%00%(objectname)%00%(HEAD)%00%(symref)%00%(upstream:lstrip=2)%00%(subject)"
	list, page := Branches{Branches: []Branch{}}, newPager(ctx, args.Offset, 0)
	err := c.Each(ctx, session.Args("for-each-ref", format, "refs/heads", "refs/remotes"), '\n', func(record string, cut int) {
		f := strings.Split(record, "\x00")
		if len(f) != 6 || f[3] != "" {
			return
		}
		name, remote := strings.CutPrefix(strings.TrimPrefix(f[0], "refs/heads/"), "refs/remotes/")
		b := Branch{Name: printable(name, 0), Commit: f[1], Current: f[2] == "*", Remote: remote, Upstream: printable(f[4], 0)}
		if c.prefix == "" { // otherwise the commit may be about another folder
			b.Subject = printable(f[5], cut)
		}
		if page.take(b.line() + "\n") {
			list.Branches = append(list.Branches, b)
		}
	})
	list.Paging = page.Paging
	return list, cmp.Or(err, page.check(0))
}
