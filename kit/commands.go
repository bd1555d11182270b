package kit

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/debug"
	exectools "example.com/toolports.git/tools-exec"
	"example.com/toolports.git/tools-exec/astgrep"
	"example.com/toolports.git/tools-exec/toolchain"
)

// Commands grants running programs. The fields without a comment are those of
// [exectools.SandboxOptions].
type Commands struct {
	// Allow gives exec and process for these programs, each a name on the PATH or an
	// absolute path. ast-grep gives ast_grep and ast_edit instead (--allow-cmd).
	Allow []string
	// Toolchains gives them for the usual programs of go, node, python, rust, java or c,
	// with lasting caches, and implies Workspace (--toolchain).
	Toolchains []string
	// CacheDir holds those caches. The default is "toolports" in the user's cache folder.
	CacheDir string
	// Workspace gives them for the workspace's own programs (--exec-workspace).
	Workspace bool
	// InSandbox, if set, returns more tools that run in the commands' sandbox. The
	// binary's --shell is such a function, over the package tools-exec/shell.
	InSandbox func(*exectools.Sandbox) ([]core.ToolDefinition, error)
	// SSH gives ssh_exec for these hosts, with the user's keys and configuration (--ssh).
	SSH []string

	// Hosts are those that commands may reach, each as host[:port], where the host may
	// start with "*." and the ports are 80 and 443 unless given. The Web's AllowAddrs,
	// DenyHosts and Proxy apply. localhost:PORT forwards that port (--exec-host).
	Hosts []string
	// AskHosts has the Approver asked about any other host, once (--exec-ask-hosts).
	AskHosts bool
	// AllowPaths are protected paths that commands may read, and no other tool (--exec-allow-path).
	AllowPaths []string

	ReadDirs       []string        // --exec-read
	WriteDirs      []string        // --exec-write
	Env            []string        // --exec-env
	Network        bool            // --exec-net
	Publish        []int           // --exec-publish
	Yield          time.Duration   // --exec-yield
	MaxMemoryBytes int64           // --exec-memory
	MinLevel       exectools.Level // --sandbox

	// debugs says that a debugger runs in their sandbox. The kit sets it, from Code.Debug.
	debugs bool
}

// givesExec reports whether the tool exec has anything to run.
func (c *Commands) givesExec() bool {
	names, _ := c.programs()
	return len(names)+len(c.Toolchains) > 0 || c.Workspace
}

// runsCode reports whether the model can run code of its own in the sandbox.
func (c *Commands) runsCode() bool { return c.givesExec() || c.InSandbox != nil || c.debugs }

// programs splits Allow into exec's list and the name of ast-grep, if any.
func (c *Commands) programs() (names []string, astGrep string) {
	for _, name := range c.Allow {
		if strings.TrimSuffix(filepath.Base(name), ".exe") == "ast-grep" {
			astGrep = name
		} else {
			names = append(names, name)
		}
	}
	return names, astGrep
}

// openToolchains comes before git, whose hooks use them, and the file tools, which read their sources.
func (s *site) openToolchains(ctx context.Context) (_ []core.ToolDefinition, err error) {
	grant := &s.config.Commands
	if len(grant.Toolchains) > 0 || grant.debugs && runtime.GOOS != "windows" {
		s.toolchains, err = toolchain.Find(ctx, s.root, grant.Toolchains, toolchain.Options{
			CacheDir: grant.CacheDir, Writable: grant.WriteDirs,
			Tools: debug.Programs(s.config.Code.Debug...), Supporting: s.config.Code.debugToolchains(),
		})
		if err != nil {
			return nil, err
		}
	}
	s.forCommands, err = s.commandPaths()
	return nil, err
}

// baseOptions are for a program whose output the model reads as it would a file, so
// they have the file tools' own path policy and no network of their own.
func (s *site) baseOptions() exectools.SandboxOptions {
	grant := &s.config.Commands
	return exectools.SandboxOptions{
		Write: s.config.Write, Paths: s.paths, Redact: s.redact, Hide: s.own,
		ReadDirs: grant.ReadDirs, WriteDirs: grant.WriteDirs, Env: grant.Env, Network: grant.Network,
		MinLevel: grant.MinLevel, MaxMemoryBytes: grant.MaxMemoryBytes,
	}
}

// sandboxOptions are those for the model's commands.
func (s *site) sandboxOptions() exectools.SandboxOptions {
	opts := s.baseOptions()
	opts.Paths, opts.Publish = s.forCommands, s.published
	if s.config.offers("process") {
		opts.Yield = s.config.Commands.Yield
	}
	if s.egress != nil {
		opts.Dial, opts.DialPorts, opts.Forward = s.egress.dial, s.egress.ports, s.egress.forwarded
	}
	if s.repo != nil && s.repo.SharedDir() != "" {
		opts.ReadDirs = append(slices.Clone(opts.ReadDirs), s.repo.SharedDir())
	}
	if s.toolchains != nil {
		opts = s.toolchains.Apply(opts)
	}
	return opts
}

func (s *site) openCommands(context.Context) ([]core.ToolDefinition, error) {
	grant := &s.config.Commands
	tools, err := s.openSandbox()
	if err != nil {
		return nil, err
	}
	rewriting, err := s.openASTGrep()
	if err != nil || grant.InSandbox == nil {
		return append(tools, rewriting...), err
	}
	more, err := grant.InSandbox(s.sandbox)
	return slices.Concat(tools, rewriting, more), err
}

// execPrograms returns the names that exec may run.
func (s *site) execPrograms() []string {
	names, _ := s.config.Commands.programs()
	if s.toolchains == nil {
		return names
	}
	for _, name := range s.toolchains.Programs() {
		if !slices.ContainsFunc(names, func(own string) bool { return filepath.Base(own) == name }) {
			names = append(names, name)
		}
	}
	return names
}

// openSandbox returns exec if it has programs to run, and process if anything can run.
func (s *site) openSandbox() (_ []core.ToolDefinition, err error) {
	grant := &s.config.Commands
	switch {
	case grant.givesExec():
		commands, err := exectools.New(s.root, exectools.Allow(s.execPrograms()...), exectools.Options{
			Sandbox: s.sandboxOptions(), WorkspacePrograms: grant.Workspace || len(grant.Toolchains) > 0, NoProcessTool: !s.config.offers("process"),
		})
		if err != nil {
			return nil, err
		}
		s.closeLater(commands)
		s.sandbox = commands.Sandbox()
		return commands.Tools(), nil
	case !grant.runsCode():
		return nil, nil
	}
	s.sandbox, err = exectools.NewSandbox(s.root, s.sandboxOptions())
	if err != nil {
		return nil, err
	}
	s.closeLater(s.sandbox)
	if grant.InSandbox == nil || !s.config.offers("process") {
		return nil, nil
	}
	return []core.ToolDefinition{s.sandbox.ProcessTool()}, nil
}

func (s *site) openASTGrep() ([]core.ToolDefinition, error) {
	_, program := s.config.Commands.programs()
	if program == "" {
		return nil, nil
	}
	sandbox, err := exectools.NewSandbox(s.root, s.baseOptions())
	if err != nil {
		return nil, err
	}
	s.closeLater(sandbox)
	s.astGrepLevel = sandbox.Level()
	engine, err := s.newASTEngine(sandbox, program)
	if err != nil {
		return nil, err
	}
	return engine.Tools(), nil
}

// sandboxLevel returns how the model's programs are confined, or "" if it has none.
func (s *site) sandboxLevel() exectools.Level {
	if s.sandbox == nil {
		return s.astGrepLevel
	}
	return s.sandbox.Level()
}

// writable returns the folders that the model's commands may change.
func (s *site) writable() []string {
	folders := slices.Clone(s.config.Commands.WriteDirs)
	if s.config.Write {
		folders = append(folders, s.root)
	}
	return folders
}

func (s *site) newASTEngine(sandbox *exectools.Sandbox, program string) (*astgrep.Engine, error) {
	if !filepath.IsAbs(program) {
		program = "" // either of its names
	}
	opts := astgrep.Options{Program: program}
	if s.files != nil { // Check opens no files
		opts.Workspace = s.files
	}
	return astgrep.New(sandbox, opts)
}
