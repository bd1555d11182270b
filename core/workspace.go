package core

import (
	"context"
	"io/fs"
)

// A Workspace reads and writes whole files for another family, with the
// confinement, the path policy and the locks of the file tools. Paths are
// slash-separated and relative to the root. It is called concurrently.
type Workspace interface {
	// Load returns a file's state. A missing file is no error.
	Load(ctx context.Context, path string) (FileState, error)
	// Apply makes all of the changes or none. It locks and checks every path before
	// it changes any, and fails with [ErrConflict] if one is not in its Old state.
	// If the system fails halfway and they cannot be put back, the error says which
	// files were changed.
	Apply(ctx context.Context, changes []FileChange) error
}

// A FileState is a regular file, or with the zero value its absence.
type FileState struct {
	Exists bool
	// Mode holds the permissions. In a change's New state, zero keeps the file's
	// own, or gives a new file the usual ones.
	Mode    fs.FileMode
	Content []byte
}

// A FileChange creates, replaces or removes one file.
type FileChange struct {
	Path     string
	Old, New FileState
}
