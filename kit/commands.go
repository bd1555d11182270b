package kit

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
	"example.com/toolports.git/tools-exec/astgrep"
)

// Commands grants running programs. The fields without a comment are those of
// [exectools.SandboxOptions].
type Commands struct {
	// Allow gives exec and process for these programs, each a name on the PATH or an
	// absolute path. ast-grep gives ast_grep and ast_edit instead (--allow-cmd).
	Allow []string
	// InSandbox, if set, returns more tools that run in the commands' sandbox. The
	// binary's --shell is such a function, over the package tools-exec/shell.
	InSandbox func(*exectools.Sandbox) ([]core.ToolDefinition, error)
	// SSH gives ssh_exec for these hosts, with the user's keys and configuration (--ssh).
	SSH []string

	ReadDirs       []string        // --exec-read
	WriteDirs      []string        // --exec-write
	Env            []string        // --exec-env
	Network        bool            // --exec-net
	MaxMemoryBytes int64           // --exec-memory
	MinLevel       exectools.Level // --sandbox
}

// granted reports whether the model can run code in the sandbox.
func (c *Commands) granted() bool { return len(c.Allow) > 0 || c.InSandbox != nil }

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

// sandboxOptions are those for the model's commands.
func (s *site) sandboxOptions() exectools.SandboxOptions {
	grant := &s.config.Commands
	return exectools.SandboxOptions{
		Write: s.config.Write, Paths: s.paths, Redact: s.redact, Hide: s.own,
		ReadDirs: grant.ReadDirs, WriteDirs: grant.WriteDirs, Env: grant.Env, Network: grant.Network,
		MinLevel: grant.MinLevel, MaxMemoryBytes: grant.MaxMemoryBytes,
	}
}

func (s *site) openCommands(context.Context) ([]core.ToolDefinition, error) {
	grant := &s.config.Commands
	if !grant.granted() {
		return nil, nil
	}
	names, astGrep := grant.programs()
	tools, err := s.openSandbox(names)
	if err != nil {
		return nil, err
	}
	if astGrep != "" {
		engine, err := s.newASTEngine(s.sandbox, astGrep)
		if err != nil {
			return nil, err
		}
		tools = append(tools, engine.Tools()...)
	}
	if grant.InSandbox == nil {
		return tools, nil
	}
	more, err := grant.InSandbox(s.sandbox)
	return append(tools, more...), err
}

// openSandbox returns exec and process, if they have programs to run.
func (s *site) openSandbox(programs []string) ([]core.ToolDefinition, error) {
	if len(programs) == 0 {
		sandbox, err := exectools.NewSandbox(s.root, s.sandboxOptions())
		if err != nil {
			return nil, err
		}
		s.closeLater(sandbox)
		s.sandbox = sandbox
		return nil, nil
	}
	commands, err := exectools.New(s.root, exectools.Allow(programs...), exectools.Options{Sandbox: s.sandboxOptions()})
	if err != nil {
		return nil, err
	}
	s.closeLater(commands)
	s.sandbox = commands.Sandbox()
	return commands.Tools(), nil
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
