package mask

import (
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

func newStamper(root string) *stamper {
	fd, _ := unix.Open(root, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0) // -1 gives no stamps
	return &stamper{root, fd}
}

func (s *stamper) close() { unix.Close(s.fd) }

// of returns the zero stamp if there is none.
func (s *stamper) of(rel string) stamp {
	var stat unix.Stat_t
	if unix.Fstatat(s.fd, rel, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return stamp{}
	}
	return stamp{uint64(stat.Dev), stat.Ino, stat.Ctim.Nano()} //nolint:unconvert // narrower on some processors
}

// settled reports whether any later change must give the folder a new stamp.
// That needs a local file system, and a clock that has ticked since.
func (s *stamper) settled(rel string, now stamp) bool {
	tick := 50 * time.Millisecond
	if now.changed%int64(time.Second) == 0 {
		tick = 2 * time.Second // the file system keeps whole seconds
	}
	var system unix.Statfs_t
	if time.Since(time.Unix(0, now.changed)) < tick || unix.Statfs(filepath.Join(s.root, rel), &system) != nil {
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
