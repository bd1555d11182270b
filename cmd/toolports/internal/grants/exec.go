package grants

import (
	"time"

	"example.com/toolports.git/kit"
	exectools "example.com/toolports.git/tools-exec"
)

type execFlags struct {
	AllowCmd      []string        `placeholder:"NAME" help:"Let exec run this program, a name on the PATH or an absolute path. ast-grep gives ast_grep and ast_edit."`
	Toolchain     []string        `placeholder:"NAME" help:"Let exec run this toolchain's usual programs and the workspace's own, with lasting private caches: go, node, python, rust, java or c."`
	ExecWorkspace bool            `help:"Let exec run the workspace's own programs, such as ./run.sh."`
	ExecAllowPath []string        `sep:"none" placeholder:"GLOB" help:"Let commands read this protected path, such as .env. The other tools still cannot."`
	ExecRead      []string        `sep:"none" type:"path" placeholder:"DIR" help:"Let commands read this folder too, such as a toolchain."`
	ExecWrite     []string        `sep:"none" type:"path" placeholder:"DIR" help:"Let commands change this folder too, such as a cache."`
	ExecEnv       []string        `sep:"none" placeholder:"NAME" help:"Pass this variable to commands, or set it with NAME=value."`
	ExecHost      []string        `sep:"none" placeholder:"PATTERN" help:"Let commands reach this host, such as example.com, *.example.com or example.com:8443. localhost:PORT forwards a port of this machine."`
	ExecAskHosts  bool            `help:"Ask a person, once, about any other host that a command tries."`
	ExecPublish   []int           `placeholder:"PORT" help:"Make this port of the sandbox answer on this machine's 127.0.0.1 too."`
	ExecYield     time.Duration   `placeholder:"45s" help:"Move a command that is still running after this long to the background."`
	ExecNet       bool            `help:"Give commands the whole network, private addresses included."`
	ExecMemory    int64           `placeholder:"MIB" help:"Limit each process's memory. The default is 16384, and --exec-memory=-1 lifts it."`
	Sandbox       exectools.Level `enum:"full,basic,unsafe-none" default:"full" placeholder:"LEVEL" help:"The least confinement to accept: full (the default), basic or unsafe-none. The best that the system has is used."`
	Shell         bool            `help:"Give shell_exec, which has no allowlist. Needs a binary built with -tags shell."`
	SSH           []string        `name:"ssh" placeholder:"HOST" help:"Let ssh_exec run commands on this host, with your ssh keys and configuration."`
}

func (f *execFlags) apply(config *kit.Config, _ Getenv) error {
	config.Commands = kit.Commands{
		Allow: f.AllowCmd, SSH: f.SSH, ReadDirs: f.ExecRead, WriteDirs: f.ExecWrite, Env: f.ExecEnv, Network: f.ExecNet,
		Toolchains: f.Toolchain, Workspace: f.ExecWorkspace, AllowPaths: f.ExecAllowPath,
		Hosts: f.ExecHost, AskHosts: f.ExecAskHosts, Publish: f.ExecPublish, Yield: f.ExecYield,
		MinLevel: f.Sandbox, MaxMemoryBytes: min(f.ExecMemory, 1<<40) << 20,
	}
	if f.Shell {
		config.Commands.InSandbox = shellTools
	}
	return nil
}
