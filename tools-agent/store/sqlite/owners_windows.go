package sqlite

import (
	"errors"
	"os"
	"syscall"
)

// On Windows an open file cannot be removed, which serves as the lock.
func hold(*os.File) error { return nil }

func held(path string) (bool, error) {
	const sharingViolation = syscall.Errno(32)
	err := os.Remove(path)
	if errors.Is(err, sharingViolation) {
		return true, nil
	}
	return false, err
}
