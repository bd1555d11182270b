//go:build shell

package main

import (
	exectools "example.com/toolports.git/tools-exec"
	shelltool "example.com/toolports.git/tools-exec/shell"
)

func addShell(h *host, sandbox *exectools.Sandbox) error {
	sh, err := shelltool.New(sandbox, shelltool.Options{})
	if err == nil {
		h.tools = append(h.tools, sh.Tools()...)
	}
	return err
}
