package gittools

import (
	"cmp"
	"context"
	"errors"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/patch"
	"example.com/toolports.git/tools-git/internal/session"
)

const (
	maxPaths     = 1000
	maxPathBytes = 4096
	maxTextBytes = 1024 // of a ref, a branch or a search text
)

// clean returns a path relative to the root, which is itself ".".
func (r *Repo) clean(name string) (string, error) {
	name = patch.Undisplay(name)
	if name == "" || len(name) > maxPathBytes || strings.ContainsRune(name, 0) {
		return "", core.Errorf(core.ErrInvalidInput, "a path must have 1 to %d bytes, and no NUL", maxPathBytes)
	}
	for _, root := range []string{r.root, r.given} {
		if rel, err := filepath.Rel(root, name); err == nil && filepath.IsLocal(rel) {
			name = rel
		}
	}
	if !filepath.IsLocal(name) {
		return "", core.Errorf(core.ErrDenied, "that path is outside the workspace; give one relative to its root")
	}
	return path.Clean(filepath.ToSlash(name)), nil
}

// named checks a path from the model, which may be a folder's.
func (r *Repo) named(name string) (string, error) {
	rel, err := r.clean(name)
	if err == nil && rel != "." && !r.opts.Paths.Allows(rel, core.ReadAccess) && !r.opts.Paths.Allows(rel, core.ListAccess) {
		err = protected(rel)
	}
	return rel, err
}

func protected(rel string) error {
	return core.Errorf(core.ErrDenied, "%s is protected by the path policy", quote(rel))
}

// full returns a path from the top of the work tree, as git takes and gives them.
func (r *Repo) full(rel string) string { return path.Join(r.prefix, rel) }

// pathspecs checks paths, and returns the arguments that limit a command to them,
// or to the root if there are none.
func (r *Repo) pathspecs(names []string) ([]string, error) {
	if len(names) > maxPaths {
		return nil, core.Errorf(core.ErrTooLarge, "give at most %d paths; a folder stands for all that is in it", maxPaths)
	}
	specs := []string{"--"}
	for _, name := range names {
		rel, err := r.named(name)
		if err != nil {
			return nil, err
		}
		specs = append(specs, r.full(rel))
	}
	if len(names) == 0 && r.prefix != "" {
		specs = append(specs, r.prefix)
	}
	return specs, nil
}

// allows judges a path that git printed. A folder's ends in a slash.
func (r *Repo) allows(full string, access core.Access) bool {
	rel, inside := strings.CutPrefix(full, r.prefix)
	rel, isFolder := strings.CutSuffix(rel, "/")
	if isFolder && access == core.ReadAccess {
		access = core.ListAccess
	}
	// A forged index or tree can hold a name such as "a/../b", which no rule expects.
	return inside && (rel == "" || rel == path.Clean(rel) && filepath.IsLocal(rel) && r.opts.Paths.Allows(rel, access))
}

// allowsPrograms is the policy for hooks and filters, by paths from the top of the
// work tree. Beyond the root they may only read, and the default policy says what.
func (r *Repo) allowsPrograms(full string, access core.Access) bool {
	if rel, inside := strings.CutPrefix(full, r.prefix); inside {
		return r.opts.Paths.Allows(rel, access)
	}
	leadsToRoot := strings.HasPrefix(r.prefix, full+"/")
	return leadsToRoot || access != core.WriteAccess && core.DefaultPaths().Allows(full, access)
}

// mayChange reports whether a file may be staged or replaced.
func (r *Repo) mayChange(full string) bool {
	return r.allows(full, core.ReadAccess) && r.allows(full, core.WriteAccess)
}

// secret reports whether a file's content stays hidden when it is renamed. Beyond
// the root, where the host's policy does not reach, the default one decides.
func (r *Repo) secret(full string) bool {
	if !strings.HasPrefix(full, r.prefix) {
		return !core.DefaultPaths().Allows(full, core.ReadAccess)
	}
	return !r.allows(full, core.ReadAccess)
}

// shown returns a path that git printed, as results give it.
func (r *Repo) shown(full string) string { return cmp.Or(strings.TrimPrefix(full, r.prefix), "./") }

func checkText(what, text string) error {
	if len(text) > maxTextBytes || strings.ContainsFunc(text, unicode.IsControl) {
		return core.Errorf(core.ErrInvalidInput, "%s must be one line of at most %d bytes", what, maxTextBytes)
	}
	return nil
}

// commit returns the id of the commit that a ref names. Only such ids go on to
// other commands: a blob or a tree has no path for the policy to judge.
func (c call) commit(ctx context.Context, ref string) (string, error) {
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
	switch head, err := c.head(ctx); {
	case err != nil:
		return "", err
	case head == "" && strings.HasPrefix(ref, "HEAD"):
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

// checkNoAutostash refuses to end a merge that has set the user's changes aside.
// Git would start git stash to bring them back, fail to, and then forget them.
func (c call) checkNoAutostash(ctx context.Context) error {
	id, err := c.Lookup(ctx, "rev-parse", "--verify", "--quiet", "MERGE_AUTOSTASH")
	if id != "" {
		return core.Errorf(core.ErrConflict, "a merge with --autostash holds uncommitted changes that only plain git can bring back; the user must conclude it with git commit")
	}
	return err
}

// checkFilters refuses files that need a filter which is not run. Without it a
// large file would be stored in place of its pointer, or plain text in place of
// encrypted. With an index, the attributes are that index's.
func (c call) checkFilters(ctx context.Context, files []string, index string) error {
	cmd := session.Command{Args: []string{"check-attr", "-z", "--stdin", "filter"}, Stdin: strings.Join(files, "\x00")}
	if index != "" {
		cmd.Args, cmd.Env = append(cmd.Args, "--cached"), []string{"GIT_INDEX_FILE=" + index}
	}
	fields, err := c.Fields(ctx, cmd)
	for ; len(fields) >= 3; fields = fields[3:] {
		if name := fields[2]; name != "unspecified" && name != "unset" && name != "set" && !c.RunsFilter(name) {
			return core.Errorf(core.ErrDenied, "%s needs the filter %s, which is not run, so nothing was changed; the user can define it in their global git config, where the tools cannot write, and allow it with --git-filter (Filters in Go)",
				quote(c.shown(fields[0])), quote(name))
		}
	}
	return err
}
