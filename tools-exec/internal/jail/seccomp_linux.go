package jail

import (
	"runtime"

	"golang.org/x/sys/unix"

	"example.com/toolports.git/tools-exec/internal/helper"
)

// auditArch names the 64-bit little-endian systems that the filter is right for.
var auditArch = map[string]uint32{
	"amd64":   unix.AUDIT_ARCH_X86_64,
	"arm64":   unix.AUDIT_ARCH_AARCH64,
	"riscv64": unix.AUDIT_ARCH_RISCV64,
}

// A filter is a seccomp program. Between its rules, the accumulator holds the
// number of the system call.
type filter []helper.Instruction

// Offsets in the kernel's seccomp_data.
const numberAt, archAt, argumentsAt = 0, 4, 16

func (j *Jail) newFilter() filter {
	const x32 = 0x40000000 // a second numbering on amd64
	f := filter{
		load(archAt), jump(unix.BPF_JEQ, auditArch[runtime.GOARCH], 1, 0), fail(unix.ENOSYS),
		load(numberAt), jump(unix.BPF_JGE, x32, 0, 1), fail(unix.ENOSYS),
	}
	f.guardKernel()
	if j.level == Full {
		// With the host's network come its abstract sockets.
		f.guardSockets(true, !j.Network || j.landlock >= helper.LandlockScopes)
	} else {
		f.guardSockets(j.Network, j.landlock >= helper.LandlockSockets)
		f.guardNeighbours()
	}
	return append(f, helper.Instruction{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW})
}

// guardKernel closes the parts of the kernel that need no capability and that
// lead out of a sandbox.
func (f *filter) guardKernel() {
	f.deny(unix.EPERM, unix.SYS_UNSHARE, unix.SYS_SETNS, unix.SYS_MOUNT, unix.SYS_OPEN_TREE, unix.SYS_FSOPEN,
		unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG, unix.SYS_OPEN_BY_HANDLE_AT,
		unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY)
	// These hide their arguments from a filter. Told that the kernel is too old
	// for them, programs use the older calls.
	f.deny(unix.ENOSYS, unix.SYS_CLONE3, unix.SYS_OPENAT2, unix.SYS_IO_URING_SETUP)
	f.denyBits(unix.SYS_CLONE, 0, unix.CLONE_NEWUSER)
	f.denyValue(unix.SYS_IOCTL, 1, unix.TIOCSTI)
	f.denyValue(unix.SYS_IOCTL, 1, unix.TIOCLINUX)

	// A set-user-ID file in the workspace would lend the host's user to others.
	modeArgument := map[uint32]uint32{unix.SYS_FCHMOD: 1, unix.SYS_FCHMODAT: 2, unix.SYS_FCHMODAT2: 2, unix.SYS_OPENAT: 3, unix.SYS_MKNODAT: 2}
	if runtime.GOARCH == "amd64" {
		const open, creat, chmod, mknod = 2, 85, 90, 133
		modeArgument[open], modeArgument[creat], modeArgument[chmod], modeArgument[mknod] = 2, 1, 1, 1
	}
	for number, argument := range modeArgument {
		f.denyBits(number, argument, unix.S_ISUID)
	}
}

func (f *filter) guardSockets(inet, local bool) {
	var families []uint32
	if inet {
		families = append(families, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK)
	}
	if !local {
		f.denyBits(unix.SYS_SOCKETPAIR, 1, unix.SOCK_DGRAM) // such a pair can send to any path
	} else {
		families = append(families, unix.AF_UNIX)
	}
	f.allowOnly(unix.ENETUNREACH, unix.SYS_SOCKET, 0, families...)
}

// guardNeighbours stands in for the PID and IPC namespaces.
func (f *filter) guardNeighbours() {
	f.allowOnly(unix.EPERM, unix.SYS_PRLIMIT64, 0, 0)
	f.deny(unix.EPERM, unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV,
		unix.SYS_MSGCTL, unix.SYS_SEMGET, unix.SYS_SEMCTL, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK)
	// For a moment a thread of the supervisor shares the command's Landlock domain,
	// and a signal to it would end the supervisor.
	const thread = helper.OwnThread
	for _, number := range []uint32{unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_PIDFD_OPEN} {
		f.denyValue(number, 0, thread)
	}
	f.denyValue(unix.SYS_TGKILL, 1, thread)
	f.denyValue(unix.SYS_RT_TGSIGQUEUEINFO, 1, thread)
}

func (f *filter) deny(errno unix.Errno, numbers ...uint32) {
	for _, number := range numbers {
		*f = append(*f, jump(unix.BPF_JEQ, number, 0, 1), fail(errno))
	}
}

func (f *filter) denyBits(number, argument, bits uint32) {
	f.test(unix.EPERM, number, argument, jump(unix.BPF_JSET, bits, 0, 1))
}

func (f *filter) denyValue(number, argument, value uint32) {
	f.test(unix.EPERM, number, argument, jump(unix.BPF_JEQ, value, 0, 1))
}

func (f *filter) allowOnly(errno unix.Errno, number, argument uint32, values ...uint32) {
	var tests []helper.Instruction
	for i, value := range values {
		tests = append(tests, jump(unix.BPF_JEQ, value, len(values)-i, 0))
	}
	f.test(errno, number, argument, tests...)
}

// test fails a call unless one of the tests on the low half of its argument
// jumps over the failure.
func (f *filter) test(errno unix.Errno, number, argument uint32, tests ...helper.Instruction) {
	*f = append(*f, jump(unix.BPF_JEQ, number, 0, len(tests)+3), load(argumentsAt+8*argument))
	*f = append(append(*f, tests...), fail(errno), load(numberAt))
}

func load(offset uint32) helper.Instruction {
	return helper.Instruction{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

func jump(test uint16, value uint32, ifTrue, ifFalse int) helper.Instruction {
	return helper.Instruction{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: uint8(ifTrue), Jf: uint8(ifFalse)}
}

func fail(errno unix.Errno) helper.Instruction {
	return helper.Instruction{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(errno)}
}
