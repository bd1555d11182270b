//go:build !shell

package grants

import (
	"errors"

	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
)

func shellTools(*exectools.Sandbox) ([]core.ToolDefinition, error) {
	return nil, errors.New("--shell needs a binary that was built with -tags shell")
}
