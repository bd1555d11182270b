package kit

import (
	"context"
	"slices"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/debug"
	"example.com/toolports.git/tools-code/lsp"
)

// Code grants language servers and debuggers. A language is go, typescript, python, rust or c.
type Code struct {
	// LSP gives lsp for these languages. With Write it also gives lsp_rename, and each
	// write reports the errors that it introduced (--lsp).
	LSP []string
	// Servers does the same for a host's own servers. They are lent the Commands' toolchains.
	Servers []lsp.Server
	// Debug gives debug for these, of which typescript has no debugger. It runs the
	// workspace's code in the commands' sandbox, which is lent their toolchains (--debug).
	Debug []string
}

// codeTools is what the family leaves in the site.
type codeTools struct {
	servers  *lsp.Servers
	debugger *debug.Debugger
}

func (s *site) openCode(context.Context) ([]core.ToolDefinition, error) {
	asking, err := s.openServers()
	if err != nil {
		return nil, err
	}
	debugging, err := s.openDebugger()
	return append(asking, debugging...), err
}

func (c codeTools) isDebugging() bool { return c.debugger != nil && c.debugger.Busy() }

// diagnosing adds to a write's result the errors that it introduced.
func (s *site) diagnosing(next around) around {
	if len(s.config.Code.LSP)+len(s.config.Code.Servers) == 0 {
		return next
	}
	return func(ctx context.Context, req core.Request, run func(context.Context) (core.Result, error)) (core.Result, error) {
		inner := run
		if next != nil {
			inner = func(ctx context.Context) (core.Result, error) { return next(ctx, req, run) }
		}
		if !s.config.Write || !slices.Contains(s.writers, req.Call.Tool) {
			return inner(ctx)
		}
		return s.code.servers.Around(ctx, req, inner)
	}
}

// outsideReader returns a reader of the folders outside the workspace that the file tools may read.
func (s *site) outsideReader() (func(context.Context, string) (core.FileState, error), error) {
	dirs, err := s.openReadDirs()
	return func(ctx context.Context, path string) (core.FileState, error) {
		dir, release := dirs.find(path)
		if dir.files == nil {
			return core.FileState{}, core.Errorf(core.ErrDenied, "%q is outside the workspace and the granted folders", core.Clip(path, 200))
		}
		defer release()
		rel, _ := below(dir.name, path) // it lies within
		return dir.files.Load(ctx, rel)
	}, err
}

func (s *site) checkCode(ctx context.Context) []Finding {
	if grant := &s.config.Code; len(grant.LSP)+len(grant.Servers)+len(grant.Debug) == 0 {
		return nil
	}
	if _, err := s.openFiles(ctx); err != nil {
		return []Finding{problem("files", err)}
	}
	return append(s.checkServers(ctx), s.checkDebuggers(ctx)...)
}
