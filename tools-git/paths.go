package gittools

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/patch"
)

const (
	maxPaths     = 1000
	maxPathBytes = 4096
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

// checkPath returns a path from the model relative to the root, unless it is outside
// the root or protected. It may name a folder.
func (r *Repo) checkPath(name string) (string, error) {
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
		rel, err := r.checkPath(name)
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
