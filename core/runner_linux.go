package core

import "syscall"

// A new session has no terminal, which a new process group alone would keep.
func sessionAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}
