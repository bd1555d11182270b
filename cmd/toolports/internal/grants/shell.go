//go:build shell

package grants

import (
	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
	shelltool "example.com/toolports.git/tools-exec/shell"
)

func shellTools(sandbox *exectools.Sandbox) ([]core.ToolDefinition, error) {
	shell, err := shelltool.New(sandbox, shelltool.Options{})
	if err != nil {
		return nil, err
	}
	return shell.Tools(), nil
}
