//go:build !linux

package agenttools_test

import "os/exec"

func dropRoot(*exec.Cmd) {}
