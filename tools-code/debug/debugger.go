package debug

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/internal/installed"
	"example.com/toolports.git/tools-code/internal/owners"
	"example.com/toolports.git/tools-code/internal/source"
)

// Options configures [New]. Zero values give the defaults.
type Options struct {
	// Write says that the sandbox can change the workspace, so that cargo builds there.
	Write bool
	// Paths must be the policy of the workspace. The default is [core.DefaultPaths].
	Paths core.PathPolicy
	// Outside reads a dependency's source by absolute path, and fails where that is not granted.
	Outside func(ctx context.Context, path string) (core.FileState, error)
	// Timeout is how long a call waits for a stop, unless it says. The default is 30 seconds.
	Timeout time.Duration
	// IdleTimeout is how long a session lasts with no call. The default is 30 minutes.
	IdleTimeout time.Duration
	// MaxSessions is how many there may be, over all conversations. The default is 8.
	MaxSessions int
}

// A Debugger runs one workspace's programs under debuggers. It is safe for concurrent use.
type Debugger struct {
	opts      Options
	languages []string
	sandbox   Sandbox
	root      *core.Root
	reader    *source.Reader
	owners    owners.Table[owner]
	sessions  atomic.Int64
}

// An owner is what one conversation holds.
type owner struct {
	session *session
	// built is where its programs go when they are compiled here, each in place of the last.
	built string
}

// Languages returns those that can be debugged. C++ is part of c.
func Languages() []string { return []string{"go", "python", "rust", "c"} }

// New returns a debugger for some languages in the workspace at dir, whose source files
// reads. It starts nothing. The sandbox stays the caller's to close.
func New(dir string, files core.Workspace, languages []string, sandbox Sandbox, opts Options) (*Debugger, error) {
	if len(languages) == 0 || sandbox == nil {
		return nil, core.Errorf(core.ErrInvalidInput, "debug needs a language and a sandbox")
	}
	for _, language := range languages {
		if !slices.Contains(Languages(), language) {
			return nil, core.Errorf(core.ErrInvalidInput, "there is no debugger for %q; these have one: %s", core.Clip(language, 40), strings.Join(Languages(), ", "))
		}
	}
	if min(opts.Timeout, opts.IdleTimeout) < 0 || opts.MaxSessions < 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "a limit of debug is negative")
	}
	reader, err := source.NewReader(dir, files, opts.Paths)
	if err != nil {
		return nil, err
	}
	reader.Outside = opts.Outside
	root, err := core.NewRoot(reader.Root)
	if err != nil {
		return nil, err
	}
	opts.Timeout, opts.MaxSessions = cmp.Or(opts.Timeout, 30*time.Second), cmp.Or(opts.MaxSessions, 8)
	d := &Debugger{opts: opts, sandbox: sandbox, root: root, reader: reader}
	d.languages = slices.DeleteFunc(Languages(), func(language string) bool { return !slices.Contains(languages, language) })
	d.owners.IdleTimeout, d.owners.Release = cmp.Or(opts.IdleTimeout, 30*time.Minute), d.release
	return d, nil
}

// Close ends every session.
func (d *Debugger) Close() error {
	d.owners.Close()
	return nil
}

// Busy reports whether there is a session, whose program may change files between calls.
func (d *Debugger) Busy() bool { return d.sessions.Load() > 0 }

func (d *Debugger) release(o *owner) {
	if o.session != nil {
		o.session.close()
		o.session = nil
		d.sessions.Add(-1)
	}
}

// Programs returns the names that the languages' debuggers may be installed under. The
// sandbox must let them read their installations.
func Programs(languages ...string) (names []string) {
	for _, language := range languages {
		names = append(names, installed.Names(adapters[language].candidates)...)
	}
	return names
}

// Probe starts a language's debugger, and returns its path once it has answered a greeting.
func (d *Debugger) Probe(ctx context.Context, language string) (string, error) {
	if !slices.Contains(d.languages, language) {
		return "", core.Errorf(core.ErrNotFound, "there is no debugger for %q", language)
	}
	ctx, cancel := context.WithTimeout(ctx, d.opts.Timeout)
	defer cancel()
	s := d.newSession(target{language: language})
	if err := s.findAdapter(ctx); err != nil {
		return "", err
	}
	err := s.connect(ctx, plan{})
	if s.client != nil {
		s.client.Close()
	}
	if err != nil {
		return "", err
	}
	return s.program, nil
}

// Tools returns debug.
func (d *Debugger) Tools() []core.ToolDefinition {
	effects := d.sandbox.Effects()
	effects.ReadOnly = false
	tool := core.NewTool(core.Spec[DebugArgs]{
		Name: "debug",
		Description: "Run a program under a debugger (" + strings.Join(d.languages, ", ") + "). start builds it and runs to the first breakpoint, panic or uncaught exception. " +
			"Each stop shows source, stack, locals, the expressions and new output. After a timeout, continue waits on.",
		Run:     core.Presenting(d.Debug),
		Effects: effects,
		EffectsOf: func(a DebugArgs) core.Effects {
			if a.Program == "" {
				return effects
			}
			return effects.On("program", core.Clip(a.Program, 200))
		},
		Destructive: d.opts.Write,
	})
	tool.Forget = d.owners.Forget
	return d.root.Mark([]core.ToolDefinition{tool})
}
