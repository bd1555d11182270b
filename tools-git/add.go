package gittools

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/patch"
	"example.com/toolports.git/tools-git/internal/session"
)

// AddArgs are the arguments of git_add.
type AddArgs struct {
	Paths   []string `json:"paths" desc:"Files or folders, not globs; . is everything"`
	Unstage bool     `json:"unstage,omitempty" desc:"Take them out of the next commit; the files stay as they are"`
}

// Added says which files were staged or unstaged.
type Added struct {
	Paths    []string `json:"paths"`
	Unstaged bool     `json:"unstaged,omitempty"`
	// Denied counts the changed files that the path policy left as they were.
	Denied int `json:"denied,omitempty"`
	// Nested are the submodules and other repositories that were not staged.
	Nested []string `json:"nested,omitempty"`
	// Markers are the lines, as path:number, at which a file that had a conflict still has markers.
	Markers []string `json:"markers,omitempty"`
}

// String returns the result as git_add shows it.
func (a *Added) String() string {
	verb := "Staged "
	if a.Unstaged {
		verb = "Unstaged "
	}
	text := verb + count(len(a.Paths), "file") + someOf(a.Paths) + "\n"
	if len(a.Nested) > 0 {
		text += "[nested repositories are not staged" + someOf(a.Nested) + "]\n"
	}
	if len(a.Markers) > 0 {
		text += "[warning: conflict markers are still there, and would be committed" + someOf(a.Markers) + "]\n"
	}
	return chomp(text + deniedNote(a.Denied))
}

func someOf(paths []string) string {
	const most = 20
	text, separator := strings.Builder{}, ": "
	for _, path := range paths[:min(len(paths), most)] {
		text.WriteString(separator + patch.Display(path))
		separator = ", "
	}
	if len(paths) > most {
		text.WriteString(" and more; see git_status")
	}
	return text.String()
}

// Add stages the changes under the paths, or unstages them: all of them, or none.
// A protected file is refused if it is named, and left out if its folder is.
func (r *Repo) Add(ctx context.Context, args AddArgs) (*Added, error) {
	return pointer(writing(ctx, r, args, withNamesLock(someNames, call.add)))
}

func (c call) add(ctx context.Context, args AddArgs) (Added, error) {
	a := Added{Paths: []string{}, Unstaged: args.Unstage}
	if len(args.Paths) == 0 {
		return a, core.Errorf(core.ErrInvalidInput, `paths is empty; give files or folders, or "." for everything`)
	}
	specs, err := c.pathspecs(args.Paths)
	if err != nil {
		return a, err
	}
	status, err := c.readStatus(ctx, specs[1:], "--untracked-files=all", "--no-renames")
	if err == nil {
		err = c.checkMatched(ctx, specs[1:], status.Entries)
	}
	if err != nil {
		return a, err
	}
	var files []Entry
	for _, e := range status.Entries {
		switch {
		case args.Unstage && !e.staged(), !args.Unstage && !e.unstaged():
		case !c.mayChange(e.Path) && slices.Contains(specs[1:], e.Path):
			return a, protected(c.shown(e.Path))
		case !c.mayChange(e.Path):
			a.Denied++
		case args.Unstage && e.Conflicted:
			return a, core.Errorf(core.ErrConflict, "%s has a conflict, which unstaging would drop; edit the file and stage it", quote(c.shown(e.Path)))
		case !args.Unstage && e.nested:
			a.Nested = append(a.Nested, c.shown(e.Path))
		default:
			files, a.Paths = append(files, e), append(a.Paths, c.shown(e.Path))
		}
	}
	if len(files) == 0 {
		return a, nil
	}
	if args.Unstage {
		return a, c.unstage(ctx, files)
	}
	if err := c.stage(ctx, files); err != nil {
		return a, err
	}
	a.Markers = c.markers(ctx, files)
	return a, nil
}

// markers looks at what was staged for the files that had a conflict.
func (c call) markers(ctx context.Context, files []Entry) (places []string) {
	args := []string{"grep", "--cached", "--no-textconv", "-I", "-z", "-n", "-o", "-E", "^(<{7}|>{7})( |$)", "--"}
	options := len(args)
	for _, file := range files[:min(len(files), maxPaths)] {
		if file.Conflicted {
			args = append(args, file.Path)
		}
	}
	if len(args) == options {
		return nil
	}
	out, _ := c.Lookup(ctx, args...) // it is only a warning
	for fields := strings.Split(out, "\x00"); len(fields) > 2; fields = fields[2:] {
		places = append(places, c.shown(fields[0])+":"+fields[1])
		_, fields[2], _ = strings.Cut(fields[2], "\n")
	}
	return places
}

// stage gives git the exact files. Given a folder, git add would look again, and
// could find files that were never judged.
func (c call) stage(ctx context.Context, files []Entry) error {
	// Git will not look behind a link, so it must be told that those files are gone.
	var gone, rest, present []string
	for _, file := range files {
		if c.linkAbove(file.Path) != "" {
			gone = append(gone, "./"+file.Path)
			continue
		}
		rest = append(rest, file.Path+"\x00")
		if c.exists(file.Path) {
			present = append(present, file.Path)
		}
	}
	if err := c.checkFilters(ctx, present, ""); err != nil {
		return err
	}
	args := slices.Concat([]string{"update-index", "--force-remove"}, gone, []string{"--no-force-remove", "--add", "--remove", "-z", "--stdin"})
	return c.change(ctx, session.Command{Args: args, Stdin: strings.Join(rest, "")})
}

// unstage puts HEAD's entries back into the index. Git reset would match each file
// against every path that it is given, which takes quadratic time.
func (c call) unstage(ctx context.Context, files []Entry) error {
	var input strings.Builder
	// Only reset knows whether a file that is not there lies outside a sparse checkout.
	if c.SkipsFiles() && slices.ContainsFunc(files, func(e Entry) bool { return !c.exists(e.Path) }) {
		for _, file := range files {
			input.WriteString(file.Path + "\x00")
		}
		return c.change(ctx, session.Command{Args: []string{"reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul"}, Stdin: input.String()})
	}
	for _, file := range slices.Backward(files) { // git moves all the entries after one that it removes
		input.WriteString(file.committed.Mode + " " + file.committed.ID + "\t" + file.Path + "\x00")
	}
	return c.change(ctx, session.Command{Args: []string{"update-index", "-z", "--index-info"}, Stdin: input.String(), Unmasked: true})
}

// exists reports whether the work tree has something at a path.
func (c call) exists(full string) bool {
	root, err := os.OpenRoot(c.Top)
	if err != nil {
		return false
	}
	defer root.Close()
	_, err = root.Lstat(filepath.FromSlash(full))
	return err == nil
}

// checkMatched refuses a path that stands for nothing that git would stage.
func (c call) checkMatched(ctx context.Context, paths []string, changed []Entry) error {
	for _, path := range paths {
		if slices.ContainsFunc(changed, func(e Entry) bool { return covers(path, e.Path) }) {
			continue
		}
		err := c.checkKnown(ctx, []string{path})
		switch {
		case err == nil:
		case core.CodeOf(err) != core.ErrNotFound:
			return err
		case c.exists(path):
			return core.Errorf(core.ErrInvalidInput, "%s is ignored, empty, behind a link or in another repository, so nothing was changed", quote(c.shown(path)))
		default:
			return core.Errorf(core.ErrNotFound, "there is no %s, so nothing was changed; paths are literal, and git_status lists them", quote(c.shown(path)))
		}
	}
	return nil
}
