//go:build (linux || darwin) && !toolports_portable

package confine

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A handle is the descriptor of an open folder.
type handle int

type sysInfo struct {
	id       fileID
	uid, gid int
	changed  int64
}

func (s sysInfo) stamp() (file, changed int64) { return s.id[1], s.changed }

func (s sysInfo) same(other sysInfo) bool { return s.id == other.id }

// retry repeats a system call that a signal interrupted.
func retry[T any](call func() (T, error)) (T, error) {
	for {
		if result, err := call(); !errors.Is(err, unix.EINTR) {
			return result, err
		}
	}
}

func (h handle) openat(name string, flags int, perm fs.FileMode) (int, error) {
	return retry(func() (int, error) {
		return unix.Openat(int(h), name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, uint32(perm))
	})
}

func openTop(dir string) (handle, error) { return handle(unix.AT_FDCWD).openDir(dir) }

func (h handle) openDir(name string) (handle, error) {
	fd, err := h.openat(name, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	return handle(fd), err
}

func (h handle) close() { _ = unix.Close(int(h)) }

func (h handle) lstat(name string) (Info, error) {
	return retry(func() (Info, error) {
		var st unix.Stat_t
		if err := unix.Fstatat(int(h), name, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
			return Info{}, err
		}
		return infoOf(&st), nil
	})
}

func fstat(fd int) (Info, error) {
	var st unix.Stat_t
	err := unix.Fstat(fd, &st)
	return infoOf(&st), err
}

func describe(file *os.File) (Info, error) { return fstat(int(file.Fd())) }

func infoOf(st *unix.Stat_t) Info {
	mode := fs.FileMode(st.Mode & 0o777)
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	default:
		mode |= fs.ModeIrregular
	}
	var special fs.FileMode
	if st.Mode&unix.S_ISGID != 0 {
		special |= fs.ModeSetgid
	}
	if st.Mode&unix.S_ISVTX != 0 {
		special |= fs.ModeSticky
	}
	return Info{
		Mode: mode, Special: special, Size: st.Size, ModTime: time.Unix(st.Mtim.Unix()), Links: int(st.Nlink),
		sys: sysInfo{id: fileID{int64(st.Dev), int64(st.Ino)}, uid: int(st.Uid), gid: int(st.Gid), changed: st.Ctim.Nano()},
	}
}

func (h handle) id() (fileID, error) {
	info, err := fstat(int(h))
	return info.sys.id, err
}

func (h handle) readlink(name string) (string, error) {
	buf := make([]byte, MaxPathBytes)
	n, err := unix.Readlinkat(int(h), name, buf)
	return string(buf[:max(n, 0)]), err
}

// A File is a regular file, open for reading. It holds a bare descriptor,
// because an os.File costs system calls that a search would notice.
type File struct {
	Info Info
	fd   int
}

// open does not block, even if a FIFO has just taken the file's place.
func (h handle) open(name string) (*File, error) {
	fd, err := h.openat(name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if err != nil {
		return nil, err
	}
	f := &File{fd: fd}
	if f.Info, err = fstat(fd); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// ReadAt implements [io.ReaderAt].
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	done := 0
	for done < len(p) {
		n, err := retry(func() (int, error) { return unix.Pread(f.fd, p[done:], offset+int64(done)) })
		if err != nil {
			return done, err
		}
		// A short read that ends at the known size saves asking again.
		done += n
		if n == 0 || done < len(p) && offset+int64(done) == f.Info.Size {
			return done, io.EOF
		}
	}
	return done, nil
}

func (f *File) id() (fileID, error) { return f.Info.sys.id, nil }

// Close closes the file. It must not run beside a read.
func (f *File) Close() error {
	fd := f.fd
	f.fd = -1
	return unix.Close(fd)
}

func (h handle) create(name string, perm fs.FileMode) (*os.File, error) {
	fd, err := h.openat(name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, perm)
	if err != nil {
		return nil, err
	}
	h.giveFile(fd)
	return os.NewFile(uintptr(fd), name), nil
}

// writable keeps a rename from getting round a file's own permissions.
func (h handle) writable(name string) error { return unix.Faccessat(int(h), name, unix.W_OK, 0) }

// inherit gives temp the owner and the extended attributes of the file name.
func (h handle) inherit(temp *os.File, name string, old Info) error {
	to := int(temp.Fd())
	now, err := fstat(to)
	if err != nil {
		return err
	}
	if (now.sys.uid != old.sys.uid || now.sys.gid != old.sys.gid) && temp.Chown(old.sys.uid, old.sys.gid) != nil {
		return errOwner
	}
	from, err := h.open(name)
	if errors.Is(err, fs.ErrPermission) { // it may be written, but not read
		return nil
	}
	if err != nil { // an access list must not be lost to a passing failure
		return err
	}
	defer from.Close()
	if !from.Info.sys.same(old.sys) {
		return errChanged
	}
	copyAttributes(from.fd, to)
	return nil
}

// copyAttributes does what it can: some belong to the system, and many file
// systems have none. Those that grant privileges or vouch for content stay behind.
func copyAttributes(from, to int) {
	const maxAttributeBytes = 64 << 10
	if n, err := unix.Flistxattr(from, nil); err != nil || n == 0 {
		return
	}
	buf := make([]byte, maxAttributeBytes)
	n, _ := unix.Flistxattr(from, buf)
	for name := range strings.SplitSeq(string(buf[:max(n, 0)]), "\x00") {
		if name == "" || strings.HasPrefix(name, "security.") && name != "security.selinux" {
			continue
		}
		if n, err := unix.Fgetxattr(from, name, buf); err == nil {
			_ = unix.Fsetxattr(to, name, buf[:n], 0)
		}
	}
}

func (h handle) mkdir(name string) error {
	err := unix.Mkdirat(int(h), name, 0o777)
	if err == nil {
		h.giveFolder(name)
	}
	return err
}

func (h handle) symlink(target, name string) error {
	err := unix.Symlinkat(target, int(h), name)
	if owner, ok := h.otherOwner(); ok && err == nil {
		_ = unix.Fchownat(int(h), name, owner.sys.uid, owner.sys.gid, unix.AT_SYMLINK_NOFOLLOW) // some file systems have no owners
	}
	return err
}

// chmod follows no link.
func (h handle) chmod(name string, mode fs.FileMode) error {
	fd, err := h.openat(name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if errors.Is(err, fs.ErrPermission) { // Linux can do this only from 6.6
		return unix.Fchmodat(int(h), name, uint32(mode.Perm()), unix.AT_SYMLINK_NOFOLLOW)
	}
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), name)
	defer file.Close()
	return file.Chmod(mode)
}

func (h handle) remove(name string, isDir bool) error {
	if isDir {
		return unix.Unlinkat(int(h), name, unix.AT_REMOVEDIR)
	}
	return unix.Unlinkat(int(h), name, 0)
}

func (h handle) rename(from, to string) error { return unix.Renameat(int(h), from, int(h), to) }

// renameNew fails if the new name is taken. Where the file system cannot
// promise that, the folder's lock still holds off other toolports writers.
func (h handle) renameNew(from string, dir handle, to string) error {
	err := renameExclusive(int(h), from, int(dir), to)
	if !errors.Is(err, unix.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	if _, err := dir.lstat(to); err == nil {
		return fs.ErrExist
	}
	return unix.Renameat(int(h), from, int(dir), to)
}

func (h handle) sync() error {
	_, err := retry(func() (struct{}, error) { return struct{}{}, unix.Fsync(int(h)) })
	if errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil // this file system has no way to sync a folder
	}
	return err
}

func (h handle) tryLock() (release func(), err error) { return tryFlock(int(h)) }
