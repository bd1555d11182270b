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
	return opts
}

// confineServer looks for the programs each time, so that one which the user has just installed is found.
func (s *site) confineServer(ctx context.Context, server lsp.Server) (_ lsp.Sandbox, err error) {
	opts := s.serverOptions()
	if runtime.GOOS != "windows" { // which has no sandbox to lend them to
		opts, err = s.lendToServer(ctx, server, opts)
	}
	confined := serverSandbox{site: s}
	if err == nil && server.Language == "go" {
		confined.goWork, err = s.copyGoWork(ctx)
	}
	if err != nil {
		return nil, err
	}
	if confined.goWork != "" {
		opts.WriteDirs = append(opts.WriteDirs, confined.goWork)
		opts.Env = slices.Concat([]string{"GOWORK=" + filepath.Join(confined.goWork, "go.work")}, opts.Env)
	}
	confined.Sandbox, err = exectools.NewSandbox(s.root, opts)
	if err == nil && confined.goWork != "" {
		uid, gid := confined.User()
		err = giveFolder(confined.goWork, uid, gid)
	}
	if err != nil {
		confined.Close()
		return nil, err
	}
	return confined, nil
}

// lendToServer adds the server's installation, its language's toolchains and their lasting cache.
func (s *site) lendToServer(ctx context.Context, server lsp.Server, opts exectools.SandboxOptions) (exectools.SandboxOptions, error) {
	grant := &s.config.Commands
	supporting, builtin := serverToolchains[server.Language]
	if !builtin {
		supporting = grant.Toolchains
	}
	// A worktree shares its parent's cache, which has what commands have downloaded.
	lent, err := toolchain.Find(ctx, s.config.Root, nil, toolchain.Options{
		CacheDir: grant.CacheDir, Writable: append(slices.Clone(grant.WriteDirs), s.root), Tools: server.Programs(), Supporting: supporting,
	})
	if err != nil {
		return opts, err
	}
	cache := lent.CacheDir()
	opts.Env = slices.Concat(opts.Env, []string{"GOPLSCACHE=" + filepath.Join(cache, "gopls"), "CARGO_TARGET_DIR=" + filepath.Join(cache, "rust-analyzer")})
	if server.Language == "rust" {
		installed := slices.DeleteFunc(lent.Sources(), func(dir string) bool { return dir == cache })
		opts.Hide = slices.Concat(opts.Hide, rustLibraryManifests(installed))
	}
	opts = lent.Apply(opts)
	return opts, opts.Prepare()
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
	// goWork is the folder of copyGoWork, or "".
	goWork string
}

func (s serverSandbox) Close() (err error) {
	if s.Sandbox != nil {
		err = s.Sandbox.Close()
	}
	return errors.Join(err, os.RemoveAll(s.goWork))
}

// LookPath also refuses the folders that commands can change, which this sandbox only reads.
func (s serverSandbox) LookPath(program string) (string, error) {
	path, err := s.Sandbox.LookPath(program)
	if err != nil {
		return "", err
	}
	target, links := core.FollowLinks(path)
	if slices.ContainsFunc(append(links, target), s.site.modelCanChange) {
		return "", core.Errorf(core.ErrDenied, "the program %q is in a writable folder, where the model could replace it", program)
	}
	return path, nil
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
		path, err := s.code.servers.Program(ctx, server.Language)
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
