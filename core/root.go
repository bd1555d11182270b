package core

import (
	"io/fs"
	"os"
)

// CheckRoot fails with [ErrConflict] unless the folder at path is still the one
// that opened describes. A family calls it before it uses its workspace: one
// that holds the old folder open and one that goes by name would disagree.
func CheckRoot(path string, opened fs.FileInfo) error {
	now, err := os.Stat(path)
	if err != nil || !os.SameFile(opened, now) {
		return &Error{Code: ErrConflict, Message: "the workspace's root was moved or replaced; the user must put it back, or restart the server", Cause: err}
	}
	return nil
}
