//go:build !linux

package dbtest

import "syscall"

func handOver(string) error { return nil }

func unprivileged() *syscall.SysProcAttr { return nil }
