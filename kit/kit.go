package kit

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit/internal/audit"
	"example.com/toolports.git/tools-agent/child"
	"example.com/toolports.git/tools-agent/status"
	"example.com/toolports.git/tools-agent/store"
	exectools "example.com/toolports.git/tools-exec"
	"example.com/toolports.git/tools-exec/toolchain"
	fstools "example.com/toolports.git/tools-fs"
	"example.com/toolports.git/tools-fs/undo"
	gittools "example.com/toolports.git/tools-git"
	httptools "example.com/toolports.git/tools-http"
)

// A Kit is the granted tools of one workspace. It is safe for concurrent use.
type Kit struct{ home *site }

// A site is the families in one folder: the workspace, or a child's worktree. A
// worktree's opens the rooted families again, and shares the rest.
type site struct {
	config *Config
	// root is absolute, as the host spelled it, and physical has no links in it.
	root, physical string
	isWorktree     bool
	paths          core.PathPolicy
	// redact says which .npmrc files commands get without their credentials: those
	// that only the default denies.
	redact core.PathPolicy
	// forCommands is paths with what only commands may use.
	forCommands core.PathPolicy
	// own are the files that no tool may see.
	own []string

	options core.Options
	set     *core.Toolset
	// seen names every tool that is granted, even if Only or Without leaves it out.
	seen []string
	// rooted names the offered tools that work in root.
	rooted []string
	// writers are the tools whose calls undo records.
	writers []string
	closers []io.Closer
	// audit is nil without an audit file.
	audit *audit.Log
	// published are the ports that this site's sandbox shows on the host.
	published []int

	// Each of these is set by its family, for those after it. Most may be nil.
	store        *store.Store
	decoders     []core.Decoder
	web          *httptools.Web
	egress       *egress
	toolchains   *toolchain.Set
	files        *fstools.Files
	history      *undo.History
	repo         *gittools.Repo
	sandbox      *exectools.Sandbox
	astGrepLevel exectools.Level
	code         codeTools
	children     *child.Children
	// reports are the families' lines in get_diagnostics.
	reports []status.Probe
}

// Open checks the config and opens what it grants. Ctx bounds only the opening.
func Open(ctx context.Context, config Config) (*Kit, error) {
	s, err := newSite(&config)
	if err != nil {
		return nil, err
	}
	if err := s.open(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return &Kit{home: s}, nil
}

// newSite settles the root and the path policy, and opens nothing.
func newSite(config *Config) (_ *site, err error) {
	config.Commands.debugs = len(config.Code.Debug) > 0
	s := &site{config: config, own: ownFiles(config)}
	s.root, s.physical, err = findRoot(config.Root)
	if err != nil {
		return nil, err
	}
	s.paths, err = s.pathPolicy()
	if err != nil {
		return nil, err
	}
	s.redact, err = s.pathPolicy(".npmrc")
	return s, err
}

// open takes three steps: what every call passes through, the families in the
// order of their table, and the checks that need all the tools' names.
func (s *site) open(ctx context.Context) (err error) {
	config := s.config
	s.published = config.Commands.Publish
	s.options = core.Options{
		Approver: config.Approver, Around: s.recording(s.diagnosing(config.Around)), Namespace: config.Agent.Namespace,
		CallContext: config.CallContext, EventContent: config.EventContent, MaxOutputBytes: config.MaxOutputBytes, TextOnly: config.TextOnly,
		Budget: cmp.Or(config.Budget, core.NewBudget(core.DefaultMaxMemoryBytes)),
	}
	for _, step := range []func(context.Context) error{s.openOversight, s.openStore, s.openLimiter} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	s.set, err = core.NewToolset(s.options)
	if err != nil {
		return err
	}
	for _, f := range families() {
		if err := s.openFamily(ctx, f); err != nil {
			return err
		}
	}
	return s.checkNames()
}

func (s *site) openFamily(ctx context.Context, f family) error {
	tools, err := f.open(s, ctx)
	if err != nil {
		return err
	}
	var offered []core.ToolDefinition
	for _, def := range tools {
		s.seen = append(s.seen, def.Name)
		wanted := s.config.offers(def.Name) || f.hosts && s.config.selects(def.Name)
		if !wanted {
			continue
		}
		if f.rooted {
			s.rooted = append(s.rooted, def.Name)
		}
		if f.writes {
			s.writers = append(s.writers, def.Name)
		}
		def.Root = s.physical
		def.Unlisted = def.Unlisted || s.config.Eval.unlists(def.Name)
		offered = append(offered, def)
	}
	return s.set.Add(offered...)
}

// closeLater has the site close something, before all that it was given earlier.
func (s *site) closeLater(c io.Closer) { s.closers = append(s.closers, c) }

// A closeFunc makes a function an [io.Closer].
type closeFunc func() error

func (f closeFunc) Close() error { return f() }

func (s *site) Close() error {
	var errs []error
	for _, c := range slices.Backward(s.closers) {
		errs = append(errs, c.Close())
	}
	s.closers = nil
	return errors.Join(errs...)
}

// Toolset returns the tools. Call its Forget when a conversation ends, which
// frees that conversation's processes.
func (k *Kit) Toolset() *core.Toolset { return k.home.set }

// Workspace lets a host's own tool read and write files as the file tools do. Give it
// the call's context: for a child in a worktree, it then works in that worktree.
func (k *Kit) Workspace() core.Workspace { return callersFiles{k.home} }

// Sandbox returns the commands' sandbox, or nil if no command is granted. It is for
// running a command that a person chose under the same grants, and stays the kit's to close.
func (k *Kit) Sandbox() *exectools.Sandbox { return k.home.sandbox }

// SandboxLevel returns how the model's commands are confined, or "" if it has none.
func (k *Kit) SandboxLevel() exectools.Level { return k.home.sandboxLevel() }

// Drain waits until no child agent runs in the background. A host that is about
// to exit calls it first, since [Kit.Close] interrupts them.
func (k *Kit) Drain(ctx context.Context) error {
	if k.home.children == nil {
		return nil
	}
	return k.home.children.Drain(ctx)
}

// Close ends the kit's processes and children, and closes its files. It must not
// run beside a call.
func (k *Kit) Close() error { return k.home.Close() }

// message drops an error's code, which is meant for programs and models.
func message(err error) string {
	if e, ok := err.(*core.Error); ok { //nolint:errorlint // a wrapper's own words must stay
		return e.Message
	}
	return err.Error()
}

func invalid(format string, args ...any) error {
	return core.Errorf(core.ErrInvalidInput, format, args...)
}
