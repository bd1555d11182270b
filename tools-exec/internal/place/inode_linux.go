package place

import (
	"errors"
	"os"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"
)

// HandlePath names an open file, for the calls that take only a path.
func HandlePath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

// AddMode adds permissions to a folder, and reports whether that was a change.
// Without a parent, name is absolute.
func AddMode(parent *os.File, name string, bits uint32) bool {
	fd, err := unix.Openat(int(parent.Fd()), name, unix.O_PATH|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&bits == bits {
		return false
	}
	return unix.Chmod(HandlePath(fd), stat.Mode&^unix.S_IFMT|bits) == nil
}

// Birth returns when a file was made, or zero if that is unknown. It tells a file
// from a later one that was given the same number.
func Birth(path string) int64 {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &stat) != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return 0
	}
	return stat.Btime.Sec*1e9 + int64(stat.Btime.Nsec)
}

// IsBeingWritten reports whether some process has the regular file at rel below
// top open for writing. The kernel then refuses a lease on it.
func IsBeingWritten(top, rel string) bool {
	answer := make(chan bool)
	go func() {
		// Closing a file drops the locks that this process's SQLite has on it, unless
		// the thread has descriptors of its own. The thread ends with the goroutine.
		runtime.LockOSThread()
		if unix.Gettid() == unix.Getpid() { // the first thread would be parked, with its copies open
			defer runtime.UnlockOSThread()
			answer <- IsBeingWritten(top, rel)
			return
		}
		answer <- unix.Unshare(unix.CLONE_FILES) == nil && refusesLease(top+"/"+rel)
	}()
	return <-answer
}

func refusesLease(path string) bool {
	how := unix.OpenHow{Flags: unix.O_RDONLY | unix.O_NONBLOCK | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	_, err = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_RDLCK)
	return errors.Is(err, unix.EAGAIN)
}
