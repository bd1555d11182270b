//go:build unix

package gitdir

import (
	"io/fs"
	"syscall"
)

const noWaitNoLink = syscall.O_NONBLOCK | syscall.O_NOFOLLOW

func hasOtherNames(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return !ok || stat.Nlink > 1
}
