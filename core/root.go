package core

import (
	"io/fs"
	"os"
)

// A Root remembers which folder a workspace is. A family that holds the folder
// open and one that goes by its name would disagree once it is replaced, so
// each calls Check before it uses its workspace.
type Root struct {
	path   string
	folder fs.FileInfo
}

// NewRoot notes which folder is now at an absolute path that holds no links.
func NewRoot(path string) (*Root, error) {
	folder, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	os.SameFile(folder, folder) // Windows reads a file's identity when it is first compared
	return &Root{path: path, folder: folder}, nil
}

// Check fails with [ErrConflict] unless the same folder is still at the path.
func (r *Root) Check() error {
	now, err := os.Stat(r.path)
	if err != nil || !os.SameFile(r.folder, now) {
		return &Error{Code: ErrConflict, Message: "the workspace's root was moved or replaced; the user must put it back, or restart the server", Cause: err}
	}
	return nil
}

// Mark sets the [ToolDefinition.Root] of each of the tools, and returns them.
func (r *Root) Mark(tools []ToolDefinition) []ToolDefinition {
	for i := range tools {
		tools[i].Root = r.path
	}
	return tools
}
