package mask

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// A stamp changes whenever a folder's entries or mode do. No program can set
// the change time, as it can the modification time.
type stamp struct {
	device, inode uint64
	changed       int64
}

type stamper struct {
	root string
	fd   int
}

func newStamper(root string) (*stamper, error) {
	fd, err := unix.Open(root, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	return &stamper{root, fd}, err
}

func (s *stamper) close() { unix.Close(s.fd) }

// of returns the zero stamp if there is none.
func (s *stamper) of(rel string) stamp {
	var stat unix.Stat_t
	if unix.Fstatat(s.fd, rel, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return stamp{}
	}
	return stampOf(&stat)
}

func stampOf(stat *unix.Stat_t) stamp {
	return stamp{uint64(stat.Dev), stat.Ino, stat.Ctim.Nano()} //nolint:unconvert // narrower on some processors
}

// list returns a folder's entries, and a stamp if they hold for as long as it
// does. Both come from one handle, since a command may be exchanging folders.
func (s *stamper) list(rel string) ([]fs.DirEntry, stamp, error) {
	const flags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	fd, err := unix.Openat2(s.fd, rel, &unix.OpenHow{Flags: flags, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) { // on a system too old or too closed for a sandbox
		fd, err = unix.Openat(s.fd, rel, flags, 0)
	}
	if err != nil {
		return nil, stamp{}, err
	}
	dir := os.NewFile(uintptr(fd), filepath.Join(s.root, rel))
	defer dir.Close()
	// Asked before listing, so that a change during the listing shows next time.
	var stat unix.Stat_t
	var now stamp
	if unix.Fstat(fd, &stat) == nil && stampIsReliable(fd, stampOf(&stat)) {
		now = stampOf(&stat)
	}
	entries, err := dir.ReadDir(-1)
	return entries, now, err
}

// stampIsReliable reports whether any later change must give the folder a new stamp.
// That needs a local file system, and a clock that has ticked since.
func stampIsReliable(fd int, now stamp) bool {
	tick := 50 * time.Millisecond
	if now.changed%int64(time.Second) == 0 {
		tick = 2 * time.Second // the file system keeps whole seconds
	}
	var system unix.Statfs_t
	if time.Since(time.Unix(0, now.changed)) < tick || unix.Fstatfs(fd, &system) != nil {
		return false
	}
	const zfs = 0x2fc12fc1
	switch uint32(system.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs:
		return true
	}
	return false
}
