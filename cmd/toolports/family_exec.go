package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	exectools "example.com/toolports.git/tools-exec"
	"example.com/toolports.git/tools-exec/astgrep"
	"example.com/toolports.git/tools-exec/ssh"
)

type execFlags struct {
	AllowCmd   []string        `placeholder:"NAME" help:"Let exec run this program, a name on the PATH or an absolute path. ast-grep gives ast_grep and ast_edit."`
	ExecRead   []string        `sep:"none" type:"path" placeholder:"DIR" help:"Let commands read this folder too, such as a toolchain."`
	ExecWrite  []string        `sep:"none" type:"path" placeholder:"DIR" help:"Let commands change this folder too, such as a cache."`
	ExecEnv    []string        `sep:"none" placeholder:"NAME" help:"Pass this variable to commands, or set it with NAME=value."`
	ExecNet    bool            `help:"Give commands the whole network, private addresses included."`
	ExecMemory int64           `placeholder:"MIB" help:"Limit each process's memory. The default is 16384, and --exec-memory=-1 lifts it."`
	Sandbox    exectools.Level `enum:"full,basic,unsafe-none" default:"full" placeholder:"LEVEL" help:"The least confinement to accept: full (the default), basic or unsafe-none. The best that the system has is used."`
	Shell      bool            `help:"Give shell_exec, which has no allowlist. Needs a binary built with -tags shell."`
	SSH        []string        `name:"ssh" placeholder:"HOST" help:"Let ssh_exec run commands on this host, with your ssh keys and configuration."`
}

// programs splits --allow-cmd into exec's list and the name of ast-grep, if any.
func (f *execFlags) programs() (names []string, astGrep string) {
	for _, name := range f.AllowCmd {
		if strings.TrimSuffix(filepath.Base(name), ".exe") == "ast-grep" {
			astGrep = name
		} else {
			names = append(names, name)
		}
	}
	return names, astGrep
}

// sandboxOptions are those for the model's commands.
func (h *host) sandboxOptions() exectools.SandboxOptions {
	flags := &h.grants.Exec
	return exectools.SandboxOptions{
		Write: h.grants.Workspace.Write, Paths: h.paths, Hide: h.grants.ownFiles(),
		ReadDirs: flags.ExecRead, WriteDirs: flags.ExecWrite, Env: flags.ExecEnv, Network: flags.ExecNet,
		MinLevel: flags.Sandbox, MaxMemoryBytes: min(flags.ExecMemory, 1<<40) << 20,
	}
}

// newSandbox returns a sandbox that is closed with the host.
func (h *host) newSandbox(opts exectools.SandboxOptions) (*exectools.Sandbox, error) {
	sandbox, err := exectools.NewSandbox(h.root, opts)
	if err == nil {
		h.closers = append(h.closers, sandbox)
	}
	return sandbox, err
}

func addCommands(h *host) error {
	flags := &h.grants.Exec
	names, astGrep := flags.programs()
	if len(flags.AllowCmd) == 0 && !flags.Shell {
		return nil
	}
	if err := h.claimCacheDir(); err != nil {
		return err
	}
	sandbox, err := h.commandSandbox(names)
	if err != nil {
		return err
	}
	h.commandLevel = string(sandbox.Level())
	if level := sandbox.Level(); level != exectools.Full {
		fmt.Fprintf(h.con.err, "toolports: commands run at the sandbox level %s; toolports doctor says what that leaves open\n", level)
	}
	if astGrep != "" {
		engine, err := newASTEngine(sandbox, astGrep)
		if err != nil {
			return err
		}
		h.tools = append(h.tools, engine.Tools()...)
	}
	if flags.Shell {
		return addShell(h, sandbox)
	}
	return nil
}

// claimCacheDir creates the cache's folder if commands could. The sandbox hides
// only what exists, and the server runs the machine code that it finds there.
func (h *host) claimCacheDir() error {
	writable := slices.Clone(h.grants.Exec.ExecWrite)
	if h.grants.Workspace.Write {
		writable = append(writable, h.root)
	}
	for _, folder := range writable {
		if _, inside := below(realPath(folder), realPath(cacheDir())); inside {
			return os.MkdirAll(cacheDir(), 0o700)
		}
	}
	return nil
}

func realPath(path string) string {
	if steps := stepsTo(path); len(steps) > 0 {
		return steps[len(steps)-1]
	}
	return ""
}

// commandSandbox adds exec and process, if they have programs to run.
func (h *host) commandSandbox(programs []string) (*exectools.Sandbox, error) {
	if len(programs) == 0 {
		return h.newSandbox(h.sandboxOptions())
	}
	commands, err := exectools.New(h.root, exectools.Allow(programs...), exectools.Options{Sandbox: h.sandboxOptions()})
	if err != nil {
		return nil, err
	}
	h.add(commands)
	return commands.Sandbox(), nil
}

func newASTEngine(sandbox *exectools.Sandbox, program string) (*astgrep.Engine, error) {
	if !filepath.IsAbs(program) {
		program = "" // either of its names
	}
	return astgrep.New(sandbox, astgrep.Options{Program: program})
}

// addSSH runs ssh unconfined, because it needs the user's keys, agent and jump
// hosts. The model's commands get none of those, and the model gives ssh no option.
func addSSH(h *host) error {
	flags := &h.grants.Exec
	if len(flags.SSH) == 0 {
		return nil
	}
	// In the workspace, a ProxyCommand such as "python3 -m jump" would run the model's code.
	empty, err := os.MkdirTemp("", "toolports-ssh-")
	if err != nil {
		return err
	}
	h.closers = append(h.closers, scratchFolder(empty))
	runner, err := exectools.NewSandbox(empty, exectools.SandboxOptions{
		MinLevel: exectools.UnsafeNone, MaxLevel: exectools.UnsafeNone, UnsafeNoMasks: true, Network: true, Env: []string{"HOME", "SSH_AUTH_SOCK"},
		WriteDirs: append([]string{realPath(h.root)}, flags.ExecWrite...), // no program is taken from these
	})
	if err != nil {
		return err
	}
	h.closers = append(h.closers, runner)
	hosts, err := ssh.New(runner, flags.SSH, ssh.Options{})
	if err == nil {
		h.tools = append(h.tools, hosts.Tools()...)
	}
	return err
}

type scratchFolder string

func (f scratchFolder) Close() error { return os.RemoveAll(string(f)) }
