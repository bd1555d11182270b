//go:build unix

package confine

import (
	"errors"

	"golang.org/x/sys/unix"
)

// tryFlock returns a nil release if another descriptor holds the lock.
func tryFlock(fd int) (release func(), err error) {
	err = unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB)
	switch {
	case errors.Is(err, unix.EWOULDBLOCK), errors.Is(err, unix.EINTR):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return func() { _ = unix.Flock(fd, unix.LOCK_UN) }, nil // closing unlocks too
}
