//go:build !unix

package core

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func runCommand(cmd *exec.Cmd, c Command) error {
	// Windows hands a batch file's arguments to cmd.exe, which parses them again.
	if ext := strings.ToLower(filepath.Ext(strings.TrimRight(cmd.Path, ". "))); ext == ".bat" || ext == ".cmd" {
		return errors.New("a batch file cannot be given literal arguments")
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, c.Stderr
	return cmd.Run()
}

func signalName(*os.ProcessState) string { return "" }
