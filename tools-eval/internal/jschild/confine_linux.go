//go:build amd64 || arm64 || riscv64

package jschild

import (
	"errors"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Filtered says that the kernel confines the child on this system.
const Filtered = true

// allowed are the calls that Go's runtime and the engine's allocator need. None of them
// names a file, an address or another process.
var allowed = []uint32{
	unix.SYS_READ, unix.SYS_WRITE, unix.SYS_FUTEX, unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP, unix.SYS_SCHED_YIELD,
	unix.SYS_MMAP, unix.SYS_MUNMAP, unix.SYS_MADVISE, unix.SYS_MPROTECT, unix.SYS_BRK,
	unix.SYS_EPOLL_CREATE1, unix.SYS_EPOLL_CTL, unix.SYS_EPOLL_PWAIT, unix.SYS_EVENTFD2,
	unix.SYS_RT_SIGACTION, unix.SYS_RT_SIGPROCMASK, unix.SYS_RT_SIGRETURN, unix.SYS_SIGALTSTACK, unix.SYS_RESTART_SYSCALL,
	unix.SYS_CLOCK_GETTIME, unix.SYS_GETTIMEOFDAY, unix.SYS_GETPID, unix.SYS_GETTID, unix.SYS_GETRANDOM,
	unix.SYS_SET_ROBUST_LIST, unix.SYS_RSEQ, unix.SYS_SCHED_GETAFFINITY, unix.SYS_EXIT, unix.SYS_EXIT_GROUP,
}

var auditArch = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "riscv64": unix.AUDIT_ARCH_RISCV64}

// confine leaves every thread of this process its memory and its pipes. The engine
// offers cells nothing else, so this is for a cell that finds a fault in the engine.
func confine() error {
	filter := newFilter()
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	runtime.LockOSThread() // both calls must come from one thread
	defer runtime.UnlockOSThread()
	// A core dump would be a file with the cell's content.
	if err := unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}); err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	thread, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return errno
	}
	if thread != 0 {
		return errors.New("a thread refused the filter")
	}
	return nil
}

func newFilter() []unix.SockFilter {
	const numberAt, archAt, firstArgumentAt = 0, 4, 16 // in the kernel's seccomp_data
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	skipUnless := func(test uint16, value uint32, count uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: count}
	}
	allow := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}
	// Told that a call does not exist, the C library tries the older one, as for clone3.
	refuse := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}

	var rules []unix.SockFilter
	for _, number := range allowed {
		rules = append(rules, skipUnless(unix.BPF_JEQ, number, 1), allow)
	}
	// It may start threads but no process, and signal only itself.
	rules = append(rules,
		skipUnless(unix.BPF_JEQ, unix.SYS_CLONE, 4), load(firstArgumentAt), skipUnless(unix.BPF_JSET, unix.CLONE_THREAD, 1), allow, refuse,
		skipUnless(unix.BPF_JEQ, unix.SYS_TGKILL, 4), load(firstArgumentAt), skipUnless(unix.BPF_JEQ, uint32(os.Getpid()), 1), allow, refuse)

	filter := []unix.SockFilter{load(archAt), skipUnless(unix.BPF_JEQ, auditArch[runtime.GOARCH], uint8(len(rules)+1)), load(numberAt)}
	return append(append(filter, rules...), refuse)
}
