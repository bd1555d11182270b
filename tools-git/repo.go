package gittools

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/exposed"
	"example.com/toolports.git/tools-git/internal/layout"
	"example.com/toolports.git/tools-git/internal/session"
	"example.com/toolports.git/tools-git/internal/spelling"
)

// Options configures a [Repo]. With the zero value it only reads, and runs no
// program but git.
type Options struct {
	// Write grants all that changes the repository or the work tree.
	Write bool
	// Paths says which paths may be used. The default is [core.DefaultPaths].
	Paths core.PathPolicy
	// Subfolder accepts a root below the top of a repository. The tools then see
	// and change only what is under the root.
	Subfolder bool

	// Hooks runs the repository's hooks. Whoever can edit a hook, or a file that
	// one runs, can then run any code.
	Hooks bool
	// Sign signs every commit, with the program and key in the user's own
	// configuration. The repository's are never used.
	Sign bool
	// Filters names the content filters to run, such as "lfs". Their commands too
	// come from the user's own configuration alone.
	Filters []string

	// Remotes grants fetching from these. Each is a remote's name, which [New] binds to the
	// address that it has then, or NAME=ADDRESS. Git reaches them outside any sandbox, with
	// the credential helper and ssh settings of the user's own configuration.
	Remotes []string
	// Push grants pushing the branches that match these globs, in which * matches slashes too.
	Push []string

	// Writable names the folders outside the workspace that the model can change, such
	// as those lent to its commands. No program, and no setting that names one, is
	// taken from them or from the workspace.
	Writable []string

	// Confine returns a sandbox for one kind of run. It is called when that kind is first
	// needed, first of all for git alone. An error fails the call, and the next call
	// asks again. What it returns is closed with the Repo, if it has a Close method.
	// Signing then runs outside the sandbox, and sees nothing of the work tree.
	Confine func(Confinement) (core.Runner, error)
	// AlwaysMask has Confine mask the protected paths whenever git uses the work tree.
	// It is for a sandbox that has masks, and cannot stop git from following links.
	AlwaysMask bool
	// NewRunner is used if there is no Confine, and returns the one runner for git and
	// all that it starts. It is first called when git is first needed, and again for
	// another worktree. Git must be able to read the folders, and with Write to change
	// them. The host closes what it returns. The default is a [core.PlainRunner].
	NewRunner func(folders ...string) (core.Runner, error)
	// Program is git's absolute path. The default is the first git on the PATH
	// that is outside the work tree.
	Program string
	// Timeout bounds each call. The default is one minute.
	Timeout time.Duration
}

// A Confinement is what a sandbox must allow and deny for one kind of run. Its paths
// are absolute. No kind needs the network.
type Confinement struct {
	// WorkTree is the top of the work tree, and Repository the folder with the objects
	// and refs, which may lie outside it. Unless Hooks is set, no link in either may be
	// followed: whoever can swap a file for one could lead git to a protected path.
	WorkTree, Repository string
	// Write says that git must be able to change both.
	Write bool
	// ReadDirs must be readable and not writable. They hold git's settings, and its
	// installation if that is not the system's.
	ReadDirs []string
	// Scratch is a folder that must be writable, whatever Write says.
	Scratch string
	// Frozen are the hooks, the config and the like, which other programs must not change.
	// Those that do not exist must not be created. It is empty without Masks and Write.
	Frozen []string
	// Masks, if not nil, says which paths of WorkTree may be used, apart from its .git.
	// It is set when git starts programs that could run the workspace's code.
	Masks core.PathPolicy
	// Hooks says that the run starts hooks, whose toolchains need links to work.
	Hooks bool
}

// A Repo is one git work tree, under a path policy. Its methods are the guarded
// primitives behind its [Repo.Tools], and are safe for concurrent use. Their
// errors are [*core.Error]s.
//
// A path is literal, slash-separated, and relative to the root or absolute inside it.
type Repo struct {
	opts    Options
	root    string // with no links in it
	given   string // as the host spelled it
	prefix  string // from the top of the work tree to the root: "" or "sub/"
	git     *session.Launcher
	folder  *core.Root
	renames renames
	remotes []remote
	writing chan struct{}
	// names is held whole while links may take the place of files, and in part while
	// git reads files by their names.
	names *semaphore.Weighted
}

// New opens the repository whose work tree is at dir, or fails with
// [core.ErrNotFound] if there is none. Unless there are remotes to bind, it starts no
// process: a missing git is reported by the first call.
func New(dir string, opts Options) (*Repo, error) {
	if dir == "" || opts.Timeout < 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "the root folder must be given, and Timeout cannot be negative")
	}
	given, _ := filepath.Abs(dir) // without a working directory, the folder is not found
	root := layout.Resolve("", given)
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return nil, core.Errorf(core.ErrInvalidInput, "the root %s is not a folder", dir)
	}
	top := layout.Top(root)
	switch {
	case top == "":
		return nil, core.Errorf(core.ErrNotFound, "the root is not a git repository")
	case top != root && !opts.Subfolder:
		return nil, core.Errorf(core.ErrNotFound, "the root is not a git repository but a subfolder of one; to use git there, give --git-subfolder (Subfolder in Go)")
	}
	if opts.Paths == nil {
		opts.Paths = core.DefaultPaths()
	}
	folder, err := core.NewRoot(root)
	if err != nil {
		return nil, core.Errorf(core.ErrInvalidInput, "the root %s is not a folder", dir)
	}
	opts.Paths = spelling.Any(opts.Paths)
	opts.Timeout, opts.Filters, opts.Writable = cmp.Or(opts.Timeout, time.Minute), slices.Clone(opts.Filters), slices.Clone(opts.Writable)
	r := &Repo{opts: opts, root: root, given: given, folder: folder, writing: make(chan struct{}, 1), names: semaphore.NewWeighted(allNames)}
	if rel, _ := filepath.Rel(top, root); rel != "." {
		r.prefix = filepath.ToSlash(rel) + "/"
	}
	r.git, r.opts.Push = r.launcher(top), slices.Clone(opts.Push)
	if err := r.bindRemotes(); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Repo) launcher(top string) *session.Launcher {
	o := &r.opts
	l := &session.Launcher{
		Top: top, Program: o.Program, Paths: core.PathPolicyFunc(r.allowsPrograms),
		Exposed:   exposed.Places{Root: r.root, Paths: o.Paths, Folders: o.Writable},
		NewRunner: o.NewRunner, AlwaysMask: o.AlwaysMask, Hooks: o.Hooks, Sign: o.Sign, Filters: o.Filters,
	}
	if o.Confine != nil {
		l.Confine = func(needs session.Needs) (core.Runner, error) { return o.Confine(Confinement(needs)) }
	}
	return l
}

// Close waits for calls in progress and removes the temporary files. Later calls fail.
func (r *Repo) Close() error { return r.git.Close() }

// Program returns the path and version of the git in use.
func (r *Repo) Program(ctx context.Context) (path, version string, err error) { return r.git.Find(ctx) }

// A call is one use of a primitive.
type call struct {
	*Repo
	*session.Session
}

// pointer returns the address of a result, or nil with an error.
func pointer[T any](result T, err error) (*T, error) {
	if err != nil {
		return nil, err
	}
	return &result, nil
}

// finishing returns a context for a step that must not be left half done because
// the caller gave up. It has a timeout of its own.
func (c call) finishing(ctx context.Context) (context.Context, context.CancelFunc) {
	return core.WithWorkLimit(context.WithoutCancel(ctx), c.opts.Timeout)
}

// change runs a command to its end, unless ctx has ended before it starts.
func (c call) change(ctx context.Context, cmd session.Command) error {
	if err := core.ContextError(ctx); err != nil {
		return err
	}
	ctx, cancel := c.finishing(ctx)
	defer cancel()
	return c.Run(ctx, cmd, nil)
}
