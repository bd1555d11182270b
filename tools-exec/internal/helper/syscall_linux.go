package helper

import (
	"syscall"
	"unsafe"
)

// What package syscall lacks. golang.org/x/sys/unix has it all, but Go
// initialises that package after nearly every other in the host.

// System calls since Linux 5.1 have one number on all the processors that have a sandbox.
const (
	sysOpenTree       = 428
	sysMoveMount      = 429
	sysFsopen         = 430
	sysFsconfig       = 431
	sysFsmount        = 432
	sysCloseRange     = 436
	sysOpenat2        = 437
	sysMountSetattr   = 442
	sysLandlockCreate = 444
	sysLandlockAdd    = 445
	sysLandlockApply  = 446
)

const (
	atWorkingDir = -100
	atNoFollow   = 0x100
	atEmptyPath  = 0x1000
	atRecursive  = 0x8000

	prSetChildSubreaper = 36
	prSetNoNewPrivs     = 38
	rlimitProcesses     = 6
)

func result(n, _ uintptr, errno syscall.Errno) (int, error) {
	if errno != 0 {
		return -1, errno
	}
	return int(n), nil
}

func failed(n, m uintptr, errno syscall.Errno) error {
	_, err := result(n, m, errno)
	return err
}

// text returns a string for the kernel. Paths hold no NUL.
func text(s string) unsafe.Pointer { return unsafe.Pointer(&append([]byte(s), 0)[0]) }

func prctl(option, value uintptr) error {
	return failed(syscall.RawSyscall6(syscall.SYS_PRCTL, option, value, 0, 0, 0, 0))
}

// openExactly returns a handle on a path, following no link: a command that is
// already running may have put one there. A last link is itself opened.
func openExactly(path string) (int, error) {
	const pathOnly, noSymlinks = 0x200000, 4
	dir, how := atWorkingDir, struct{ flags, mode, resolve uint64 }{pathOnly | syscall.O_NOFOLLOW | syscall.O_CLOEXEC, 0, noSymlinks}
	return result(syscall.Syscall6(sysOpenat2, uintptr(dir), uintptr(text(path)), uintptr(unsafe.Pointer(&how)), unsafe.Sizeof(how), 0, 0))
}

func isFolder(fd int) bool {
	var stat syscall.Stat_t
	return syscall.Fstat(fd, &stat) == nil && stat.Mode&syscall.S_IFMT == syscall.S_IFDIR
}

func sameFile(first, second int) bool {
	var a, b syscall.Stat_t
	return syscall.Fstat(first, &a) == nil && syscall.Fstat(second, &b) == nil && a.Dev == b.Dev && a.Ino == b.Ino
}

func symlinkat(target string, dir int, name string) error {
	return failed(syscall.Syscall(syscall.SYS_SYMLINKAT, uintptr(text(target)), uintptr(dir), uintptr(text(name))))
}

type mountAttr struct{ set, clear, propagation, users uint64 }

// The flags in a mountAttr.
const mountReadOnly, mountNoSetUID, mountNoDevices, mountIDMapped, mountNoFollow = 1, 2, 4, 0x100000, 0x200000

func (a *mountAttr) apply(dir int, path string, flags uintptr) error {
	return failed(syscall.Syscall6(sysMountSetattr, uintptr(dir), uintptr(text(path)), flags, uintptr(unsafe.Pointer(a)), unsafe.Sizeof(*a), 0))
}

// copyTree returns a copy of the mounts at a handle, attached nowhere.
func copyTree(source int) (int, error) {
	const clone = 1
	return result(syscall.Syscall(sysOpenTree, uintptr(source), uintptr(text("")), clone|syscall.O_CLOEXEC|atEmptyPath|atRecursive))
}

// emptyTree returns a new tmpfs, attached nowhere.
func emptyTree() (int, error) {
	const closeOnExec, create = 1, 6
	system, err := result(syscall.Syscall(sysFsopen, uintptr(text("tmpfs")), closeOnExec, 0))
	if err != nil {
		return 0, err
	}
	defer syscall.Close(system)
	if err := failed(syscall.Syscall6(sysFsconfig, uintptr(system), create, 0, 0, 0, 0)); err != nil {
		return 0, err
	}
	return result(syscall.Syscall(sysFsmount, uintptr(system), closeOnExec, 0))
}

func attach(tree, target int) error {
	const bothAreHandles = 0x44
	return failed(syscall.Syscall6(sysMoveMount, uintptr(tree), uintptr(text("")), uintptr(target), uintptr(text("")), bothAreHandles, 0))
}

// closeOnExec keeps every inherited descriptor from the next program.
func closeOnExec() {
	const mark = 4
	if failed(syscall.Syscall(sysCloseRange, control, 1<<31-1, mark)) != nil {
		for fd := control; fd < 1024; fd++ {
			syscall.CloseOnExec(fd)
		}
	}
}

// readable waits for either descriptor, or a signal, and reports whether the
// first can be read. A negative descriptor never can.
func readable(first, second int, millis int64) bool {
	const input = 1
	fds := [2]struct {
		fd           int32
		wanted, seen int16
	}{{int32(first), input, 0}, {int32(second), input, 0}}
	timeout := syscall.NsecToTimespec(millis * 1e6)
	_, _, _ = syscall.Syscall6(syscall.SYS_PPOLL, uintptr(unsafe.Pointer(&fds)), 2, uintptr(unsafe.Pointer(&timeout)), 0, 0, 0)
	return fds[0].seen != 0
}

// raiseLoopback may fail, which only makes the network more closed.
func raiseLoopback() {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer syscall.Close(fd)
	request := struct {
		name  [16]byte
		flags uint16
		_     [22]byte
	}{name: [16]byte{'l', 'o'}, flags: syscall.IFF_UP | syscall.IFF_LOOPBACK | syscall.IFF_RUNNING}
	_, _, _ = syscall.Syscall(syscall.SYS_IOCTL, uintptr(fd), syscall.SIOCSIFFLAGS, uintptr(unsafe.Pointer(&request)))
}

func dropCapabilities() error {
	const version3 = 0x20080522
	header, none := [2]uint32{version3}, [6]uint32{}
	return failed(syscall.RawSyscall(syscall.SYS_CAPSET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&none)), 0))
}

func installFilter(instructions []Instruction) error {
	const modeFilter = 2
	filter := make([]syscall.SockFilter, len(instructions))
	for i, in := range instructions {
		filter[i] = syscall.SockFilter(in)
		if in.K == OwnThread {
			filter[i].K = uint32(syscall.Gettid())
		}
	}
	program := syscall.SockFprog{Len: uint16(len(filter)), Filter: unsafe.SliceData(filter)}
	return failed(syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_SECCOMP, modeFilter, uintptr(unsafe.Pointer(&program))))
}

func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); err != syscall.EINTR { //nolint:errorlint // system calls return bare numbers
			return n, err
		}
	}
}

// afterLast splits a string around its last separator, if it has one.
func afterLast(s string, separator byte) (before, after string) {
	for i := len(s) - 1; i >= 0; i-- {
		if s[i] == separator {
			return s[:i], s[i+1:]
		}
	}
	return "", s
}
