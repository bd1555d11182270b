package jail

import (
	"golang.org/x/sys/unix"
)

// openFolder returns a handle on a folder. It follows no link, since a running
// command may have put one on the way.
func openFolder(path string) (int, error) {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	return unix.Openat2(unix.AT_FDCWD, path, &how)
}

func renameIn(dir, from, to string) error {
	fd, err := openFolder(dir)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return unix.Renameat(fd, from, fd, to)
}
