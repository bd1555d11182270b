package helper

import (
	"syscall"
)

// confine restricts the calling thread, and so whatever it starts.
func confine(p *Plan) error {
	ruleset, err := newRuleset(p.Landlock, p.Rules)
	if err != nil {
		return during("building the Landlock rules", err)
	}
	defer syscall.Close(ruleset)
	for capability := range uintptr(64) {
		// Without the right to do this, no_new_privs has the same effect.
		if prctl(syscall.PR_CAPBSET_DROP, capability) != nil {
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
		{"forbidding tracing", func() error { return prctl(syscall.PR_SET_DUMPABLE, 0) }},
		{"forbidding new privileges", func() error { return prctl(prSetNoNewPrivs, 1) }},
		{"dropping capabilities", dropCapabilities},
		{"applying Landlock", func() error { return failed(syscall.RawSyscall(sysLandlockApply, uintptr(ruleset), 0, 0)) }},
		{"applying seccomp", func() error { return installFilter(p.Filter) }},
	} {
		if err := step.do(); err != nil {
			return during(step.name, err)
		}
	}
	return nil
}

// switchUser changes this thread alone, which the standard library cannot do.
func switchUser(p *Plan) error {
	if !p.SwitchUser {
		return nil
	}
	uid, gid := uintptr(p.UID), uintptr(p.GID)
	err := failed(syscall.RawSyscall(syscall.SYS_SETGROUPS, 0, 0, 0))
	if err == nil {
		err = failed(syscall.RawSyscall(syscall.SYS_SETRESGID, gid, gid, gid))
	}
	if err == nil {
		err = failed(syscall.RawSyscall(syscall.SYS_SETRESUID, uid, uid, uid))
	}
	return during("changing user", err)
}

func setLimits(p *Plan) error {
	for resource, limit := range map[int]uint64{
		rlimitProcesses:      uint64(max(p.Processes, 0)),
		syscall.RLIMIT_DATA:  uint64(max(p.MemoryKiB, 0)) << 10,
		syscall.RLIMIT_FSIZE: uint64(max(p.FileKiB, 0)) << 10,
		syscall.RLIMIT_CORE:  1, // the one value that also keeps a dump from the host's crash handler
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
