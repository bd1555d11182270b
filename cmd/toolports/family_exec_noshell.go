//go:build !shell

package main

import (
	"errors"

	exectools "example.com/toolports.git/tools-exec"
)

func addShell(*host, *exectools.Sandbox) error {
	return errors.New("--shell needs a binary that was built with -tags shell")
}
