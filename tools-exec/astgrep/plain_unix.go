//go:build unix

package astgrep

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner matters when the host is root, and may fail when it is not.
func keepOwner(f *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = f.Chown(int(stat.Uid), int(stat.Gid))
	}
}
