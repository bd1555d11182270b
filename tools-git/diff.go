package gittools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/patch"
	"example.com/toolports.git/tools-git/internal/session"
)

// DiffArgs are the arguments of git_diff.
type DiffArgs struct {
	Staged bool     `json:"staged,omitempty"`
	From   string   `json:"from,omitempty" desc:"A commit, or a...b for b's changes since it left a"`
	To     string   `json:"to,omitempty" desc:"A commit; default: the work tree"`
	Paths  []string `json:"paths,omitempty" desc:"Files or folders, not globs"`
	Stat   bool     `json:"stat,omitempty" desc:"Only count each file's changed lines"`
	Offset int      `json:"offset,omitempty" min:"0"`
}

// A Diff is a page of changes.
type Diff struct {
	// Patch is a unified diff, and is empty if Stat was asked for.
	Patch string `json:"patch,omitempty"`
	// Files are those that have lines on this page.
	Files []FileChange `json:"files"`
	// These count the changed files, and the lines added and removed, over all pages.
	TotalFiles   int `json:"total_files"`
	TotalAdded   int `json:"total_added"`
	TotalRemoved int `json:"total_removed"`
	// Denied counts the files that the path policy left out.
	Denied int `json:"denied,omitempty"`
	// Submodules counts those whose checked-out commit differs, and is not shown.
	Submodules int `json:"submodules,omitempty"`
	// HasSubmodules says that the work tree has some, whose own files were not looked at.
	HasSubmodules bool `json:"has_submodules,omitempty"`
	Paging
}

// A FileChange is one file's part in a [Diff].
type FileChange struct {
	Path string `json:"path"`
	From string `json:"from,omitempty"` // before a rename
	// Status is "added", "deleted", "modified", "renamed" or "conflicted".
	Status  string `json:"status"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	Binary  bool   `json:"binary,omitempty"`
}

func (f FileChange) line() string {
	size := fmt.Sprintf("+%d -%d", f.Added, f.Removed)
	if f.Binary {
		size = "binary"
	}
	return fmt.Sprintf("%s %s %s", f.Status, displayMove(f.From, f.Path), size)
}

// String returns the page as git_diff shows it.
func (d *Diff) String() string {
	text := d.Patch + lossyNote(d.Patch)
	switch {
	case d.TotalFiles+d.Denied+d.Submodules == 0:
		return chomp("No changes.\n" + submodulesNote(d.HasSubmodules))
	case d.Patch == "":
		text = lines(d.Files) + d.totals() + "\n"
	case d.NextOffset > 0:
		text += "[" + d.totals() + " in all; git_diff with stat lists them, and paths picks some]\n"
	}
	if d.Submodules > 0 {
		text += "[" + count(d.Submodules, "changed submodule") + " left out]\n"
	}
	return chomp(text + deniedNote(d.Denied) + submodulesNote(d.HasSubmodules) + d.note())
}

func (d *Diff) totals() string {
	return fmt.Sprintf("%s changed, +%d -%d", count(d.TotalFiles, "file"), d.TotalAdded, d.TotalRemoved)
}

// Diff compares the index with the work tree; or with Staged, HEAD with the index.
// From replaces the older side, and To the newer.
func (r *Repo) Diff(ctx context.Context, args DiffArgs) (*Diff, error) {
	return pointer(reading(ctx, r, args, call.diff))
}

func (c call) diff(ctx context.Context, args DiffArgs) (Diff, error) {
	from, to, err := c.sides(ctx, args)
	if err != nil {
		return Diff{}, err
	}
	// These commands, unlike git diff, never refresh the index.
	command := []string{"diff-files"}
	switch {
	case to != "":
		command = []string{"diff-tree", "-r", from, to}
	case args.Staged:
		command = []string{"diff-index", "--cached", cmp.Or(from, c.EmptyTree())}
	case from != "":
		command = []string{"diff-index", from}
	}
	return c.compare(ctx, command, args, newPager(ctx, args.Offset, 1), from, to)
}

// sides returns the commits to compare. Either may be empty.
func (c call) sides(ctx context.Context, args DiffArgs) (from, to string, err error) {
	left, right, dots := splitRange(args.From)
	switch {
	case dots == "":
		right = args.To
	case args.To != "":
		return "", "", core.Errorf(core.ErrInvalidInput, "give either a range in from, or from and to")
	}
	switch {
	case right != "" && (args.Staged || left == ""):
		return "", "", core.Errorf(core.ErrInvalidInput, "to needs from, and cannot go with staged")
	case left == "" && args.Staged:
		from, err = c.head(ctx)
	case left != "":
		from, err = c.resolveCommit(ctx, left)
	}
	if err == nil && right != "" {
		to, err = c.resolveCommit(ctx, right)
	}
	if err == nil && dots == "..." {
		if from, err = c.Lookup(ctx, "merge-base", from, to); err == nil && from == "" {
			err = core.Errorf(core.ErrNotFound, "the two commits have no common ancestor")
		}
	}
	return from, to, err
}

// splitRange splits a..b or a...b, where a missing side is HEAD.
func splitRange(text string) (left, right, dots string) {
	for _, dots := range []string{"...", ".."} {
		if left, right, ok := strings.Cut(text, dots); ok && !strings.HasPrefix(text, "-") {
			return cmp.Or(left, "HEAD"), cmp.Or(right, "HEAD"), dots
		}
	}
	return text, "", ""
}

// compare runs a diff command. Each file is judged by the names in the very output
// that holds its content, so a change in the meantime cannot slip one past.
func (c call) compare(ctx context.Context, command []string, args DiffArgs, page *pager, commits ...string) (Diff, error) {
	d := Diff{Files: []FileChange{}}
	specs, err := c.pathspecs(args.Paths)
	if err != nil {
		return d, err
	}
	readsWorkTree := command[0] != "diff-tree" && !slices.Contains(command, "--cached")
	d.HasSubmodules = readsWorkTree && c.exists(".gitmodules")
	command = append(command, "--ignore-submodules=dirty", "--no-ext-diff", "--no-textconv")
	commits = slices.DeleteFunc(commits, func(id string) bool { return id == "" })
	aliases, err := c.aliases(ctx, command, commits...)
	if err != nil {
		return d, err
	}
	hidden := func(rel string) bool { return aliases[c.prefix+rel] || !c.allows(c.prefix+rel, core.ReadAccess) }

	var takenBefore int
	reader := patch.Reader{Emit: page.line}
	if args.Stat {
		reader.Emit = func(string, int) {}
	}
	reader.Allow = func(f patch.File) bool {
		takenBefore = page.taken
		switch {
		case f.Path == "" || hidden(f.Path) || f.From != "" && hidden(f.From):
			d.Denied++
		case f.Submodule && readsWorkTree: // its .git could lead to any repository
			d.Submodules++
		default:
			return true
		}
		return false
	}
	var last FileChange
	reader.Done = func(f patch.File) {
		if last.Status == "conflicted" && last.Path == f.Path { // it was announced, and here is its diff
			d.TotalFiles--
		}
		change := FileChange{Path: f.Path, From: f.From, Status: f.Status, Added: f.Added, Removed: f.Removed, Binary: f.Binary}
		last = change
		d.TotalFiles, d.TotalAdded, d.TotalRemoved = d.TotalFiles+1, d.TotalAdded+f.Added, d.TotalRemoved+f.Removed
		if args.Stat && page.take(change.line()+"\n") || page.taken > takenBefore {
			d.Files = append(d.Files, change)
		}
	}
	if c.prefix != "" {
		command = append(command, "--relative="+c.prefix)
	}
	if command[0] == "diff-files" {
		// A conflict is compared with our side: the combined form ignores --relative.
		command = append(command, "--ours")
	}
	err = c.patch(ctx, command, specs[1:], reader.Line)
	reader.Close()
	d.Patch, d.Paging = page.text.String(), page.Paging
	if err == nil && len(args.Paths) > 0 && d.TotalFiles+d.Denied+d.Submodules == 0 {
		err = c.checkKnown(ctx, specs[1:], commits...)
	}
	return d, cmp.Or(err, page.check(1))
}

// patch streams the lines of a diff command's patch.
func (c call) patch(ctx context.Context, command, paths []string, line func(text string, cut int)) error {
	command = slices.Concat(command, []string{"--patch", "-M", "--"})
	err := c.Each(ctx, session.Args(slices.Concat(command, paths)...), '\n', line)
	if err != nil || command[0] != "diff-files" { // diff-index counts them as deleted
		return err
	}
	behind, err := c.behindLinks(ctx, paths)
	if err != nil || len(behind) == 0 {
		return err
	}
	return c.Each(ctx, session.Command{Args: slices.Concat(command, behind), NoWorkTree: true, Unmasked: true}, '\n', line)
}

// checkKnown tells a path with no changes from one that git does not track, such
// as a misspelt name or a glob.
func (c call) checkKnown(ctx context.Context, paths []string, commits ...string) error {
	var known []string
	commands := [][]string{{"ls-files", "-z"}}
	for _, id := range commits {
		commands = append(commands, []string{"ls-tree", "-z", "--name-only", id})
	}
	for _, command := range commands {
		names, err := c.Fields(ctx, session.Command{Args: slices.Concat(command, []string{"--"}, paths)})
		if err != nil {
			return err
		}
		known = append(known, names...)
	}
	for _, path := range paths {
		if path != "." && !slices.ContainsFunc(known, func(name string) bool { return covers(path, name) }) {
			return core.Errorf(core.ErrNotFound, "git does not track %s; paths are literal, and a new file shows once it is staged", quote(c.shown(path)))
		}
	}
	return nil
}

// covers reports whether path is name, or a folder above it.
func covers(path, name string) bool {
	rest, below := strings.CutPrefix(name, path)
	return path == "." || below && (rest == "" || rest[0] == '/' || strings.HasSuffix(path, "/"))
}
