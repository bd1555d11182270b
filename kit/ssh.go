package kit

import (
	"context"
	"os"

	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
	"example.com/toolports.git/tools-exec/ssh"
)

// openSSH runs ssh unconfined, because it needs the user's keys, agent and jump
// hosts. The model's commands get none of those, and the model gives ssh no option.
func (s *site) openSSH(context.Context) ([]core.ToolDefinition, error) {
	grant := &s.config.Commands
	if len(grant.SSH) == 0 {
		return nil, nil
	}
	// In the workspace, a ProxyCommand such as "python3 -m jump" would run the model's code.
	empty, err := os.MkdirTemp("", "toolports-ssh-")
	if err != nil {
		return nil, err
	}
	s.closeLater(closeFunc(func() error { return os.RemoveAll(empty) }))
	runner, err := exectools.NewSandbox(empty, exectools.SandboxOptions{
		MinLevel: exectools.UnsafeNone, MaxLevel: exectools.UnsafeNone, UnsafeNoMasks: true, Network: true, Env: []string{"HOME", "SSH_AUTH_SOCK"},
		WriteDirs: append([]string{s.physical}, grant.WriteDirs...), // no program is taken from these
	})
	if err != nil {
		return nil, err
	}
	s.closeLater(runner)
	hosts, err := ssh.New(runner, grant.SSH, ssh.Options{})
	if err != nil {
		return nil, err
	}
	return hosts.Tools(), nil
}
