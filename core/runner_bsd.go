//go:build unix && !linux

package core

import "syscall"

func sessionAttr() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
