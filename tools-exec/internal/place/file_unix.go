//go:build unix

package place

import (
	"io/fs"
	"os"
	"path"
	"syscall"
)

const noWait = syscall.O_NONBLOCK

// IsOurs reports whether a file belongs to the host's user.
func IsOurs(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}

// Reopen gives the owner of the folder at rel below top these permissions, and
// reports whether that was a change. It follows no link.
func Reopen(top, rel string, bits fs.FileMode) bool {
	if rel == "." {
		return AddMode(nil, top, uint32(bits))
	}
	dir, err := OpenFolder(top, path.Dir(rel))
	if err != nil {
		return false
	}
	defer dir.Close()
	parent, err := dir.Open(".")
	if err != nil {
		return false
	}
	defer parent.Close()
	return AddMode(parent, path.Base(rel), uint32(bits))
}

// Owner returns a file's user and group.
func Owner(info fs.FileInfo) (uid, gid int) {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return -1, -1
	}
	return int(stat.Uid), int(stat.Gid)
}
