package jail

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// openFolder returns a handle on a folder. It follows no link, since a running
// command may have put one on the way.
func openFolder(path string) (int, error) {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	return unix.Openat2(unix.AT_FDCWD, path, &how)
}

// handlePath names an open file, for the calls that take only a path.
func handlePath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }
