package gittools

import (
	"context"
	"errors"
	"strings"
	"unicode"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/session"
)

// maxTextBytes bounds a ref, a branch or a search text.
const maxTextBytes = 1024

func checkText(what, text string) error {
	if len(text) > maxTextBytes || strings.ContainsFunc(text, unicode.IsControl) {
		return core.Errorf(core.ErrInvalidInput, "%s must be one line of at most %d bytes", what, maxTextBytes)
	}
	return nil
}

// resolveCommit returns the id of the commit that a ref names. Only such ids go on to
// other commands: a blob or a tree has no path for the policy to judge.
func (c call) resolveCommit(ctx context.Context, ref string) (string, error) {
	if err := checkText("a ref", ref); err != nil {
		return "", err
	}
	if strings.HasPrefix(ref, "-") || strings.HasPrefix(ref, "^") || strings.Contains(ref, ":") || strings.Contains(ref, "..") {
		return "", core.Errorf(core.ErrInvalidInput, "%s is not one commit; give a branch, tag or id such as main or HEAD~2, and any path in its own argument", quote(ref))
	}
	id, err := c.Output(ctx, session.Args("rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}"))
	if _, ran := errors.AsType[session.ExitCode](err); !ran {
		return id, err
	}
	head, err := c.head(ctx)
	if err != nil {
		return "", err
	}
	if head == "" && strings.HasPrefix(ref, "HEAD") {
		return "", core.Errorf(core.ErrNotFound, "there are no commits yet")
	}
	return "", core.Errorf(core.ErrNotFound, "%s names no commit%s", quote(ref), c.suggestRef(ctx, ref))
}

// head returns the id of the current commit, or "" before the first.
func (c call) head(ctx context.Context) (string, error) {
	return c.Lookup(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
}

func (c call) suggestRef(ctx context.Context, ref string) string {
	names, _ := c.Output(ctx, session.Args("for-each-ref", "--count=2000", "--format=%(refname:lstrip=2)")) // it is only a hint
	if near, ok := core.Nearest(ref, strings.Fields(names)); ok && near != ref {
		return "; did you mean " + quote(near) + "?"
	}
	return "; see git_branches and git_log"
}

// branch checks a branch's name, and returns its commit, or "" if it has none.
func (c call) branch(ctx context.Context, name string) (string, error) {
	if err := checkText("a branch", name); err != nil {
		return "", err
	}
	valid, err := c.Lookup(ctx, "check-ref-format", "--normalize", "refs/heads/"+name)
	if err != nil {
		return "", err
	}
	if valid != "refs/heads/"+name || name == "HEAD" || name == "@" || strings.HasPrefix(name, "-") || strings.HasPrefix(name, "refs/") {
		return "", core.Errorf(core.ErrInvalidInput, "%s is not a valid name for a branch", quote(name))
	}
	return c.Lookup(ctx, "rev-parse", "--verify", "--quiet", valid)
}
