package helper

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// confine restricts the calling thread, and so whatever it starts.
func confine(p *Plan) error {
	if len(p.Mounts) > 0 {
		if err := buildRoot(p); err != nil {
			return err
		}
	}
	ruleset, err := newRuleset(p.Landlock, p.Rules)
	if err != nil {
		return during("building the Landlock rules", err)
	}
	defer unix.Close(ruleset)
	for capability := range uintptr(64) {
		// Without the right to do this, no_new_privs has the same effect.
		if unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0) != nil {
			break
		}
	}
	if len(p.Mounts) == 0 {
		if err := switchUser(p); err != nil {
			return err
		}
	}
	for _, step := range []struct {
		name string
		do   func() error
	}{
		{"setting limits", func() error { return setLimits(p) }},
		{"forbidding tracing", func() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }},
		{"forbidding new privileges", func() error { return unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) }},
		{"dropping capabilities", dropCapabilities},
		{"applying Landlock", func() error { return call(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(ruleset), 0, 0) }},
		{"applying seccomp", func() error { return installFilter(p) }},
	} {
		if err := step.do(); err != nil {
			return during(step.name, err)
		}
	}
	return nil
}

func call(number, a, b, c uintptr) error {
	if _, _, errno := unix.RawSyscall(number, a, b, c); errno != 0 {
		return errno
	}
	return nil
}

// switchUser changes this thread alone, which the standard library cannot do.
func switchUser(p *Plan) error {
	if !p.SwitchUser {
		return nil
	}
	uid, gid := uintptr(p.UID), uintptr(p.GID)
	err := call(unix.SYS_SETGROUPS, 0, 0, 0)
	if err == nil {
		err = call(unix.SYS_SETRESGID, gid, gid, gid)
	}
	if err == nil {
		err = call(unix.SYS_SETRESUID, uid, uid, uid)
	}
	return during("changing user", err)
}

func dropCapabilities() error {
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}

func setLimits(p *Plan) error {
	for resource, limit := range map[int]uint64{
		unix.RLIMIT_NPROC: uint64(max(p.Processes, 0)),
		unix.RLIMIT_DATA:  uint64(max(p.MemoryKiB, 0)) << 10,
		unix.RLIMIT_FSIZE: uint64(max(p.FileKiB, 0)) << 10,
		unix.RLIMIT_CORE:  1, // the one value that also keeps a dump from the host's crash handler
	} {
		var now syscall.Rlimit
		if err := syscall.Getrlimit(resource, &now); err != nil {
			return err
		}
		if limit > 0 {
			limit = min(limit, now.Max)
			if err := syscall.Setrlimit(resource, &syscall.Rlimit{Cur: limit, Max: limit}); err != nil {
				return err
			}
		}
	}
	return nil
}

// The versions of Landlock that added something that the sandbox uses.
const (
	LandlockTruncate = 3 // Linux 6.2
	LandlockScopes   = 6 // Linux 6.12: signals and abstract sockets
	LandlockSockets  = 9 // sockets with a path
)

// LandlockVersion returns the kernel's version of Landlock, or zero.
func LandlockVersion() int {
	version, _, errno := unix.RawSyscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

const (
	readRights = unix.LANDLOCK_ACCESS_FS_READ_DIR | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE
	fileRights = readRights&^unix.LANDLOCK_ACCESS_FS_READ_DIR | unix.LANDLOCK_ACCESS_FS_WRITE_FILE |
		unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
)

func newRuleset(version int, rules []Rule) (int, error) {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REFER - 1}
	for since, right := range map[int]uint64{
		2:                unix.LANDLOCK_ACCESS_FS_REFER,
		LandlockTruncate: unix.LANDLOCK_ACCESS_FS_TRUNCATE,
		5:                unix.LANDLOCK_ACCESS_FS_IOCTL_DEV,
		LandlockSockets:  unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX,
	} {
		if version >= since {
			attr.Handled_access_fs |= right
		}
	}
	if version >= LandlockScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	ruleset, _, errno := unix.RawSyscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return 0, errno
	}
	rights := [...]uint64{
		List:    unix.LANDLOCK_ACCESS_FS_READ_DIR,
		Read:    readRights,
		Write:   attr.Handled_access_fs &^ unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX,
		Connect: attr.Handled_access_fs,
	}
	for _, rule := range rules {
		// A rule that cannot be added grants nothing, which is safe.
		if fd, err := OpenExactly(unix.AT_FDCWD, rule.Path); err == nil {
			allowed := rights[rule.Access]
			if !isFolder(fd) {
				allowed &= fileRights
			}
			beneath := unix.LandlockPathBeneathAttr{Allowed_access: allowed, Parent_fd: int32(fd)}
			_, _, _ = unix.RawSyscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&beneath)), 0, 0, 0)
			unix.Close(fd)
		}
	}
	return int(ruleset), nil
}

// OpenExactly returns a handle on a path, following no link: a command that is
// already running may have put one there. A last link is itself opened.
func OpenExactly(dir int, path string) (int, error) {
	return unix.Openat2(dir, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}

func isFolder(fd int) bool {
	var stat unix.Stat_t
	return unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR
}
