package gittools

// Git's own merge, rebase and stash start further programs, follow a plan that is a file,
// and write the work tree before anyone can see what they will write. So we merge with
// merge-tree, which only makes objects; judge its result; and then move the files to it.

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/session"
)

// A combination is the result of a three-way merge, before it is in the work tree.
type combination struct {
	// tree has markers in the files that conflict.
	tree string
	// stages are the index's entries for those files, as git lists them.
	stages []string
}

func (m combination) conflicts() (paths []string) {
	for _, entry := range m.stages {
		_, path, _ := strings.Cut(entry, "\t")
		paths = append(paths, path)
	}
	return slices.Compact(paths)
}

// sides are the commits of a merge. Ours is an id or HEAD.
type sides struct {
	// base is empty for the commits' own common ancestors.
	base, ours, theirs string
}

// combine merges, and refuses a merge that a protected file takes part in.
func (c call) combine(ctx context.Context, s sides) (m combination, _ error) {
	if !c.AtLeast(38) {
		return m, core.Errorf(core.ErrUnavailable, "merging needs git 2.38 or later")
	}
	// A change to a protected file would follow a rename, into a file that can be read.
	if err := c.checkTheirs(ctx, s); err != nil {
		return m, err
	}
	cmd, err := c.mergeCommand(ctx, s)
	if err != nil {
		return m, err
	}
	out, err := c.Output(ctx, cmd)
	fields := strings.Split(out, "\x00")
	conflicted := errors.Is(err, session.ExitCode(1)) && isID(fields[0])
	if err != nil && !conflicted {
		return m, err
	}
	m = combination{tree: fields[0], stages: slices.DeleteFunc(fields[1:], func(field string) bool { return field == "" })}
	switch {
	case conflicted && len(m.stages) == 0:
		return m, core.Errorf(core.ErrConflict, "the two sides have a conflict that is in no one file, as when a folder was renamed in two ways; the user must merge with plain git")
	case slices.ContainsFunc(m.conflicts(), func(path string) bool { return !c.mayChange(path) }):
		return m, errProtectedChange
	}
	return m, nil
}

func (c call) checkTheirs(ctx context.Context, s sides) error {
	bases := []string{s.base}
	if s.base == "" {
		found, err := c.Lookup(ctx, "merge-base", "--all", s.ours, s.theirs)
		if err != nil || found == "" {
			return cmp.Or(err, core.Errorf(core.ErrConflict, "the two commits have no common ancestor"))
		}
		bases = strings.Fields(found)
	}
	for _, base := range bases {
		changes, err := c.between(ctx, base, s.theirs)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(changes, func(d difference) bool { return c.secret(d.path) }) {
			return errProtectedChange
		}
		if err := c.checkNotAliases(ctx, changes, s.theirs); err != nil {
			return err
		}
	}
	return nil
}

// checkNotAliases refuses to bring back a file that was renamed to a protected path.
func (c call) checkNotAliases(ctx context.Context, changes []difference, commit string) error {
	var absent []string
	for _, d := range changes {
		if d.written() && !c.exists(d.path) {
			absent = append(absent, d.path)
		}
	}
	if absent == nil {
		return nil
	}
	aliases, err := c.aliases(ctx, nil, commit)
	if i := slices.IndexFunc(absent, func(path string) bool { return aliases[path] }); i >= 0 {
		return renamedFromProtected(c.shown(absent[i]))
	}
	return err
}

func (c call) mergeCommand(ctx context.Context, s sides) (session.Command, error) {
	cmd := session.Args("merge-tree", "--write-tree", "-z", "--no-messages", s.ours, s.theirs)
	if s.base == "" {
		return cmd, nil
	}
	if c.AtLeast(40) {
		cmd.Args = slices.Insert(cmd.Args, 2, "--merge-base="+s.base)
		return cmd, nil
	}
	// An older git cannot be told the base, so both sides are grafted onto it.
	ours, err := c.resolveCommit(ctx, s.ours)
	if err != nil {
		return cmd, err
	}
	grafts := s.base + "\n"
	for _, side := range slices.Compact([]string{ours, s.theirs}) {
		if side != s.base {
			grafts += side + " " + s.base + "\n" //nolint:modernize // there are at most two
		}
	}
	name := "grafts-" + rand.Text()
	cmd.Env = []string{"GIT_GRAFT_FILE=" + c.Scratch(name)}
	return cmd, c.WriteScratch(name, strings.NewReader(grafts))
}

// takeIn gives the index and the work tree a combination, in place of the tree from.
func (c call) takeIn(ctx context.Context, from string, m combination) ([]difference, error) {
	if err := c.checkConflictsClean(ctx, m); err != nil {
		return nil, err
	}
	changes, err := c.moveFiles(ctx, from, m.tree)
	if err != nil || len(m.stages) == 0 {
		return changes, err
	}
	var input strings.Builder
	for _, path := range m.conflicts() {
		input.WriteString("0 " + strings.Repeat("0", len(m.tree)) + "\t" + path + "\x00")
	}
	input.WriteString(strings.Join(m.stages, "\x00") + "\x00")
	ctx, cancel := c.finishing(ctx)
	defer cancel()
	return changes, c.Run(ctx, session.Command{Args: []string{"update-index", "-z", "--index-info"}, Stdin: input.String(), Unmasked: true}, nil)
}

// checkConflictsClean covers the files that conflict and need no writing, such as binary
// ones. Giving up would later discard their uncommitted changes.
func (c call) checkConflictsClean(ctx context.Context, m combination) error {
	if len(m.stages) == 0 {
		return nil
	}
	if err := c.refresh(ctx); err != nil {
		return err
	}
	unstaged, err := c.differences(ctx, []string{"diff-files"})
	conflicts := m.conflicts()
	for _, d := range unstaged {
		if slices.Contains(conflicts, d.path) {
			return core.Errorf(core.ErrConflict, "%s has uncommitted changes, so nothing was changed; commit, stash or restore them first", quote(c.shown(d.path)))
		}
	}
	return err
}

// commitTree makes a commit that no branch has, and that is never signed.
func (c call) commitTree(ctx context.Context, tree, message string, parents ...string) (string, error) {
	cmd := session.Command{Args: []string{"commit-tree", "--no-gpg-sign", tree}, Stdin: message + "\n"}
	for _, parent := range parents {
		cmd.Args = append(cmd.Args, "-p", parent)
	}
	return c.Output(ctx, cmd)
}

func (c call) writeTree(ctx context.Context) (string, error) {
	tree, err := c.Output(ctx, session.Command{Args: []string{"write-tree"}, Env: c.promisor()})
	if err != nil && strings.Contains(err.Error(), "unmerged") {
		return "", core.Errorf(core.ErrConflict, "there are unresolved conflicts; see git_status")
	}
	return tree, err
}

// skippedDrivers returns the merge drivers that plain git might have run for these changes.
func (c call) skippedDrivers(ctx context.Context, changes []difference) (names []string) {
	var files strings.Builder
	for _, d := range changes {
		files.WriteString(d.path + "\x00")
	}
	fields, _ := c.Fields(ctx, session.Command{Args: []string{"check-attr", "-z", "--stdin", "merge"}, Stdin: files.String()}) // it is only a note
	for ; len(fields) >= 3; fields = fields[3:] {
		builtIn := slices.Contains([]string{"unspecified", "set", "unset", "text", "binary", "union"}, fields[2])
		if name := quote(fields[2]); !builtIn && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
