package lsp

import (
	"cmp"
	"context"
	"path"
	"slices"
	"sync/atomic"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/internal/owners"
	"example.com/toolports.git/tools-code/internal/source"
)

// Options configures [New]. Zero values give the defaults.
type Options struct {
	// Write lets lsp_rename change files. Without it there is no such tool.
	Write bool
	// Paths must be the policy of the workspace and the sandbox. The default is [core.DefaultPaths].
	Paths core.PathPolicy
	// Outside reads a dependency's source by absolute path, and fails where that is not
	// granted. Without it, an answer says only where such a symbol lies.
	Outside func(ctx context.Context, path string) (core.FileState, error)
	// FixedView says that the sandbox keeps a program from a file that is later made or
	// replaced beside a denied path, as Landlock alone does. The server is then restarted.
	FixedView bool
	// UnsafeUnconfined says that the sandbox does not keep its promises. No call then counts as a read.
	UnsafeUnconfined bool

	// Timeout is how long a question waits for a server to be ready. The answer may take a
	// quarter as long again. The default is 45 seconds, since many clients give up after 60.
	Timeout time.Duration
	// EditTimeout is the most that [Servers.Around] adds to a write. The default is 3 seconds.
	EditTimeout time.Duration
	// IdleTimeout is how long a conversation's servers run unused. The default is 10 minutes.
	IdleTimeout time.Duration
	// MaxServers is how many may run, over all conversations. Those that have been idle
	// for longest give way. The default is 12.
	MaxServers int
}

// Servers are the language servers of one workspace. They are safe for concurrent use.
type Servers struct {
	opts    Options
	list    []Server
	root    *core.Root
	reader  *source.Reader
	confine func(context.Context, Server) (Sandbox, error)
	owners  owners.Table[owner]
	running atomic.Int64
}

// An owner is what one conversation holds.
type owner struct {
	// instances are by language.
	instances map[string]*instance
	// checked is the workspace at the last question about diagnostics, or at first use.
	checked *source.Snapshot
	// known has each file's diagnostics at that time, where they are known.
	known map[string][]finding
	// due are the files that the next such question checks, whether or not they have changed.
	due    map[string]bool
	report *report
}

func (o *owner) begin(snapshot *source.Snapshot) {
	if o.checked == nil {
		o.checked, o.known, o.due = snapshot, map[string][]finding{}, map[string]bool{}
	}
}

// New returns the servers for the workspace at dir, which files reads and writes. It starts
// none. Confine opens a sandbox each time that one starts, which is closed when it ends.
func New(dir string, files core.Workspace, servers []Server, confine func(context.Context, Server) (Sandbox, error), opts Options) (*Servers, error) {
	if len(servers) == 0 || confine == nil {
		return nil, core.Errorf(core.ErrInvalidInput, "lsp needs a server and a sandbox")
	}
	if min(opts.Timeout, opts.EditTimeout, opts.IdleTimeout) < 0 || opts.MaxServers < 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "a limit of lsp is negative")
	}
	for i, server := range servers {
		if err := server.check(servers[:i]); err != nil {
			return nil, err
		}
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
	opts.Timeout, opts.EditTimeout = cmp.Or(opts.Timeout, 45*time.Second), cmp.Or(opts.EditTimeout, 3*time.Second)
	opts.MaxServers = cmp.Or(opts.MaxServers, 12)
	s := &Servers{opts: opts, list: slices.Clone(servers), root: root, reader: reader, confine: confine}
	s.owners.IdleTimeout, s.owners.Release = cmp.Or(opts.IdleTimeout, 10*time.Minute), s.release
	return s, nil
}

// Close ends every server.
func (s *Servers) Close() error {
	s.owners.Close()
	return nil
}

// Probe starts a language's server, and returns its path once it has answered a greeting.
func (s *Servers) Probe(ctx context.Context, language string) (string, error) {
	i := slices.IndexFunc(s.list, func(server Server) bool { return server.Language == language })
	if i < 0 {
		return "", core.Errorf(core.ErrNotFound, "there is no server for %q", language)
	}
	ctx, cancel := context.WithTimeout(ctx, s.opts.Timeout)
	defer cancel()
	in := s.launch(&s.list[i], new(source.Snapshot))
	defer in.close()
	if err := in.awaitStart(ctx); err != nil {
		return "", err
	}
	return in.program, nil
}

func (s *Servers) release(o *owner) {
	for _, in := range o.instances {
		in.close()
		s.running.Add(-1)
	}
	o.instances = nil
}

// makeRoom counts one more running server.
func (s *Servers) makeRoom() error {
	for s.running.Add(1) > int64(s.opts.MaxServers) {
		s.running.Add(-1)
		if !s.owners.ReleaseOldest(func(o *owner) bool { return len(o.instances) > 0 }) {
			return core.Errorf(core.ErrRateLimited, "%d language servers are in use, which is the limit; try again later", s.opts.MaxServers)
		}
	}
	return nil
}

// serverOf returns the server whose source file a name is, or nil.
func (s *Servers) serverOf(name string) *Server {
	for i := range s.list {
		if s.list[i].isSource(name) {
			return &s.list[i]
		}
	}
	return nil
}

func (s *Servers) scan(ctx context.Context) (*source.Snapshot, error) {
	if err := s.root.Check(); err != nil {
		return nil, err
	}
	return s.reader.Scan(ctx, func(name string) bool {
		return slices.ContainsFunc(s.list, func(server Server) bool { return server.isSource(name) || server.isProjectFile(name) })
	})
}

func (s *Servers) languages() (names []string) {
	for _, server := range s.list {
		names = append(names, server.Language)
	}
	return names
}

func matchesName(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matched, _ := path.Match(glob, path.Base(name)) // New refuses a malformed one
		return matched
	})
}
