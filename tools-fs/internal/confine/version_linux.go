//go:build !toolports_portable

package confine

import "golang.org/x/sys/unix"

// Version returns the version that the file had when it was described.
func (i Info) Version() Version {
	return Version{Device: i.sys.id[0], file: i.sys.id[1], size: i.Size, changed: i.sys.changed}
}

// Version returns the folder's own version.
func (d *Dir) Version() (Version, error) {
	info, err := fstat(int(d.h))
	return info.Version(), err
}

// Has reports whether a name in the folder is a file of this version.
func (d *Dir) Has(name string, want Version) bool {
	var st unix.Stat_t
	err := unix.Fstatat(int(d.h), name, &st, unix.AT_SYMLINK_NOFOLLOW)
	return err == nil && want == Version{Device: int64(st.Dev), file: int64(st.Ino), size: st.Size, changed: st.Ctim.Nano()}
}

// KeepsVersions reports whether the folder's file system gives a file a new version
// when it is first written through any new descriptor or mapping. tmpfs does not for
// a mapping, overlayfs hides mappings from [File.HasNoWriter], and the times of a
// network or FUSE file system are somebody else's word.
func (d *Dir) KeepsVersions() bool {
	var system unix.Statfs_t
	return unix.Fstatfs(int(d.h), &system) == nil && d.isOnDisk(uint32(system.Type))
}

// isOnDisk checks the type that the folder's file system claims, since a 9p mount gives
// that of its server's disk. Unlike the real ones, it has no inode flags.
func (d *Dir) isOnDisk(claimed uint32) bool {
	switch claimed {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC:
		_, err := unix.IoctlGetUint32(int(d.h), unix.FS_IOC_GETFLAGS)
		return err == nil
	}
	return false
}

// KeepsNames reports whether the folder's listing changes only with its version. That
// of an encrypted folder also changes when its key is added or removed.
func (d *Dir) KeepsNames() bool {
	var st unix.Statx_t
	err := unix.Statx(int(d.h), "", unix.AT_EMPTY_PATH, 0, &st)
	return err == nil && st.Attributes&unix.STATX_ATTR_ENCRYPTED == 0
}

// HasNoWriter reports whether it is certain that no process has the file open or mapped
// for writing. One that has can change it and leave its version alone: a mapping sets
// the times only at the first store to a page, and a long write only as it starts.
//
// The kernel grants a read lease in just that case, to the file's owner or to root.
// The lease is given back at once, since it holds up whoever opens the file to write.
func (f *File) HasNoWriter() bool {
	fd := uintptr(f.fd)
	// Such an opener has us signalled. SIGIO could end a host that is not all Go.
	if _, err := unix.FcntlInt(fd, unix.F_SETSIG, int(unix.SIGURG)); err != nil {
		return false
	}
	if _, err := unix.FcntlInt(fd, unix.F_SETLEASE, unix.F_RDLCK); err != nil {
		return false
	}
	_, err := unix.FcntlInt(fd, unix.F_SETLEASE, unix.F_UNLCK)
	return err == nil
}
