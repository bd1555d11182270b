package helper

import (
	"syscall"
	"unsafe"
)

// The versions of Landlock that added something that the sandbox uses.
const (
	LandlockRefer    = 2 // Linux 5.19
	LandlockTruncate = 3 // Linux 6.2
	LandlockScopes   = 6 // Linux 6.12: signals and abstract sockets
	LandlockSockets  = 9 // sockets with a path
)

// LandlockVersion returns the kernel's version of Landlock, or zero.
func LandlockVersion() int {
	const askVersion = 1
	version, _ := result(syscall.RawSyscall(sysLandlockCreate, 0, 0, askVersion))
	return max(version, 0)
}

// Landlock's rights on files.
const (
	mayExecute, mayWrite, mayRead, mayList        = 1 << 0, 1 << 1, 1 << 2, 1 << 3
	mayRefer, mayTruncate, mayIoctl, mayReachUnix = 1 << 13, 1 << 14, 1 << 15, 1 << 16

	firstRights = mayRefer - 1
	fileRights  = mayExecute | mayWrite | mayRead | mayTruncate | mayIoctl
)

func newRuleset(version int, rules []Rule) (int, error) {
	attr := struct{ files, network, scopes uint64 }{files: firstRights}
	for since, right := range map[int]uint64{LandlockRefer: mayRefer, LandlockTruncate: mayTruncate, 5: mayIoctl, LandlockSockets: mayReachUnix} {
		if version >= since {
			attr.files |= right
		}
	}
	if version >= LandlockScopes {
		const abstractSockets, signals = 1, 2
		attr.scopes = abstractSockets | signals
	}
	ruleset, err := result(syscall.RawSyscall(sysLandlockCreate, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0))
	if err != nil {
		return 0, err
	}
	rights := [...]uint64{List: mayList, Read: mayList | mayRead | mayExecute, Write: attr.files &^ mayReachUnix, Connect: attr.files}
	for _, rule := range rules {
		// A rule that cannot be added grants nothing, which is safe.
		fd, err := openExactly(rule.Path)
		if err != nil {
			continue
		}
		const pathBeneath = 1
		beneath := struct {
			rights uint64
			fd     int32
		}{rights[rule.Access], int32(fd)}
		if !isFolder(fd) {
			beneath.rights &= fileRights
		}
		_, _, _ = syscall.RawSyscall6(sysLandlockAdd, uintptr(ruleset), pathBeneath, uintptr(unsafe.Pointer(&beneath)), 0, 0, 0)
		syscall.Close(fd)
	}
	return ruleset, nil
}
