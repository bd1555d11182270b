package kit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/lsp"
	exectools "example.com/toolports.git/tools-exec"
	"example.com/toolports.git/tools-exec/toolchain"
)

// serverToolchains are those that each language's server runs on, or asks about the project.
var serverToolchains = map[string][]string{
	"go": {"go"}, "typescript": {"node"}, "python": {"python", "node"}, "rust": {"rust", "c"}, "c": {"c"},
}

func (c *Code) servers() ([]lsp.Server, error) {
	servers, err := lsp.Builtin(c.LSP...)
	if err != nil {
		return nil, invalid("--lsp: %s", message(err))
	}
	return append(servers, c.Servers...), nil
}

func (s *site) openServers() ([]core.ToolDefinition, error) {
	list, err := s.config.Code.servers()
	if len(list) == 0 {
		return nil, err
	}
	// A system that cannot confine them is refused now, and not at the first question.
	trial, err := exectools.NewSandbox(s.root, s.serverOptions())
	if err != nil {
		return nil, err
	}
	trial.Close()
	outside, err := s.outsideReader()
	if err != nil {
		return nil, err
	}
	s.code.servers, err = lsp.New(s.root, s.files, list, s.confineServer, lsp.Options{
		Write: s.config.Write, Paths: s.paths, Outside: outside,
		FixedView: trial.Level() == exectools.Basic && runtime.GOOS == "linux", UnsafeUnconfined: trial.Level() == exectools.UnsafeNone,
	})
	if err != nil {
		return nil, err
	}
	s.closeLater(s.code.servers)
	s.report("language servers", fixed("sandbox level "+string(trial.Level())))
	return s.code.servers.Tools(), nil
}

// serverOptions give no network and nothing to write, whatever commands are granted.
func (s *site) serverOptions() exectools.SandboxOptions {
	opts := s.baseOptions()
	opts.ReadDirs = slices.Concat(opts.ReadDirs, opts.WriteDirs)
	opts.Write, opts.WriteDirs, opts.Network = false, nil, false
	opts.Env = slices.DeleteFunc(slices.Clone(opts.Env), func(variable string) bool { return !isBuildSetting(variable) })
	return opts
}

// buildSettings are globs for the commands' variables that a server gets. Any other may hold
// a key, which it could show to a child agent that may only read.
const buildSettings = `GOFLAGS GOOS GOARCH GOWORK GOEXPERIMENT GOTOOLCHAIN GO111MODULE CGO_* RUSTFLAGS RUSTUP_TOOLCHAIN CARGO_BUILD_*
	CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS NODE_OPTIONS PYTHON* PROTOC *PATH *_DIR *_HOME *_ROOT`

func isBuildSetting(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.ContainsFunc(strings.Fields(buildSettings), func(glob string) bool {
		matched, _ := path.Match(glob, name) // they are well formed
		return matched
	})
}

// confineServer looks for the programs each time, so that one which the user has just installed is found.
func (s *site) confineServer(ctx context.Context, server lsp.Server) (lsp.Sandbox, error) {
	opts := s.serverOptions()
	if runtime.GOOS == "windows" { // which has no sandbox to lend toolchains to, or to keep gopls from downloading
		opts.Env = append(opts.Env, "GOPROXY=off")
		return s.newServerSandbox(opts, nil)
	}
	lent, err := s.findServerToolchains(ctx, server)
	if err != nil {
		return nil, err
	}
	commandsCache, ownCache := lent.Caches()
	caches := []string{commandsCache, ownCache}
	opts.Env = append(opts.Env, "GOPLSCACHE="+filepath.Join(ownCache, "gopls"), "CARGO_TARGET_DIR="+filepath.Join(ownCache, "rust-analyzer"))
	if server.Language == "rust" {
		installed := slices.DeleteFunc(lent.Sources(), func(dir string) bool { return slices.Contains(caches, dir) })
		opts.Hide = slices.Concat(opts.Hide, rustLibraryManifests(installed))
	}
	opts = lent.ApplyApart(opts)
	if err := opts.Prepare(); err != nil {
		return nil, err
	}
	confined, err := s.newServerSandbox(opts, caches)
	if err != nil || server.Language != "go" {
		return confined, err
	}
	confined.env, err = s.copyGoWork(ctx, confined.Sandbox)
	if err != nil {
		return nil, errors.Join(err, confined.Close())
	}
	return confined, nil
}

// findServerToolchains finds the server's installation, and its language's toolchains.
func (s *site) findServerToolchains(ctx context.Context, server lsp.Server) (*toolchain.Set, error) {
	grant := &s.config.Commands
	supporting, builtin := serverToolchains[server.Language]
	if !builtin {
		supporting = grant.Toolchains
	}
	// A worktree shares its parent's caches, which have what commands have downloaded.
	return toolchain.Find(ctx, s.config.Root, nil, toolchain.Options{
		CacheDir: grant.CacheDir, Writable: append(slices.Clone(grant.WriteDirs), s.root), Tools: server.Programs(), Supporting: supporting,
	})
}

// rustLibraryManifests returns those of Rust's standard library. With one, rust-analyzer needs
// that library's own dependencies, which it cannot download, and takes most of it for missing.
// With none, it goes by the library's folders.
func rustLibraryManifests(sources []string) (manifests []string) {
	for _, dir := range append(sources, "/usr", "/usr/local") {
		for _, library := range []string{".", "lib/rustlib/src/rust/library", "toolchains/*/lib/rustlib/src/rust/library"} {
			found, _ := fs.Glob(os.DirFS(dir), path.Join(library, "std", "Cargo.toml")) // the pattern is well formed
			for _, std := range found {
				manifests = append(manifests, filepath.Join(dir, std, "..", "..", "Cargo.toml"))
			}
		}
	}
	return manifests
}

type serverSandbox struct {
	*exectools.Sandbox
	site *site
	// caches are the toolchains', and env has the variables that name the sandbox's own folders.
	caches, env []string
}

func (s *site) newServerSandbox(opts exectools.SandboxOptions, caches []string) (serverSandbox, error) {
	sandbox, err := exectools.NewSandbox(s.root, opts)
	return serverSandbox{Sandbox: sandbox, site: s, caches: caches}, err
}

func (s serverSandbox) Run(ctx context.Context, cmd core.Command) (core.Exit, error) {
	cmd.Env = slices.Concat(s.env, cmd.Env)
	return s.Sandbox.Run(ctx, cmd)
}

// LookPath also refuses the folders that commands can change, which this sandbox only reads.
func (s serverSandbox) LookPath(program string) (string, error) {
	path, err := s.Sandbox.LookPath(program)
	if err != nil {
		return "", err
	}
	target, links := core.FollowLinks(path)
	if slices.ContainsFunc(append(links, target), s.modelCanChange) {
		return "", core.Errorf(core.ErrDenied, "the program %q is in a writable folder, where the model could replace it", program)
	}
	return path, nil
}

func (s serverSandbox) modelCanChange(path string) bool {
	// The root of the configuration is another folder for a child in a worktree.
	folders := append([]string{realPath(s.site.config.Root)}, s.caches...)
	return s.site.modelCanChange(path) || slices.ContainsFunc(folders, func(dir string) bool { return within(dir, path) })
}

// checkServers starts each granted server.
func (s *site) checkServers(ctx context.Context) (findings []Finding) {
	list, err := s.config.Code.servers()
	if len(list) == 0 || err != nil { // opening the grants reports it
		return nil
	}
	if _, err := s.openServers(); err != nil {
		return []Finding{problem("lsp", err)}
	}
	for _, server := range list {
		path, err := s.code.servers.Probe(ctx, server.Language)
		findings = append(findings, outcome("lsp "+server.Language, installedAt(path), err))
	}
	return findings
}

// installedAt returns where a program lies, which a toolchain may have linked into its cache.
func installedAt(path string) string {
	if target, err := os.Readlink(path); err == nil && filepath.IsAbs(target) {
		return target
	}
	return path
}
