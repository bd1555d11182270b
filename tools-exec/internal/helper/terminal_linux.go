package helper

import (
	"strconv"
	"syscall"
	"unsafe"
)

// A terminal is a new pseudo-terminal. The command gets its inner end, and the
// host its outer one.
type terminal struct {
	outer, inner int
	path         string
}

// openTerminal leaves what it opened on a failure, which ends the supervisor.
func openTerminal(p *Plan) (*terminal, error) {
	const flags = syscall.O_RDWR | syscall.O_NOCTTY | syscall.O_CLOEXEC
	outer, err := syscall.Open("/dev/ptmx", flags|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	var unlocked, number uint32
	size := [4]uint16{uint16(p.Rows), uint16(p.Columns)}
	for request, argument := range map[uintptr]unsafe.Pointer{
		syscall.TIOCSPTLCK: unsafe.Pointer(&unlocked), syscall.TIOCGPTN: unsafe.Pointer(&number), syscall.TIOCSWINSZ: unsafe.Pointer(&size),
	} {
		if err := failed(syscall.Syscall(syscall.SYS_IOCTL, uintptr(outer), request, uintptr(argument))); err != nil {
			return nil, err
		}
	}
	t := &terminal{outer: outer, path: "/dev/pts/" + strconv.Itoa(int(number))}
	t.inner, err = syscall.Open(t.path, flags, 0)
	if err == nil && p.SwitchUser { // or the command could not open it again, as /dev/stdout
		err = syscall.Fchown(t.inner, p.UID, -1)
	}
	return t, err
}

// restoreInterrupt lets Ctrl-C work in the command. A host that a script started in
// the background ignores SIGINT, and its descendants would too.
func restoreInterrupt() {
	const maskBytes = 8
	var byDefault [4]uint64
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(syscall.SIGINT), uintptr(unsafe.Pointer(&byDefault)), 0, maskBytes, 0, 0)
}
