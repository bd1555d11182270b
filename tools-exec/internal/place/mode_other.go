//go:build unix && !linux

package place

import (
	"os"

	"golang.org/x/sys/unix"
)

// AddMode adds permissions to a folder, and reports whether that was a change.
// Without a parent, name is absolute.
func AddMode(parent *os.File, name string, bits uint32) bool {
	dir := int(parent.Fd())
	var stat unix.Stat_t
	err := unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	mode := uint32(stat.Mode)
	if err != nil || mode&unix.S_IFMT != unix.S_IFDIR || mode&bits == bits {
		return false
	}
	return unix.Fchmodat(dir, name, mode&0o777|bits, unix.AT_SYMLINK_NOFOLLOW) == nil
}
