package gittools

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/session"
)

// PushArgs are the arguments of git_push.
type PushArgs struct {
	Remote string `json:"remote,omitempty"`
	Branch string `json:"branch,omitempty" desc:"Default: the current one"`
}

// Pushed says where the remote's branch was, and where it is.
type Pushed struct {
	Move
	Remote string `json:"remote"`
	// Commits counts those that the remote did not have.
	Commits int `json:"commits"`
	// Said is the remote's own words, such as where to open a pull request.
	Said string `json:"said,omitempty"`
	// SkippedHooks are those that plain git would have run.
	SkippedHooks []string `json:"skipped_hooks,omitempty"`
}

// String returns the result as git_push shows it.
func (p *Pushed) String() string {
	if p.Old == p.New {
		return fmt.Sprintf("%s has %s at %s already.", p.Remote, p.Branch, short(p.New))
	}
	text := fmt.Sprintf("Pushed %s. At %s, %s.\n", count(p.Commits, "commit"), p.Remote, p.line())
	if p.Said != "" {
		text += p.Said + "\n"
	}
	return chomp(text + hooksNote(p.SkippedHooks))
}

// Push sends one branch of [Options.Push] to the same name. It never forces or deletes, and
// refuses a commit that adds or changes a protected path, even if a later one removes it.
func (r *Repo) Push(ctx context.Context, args PushArgs) (*Pushed, error) {
	return pointer(writing(ctx, r, args, call.push))
}

// mayPush lets * match slashes too, as in a refspec.
func (r *Repo) mayPush(branch string) bool {
	flat := func(name string) string { return strings.ReplaceAll(name, "/", "\x00") }
	return slices.ContainsFunc(r.opts.Push, func(glob string) bool {
		matched, _ := path.Match(flat(glob), flat(branch)) // a bad glob matches nothing
		return matched
	})
}

func (c call) push(ctx context.Context, args PushArgs) (p Pushed, _ error) {
	granted, err := c.findRemote(args.Remote)
	if err != nil {
		return p, err
	}
	to := session.Remote{Name: granted.name, URL: granted.pushURL}
	p.Remote, p.SkippedHooks = to.Name, slices.DeleteFunc(c.SkippedHooks("push", "pre-push"), func(name string) bool { return !strings.HasPrefix(name, "pre-push") })
	p.Move, err = c.toPush(ctx, args.Branch)
	if err != nil {
		return p, err
	}
	ref := "refs/heads/" + p.Branch
	// The remote is asked what it has. Our own idea of that is in files that a hook can write.
	theirs, _, err := c.reach(ctx, to, "ls-remote", "--heads", "--tags", session.RemoteMark)
	if err != nil {
		return p, err
	}
	var known []string
	for line := range strings.Lines(theirs) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if name == ref {
			p.Old = id
		}
		if isID(id) {
			known = append(known, id)
		}
	}
	if p.Old == p.New {
		return p, nil
	}
	p.Commits, err = c.checkOutgoing(ctx, p, known)
	if err == nil && c.opts.Hooks {
		err = c.FeedHook(ctx, fmt.Sprintln(ref, p.New, ref, cmp.Or(p.Old, strings.Repeat("0", len(p.New)))), "pre-push", to.Name, to.Name)
	}
	if err != nil {
		return p, err
	}
	p.Said, err = c.send(ctx, to, p.New+":"+ref)
	if err != nil {
		return p, err
	}
	ctx, cancel := c.finishing(ctx)
	defer cancel()
	_ = c.setRef(ctx, "update by push", "refs/remotes/"+to.Name+"/"+p.Branch, p.New, "") // the next fetch does it too
	return p, nil
}

func (c call) toPush(ctx context.Context, branch string) (m Move, err error) {
	m.Branch = branch
	if branch == "" {
		m.Branch, err = c.branchAt(ctx, "HEAD")
	}
	if err != nil || m.Branch == "" {
		return m, cmp.Or(err, core.Errorf(core.ErrInvalidInput, "HEAD is on no branch; give one"))
	}
	if !c.mayPush(m.Branch) {
		return m, core.Errorf(core.ErrDenied, "%s may not be pushed; these may: %s. The user can add more with --git-push (Push in Go)", quote(m.Branch), cmp.Or(strings.Join(c.opts.Push, ", "), "none"))
	}
	m.New, err = c.branch(ctx, m.Branch)
	if err == nil && m.New == "" {
		err = core.Errorf(core.ErrNotFound, "there is no local branch %s with a commit", quote(m.Branch))
	}
	return m, err
}

var errBehind = core.Errorf(core.ErrConflict, "the remote's branch has commits that this one lacks, and a push is never forced; use git_fetch and then git_merge, or if you rewrote those commits, push a new branch")

// checkOutgoing returns how many commits the remote lacks.
func (c call) checkOutgoing(ctx context.Context, p Pushed, theirs []string) (int, error) {
	if p.Old != "" {
		if base, _ := c.Lookup(ctx, "merge-base", p.Old, p.New); base != p.Old { // which fails for a commit that we lack
			return 0, errBehind
		}
	}
	var input strings.Builder
	for _, id := range theirs {
		input.WriteString("^" + id + "\n")
	}
	list, err := c.Output(ctx, session.Command{Args: []string{"rev-list", "--ignore-missing", "--stdin", p.New, "--"}, Stdin: input.String()})
	if err != nil || list == "" {
		return 0, err
	}
	ids := strings.Fields(list)
	paths, err := c.pathsOf(ctx, ids, "--diff-filter=d")
	if err != nil {
		return 0, err
	}
	if slices.ContainsFunc(paths, func(name string) bool { return !c.mayChange(name) }) {
		return 0, core.Errorf(core.ErrDenied, "a commit that the remote may lack adds or changes a path that is protected or outside the workspace, so nothing was pushed; "+
			"if the remote has it, git_fetch will show that, and otherwise the user must push")
	}
	return len(ids), c.checkNoLargeFiles(ctx, paths)
}

// checkNoLargeFiles refuses to push pointers to files that only Git LFS's hook would send.
func (c call) checkNoLargeFiles(ctx context.Context, paths []string) error {
	fields, err := c.Fields(ctx, session.Command{Args: []string{"check-attr", "-z", "--stdin", "filter"}, Stdin: strings.Join(paths, "\x00")})
	for ; len(fields) >= 3; fields = fields[3:] {
		if fields[2] == "lfs" {
			return core.Errorf(core.ErrUnavailable, "%s is kept by Git LFS, whose files these tools cannot send; the user must push", quote(c.shown(fields[0])))
		}
	}
	return err
}

func (c call) send(ctx context.Context, to session.Remote, refspec string) (said string, _ error) {
	out, said, err := c.reach(ctx, to, "push", "--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", session.RemoteMark, refspec)
	switch {
	case ctx.Err() != nil:
		return "", core.Errorf(core.CodeOf(ctx.Err()), "the push was stopped, and may have been made; pushing again is safe")
	case strings.Contains(out, "[rejected]"):
		return "", errBehind
	case strings.Contains(out, "[remote rejected]"):
		return "", core.Errorf(core.ErrDenied, "%s refused the push: %s", to.Name, said)
	}
	return said, err
}
