package agenttools_test

import (
	"os"
	"os/exec"
	"syscall"
)

// dropRoot gives the command and its folder to nobody, since PostgreSQL refuses
// to run as root. The command ends if the test's process dies.
func dropRoot(cmd *exec.Cmd) {
	const nobody = 65534
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if os.Geteuid() == 0 && os.Chown(cmd.Dir, nobody, nobody) == nil {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
}
