//go:build linux || darwin || freebsd || netbsd || openbsd

package conformance

import (
	"os"
	"syscall"
)

func makeFIFO(fx *Fixture, path string) error {
	// Opening both ends releases a tool that is stuck in this very process.
	fx.closing.add(func() error {
		if f, err := os.OpenFile(path, os.O_RDWR|syscall.O_NONBLOCK, 0); err == nil {
			return f.Close()
		}
		return nil
	})
	return syscall.Mkfifo(path, 0o644)
}
