package jail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/helper"
	"example.com/toolports.git/tools-exec/internal/place"
)

// A Jail runs commands at one level.
type Jail struct {
	Config
	level    Level
	landlock int
	user     user
	layout   *layout
	filter   filter

	mu     sync.Mutex
	keeper *keeper
}

// A user is who commands run as.
type user struct {
	uid, gid int
	// other says that this is not the host's own user.
	other bool
	// disguised makes root a nobody to the kernel, who owns only the granted
	// folders, through ID-mapped mounts.
	disguised bool
}

const nobody = 65534

func (u user) isRoot() bool { return u.uid == 0 && !u.disguised }

// users returns who commands could run as, the best first. Root without
// capabilities still owns the system's files, and no limit counts its processes.
func users(root string, level Level) []user {
	self := user{uid: os.Geteuid(), gid: os.Getegid()}
	var stat syscall.Stat_t
	switch {
	case self.uid != 0 || level == None || syscall.Stat(root, &stat) != nil:
		return []user{self}
	case stat.Uid != 0:
		return []user{{uid: int(stat.Uid), gid: int(stat.Gid), other: true}, self}
	case level == Full:
		return []user{{gid: int(stat.Gid), other: true, disguised: true}, self}
	}
	return []user{self}
}

// Open returns a jail at exactly this level, or says why the system has none.
func Open(config Config, level Level) (j *Jail, err error) {
	landlock := 0
	if level > None {
		landlock = helper.LandlockVersion()
		if landlock = min(landlock, cmp.Or(config.MaxLandlock, landlock)); landlock == 0 {
			return nil, errors.New("the kernel has no Landlock, which needs Linux 5.13 and its name in the lsm= boot option")
		}
		if auditArch[runtime.GOARCH] == 0 {
			return nil, errors.New("there is no seccomp filter for this processor")
		}
	}
	if level == Full {
		if err := tryNamespace(); err != nil {
			return nil, err
		}
	}
	for _, path := range slices.Concat(config.Hide, config.Links) {
		if level == Basic && place.Within(path, config.Writable()...) {
			return nil, fmt.Errorf("without user namespaces %s cannot be hidden in a writable folder, so move it", filepath.Base(path))
		}
	}
	for _, u := range users(config.Root, level) {
		j = &Jail{Config: config, level: level, landlock: landlock, user: u}
		if err = j.try(); err == nil {
			return j, nil
		}
		j.Close()
	}
	return nil, err
}

// try goes through every step of a command, with a program that cannot exist.
func (j *Jail) try() error {
	for _, dir := range []string{j.Home(), j.Temp(), j.slashTmp()} {
		uid, gid := os.Geteuid(), os.Getegid()
		if j.user.other {
			uid, gid = j.user.uid, j.user.gid
		}
		if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chown(dir, uid, gid)); err != nil {
			return err
		}
	}
	if j.user.other && !j.user.disguised {
		if err := os.Chmod(j.Private, 0o711); err != nil {
			return err
		}
	}
	j.layout, j.filter = newLayout(j), j.newFilter()
	report, err := j.attempt(context.Background(), core.Command{Dir: "/"}, nil)
	if err == nil && (report.Step != helper.StepExec || syscall.Errno(report.Errno) != syscall.ENOENT) {
		err = fmt.Errorf("%s: %w", report.Step, syscall.Errno(report.Errno))
	}
	if e, ok := errors.AsType[*core.Error](err); ok {
		return errors.New(e.Message)
	}
	return err
}

func (j *Jail) slashTmp() string { return filepath.Join(j.Private, "slash-tmp") }

// Close ends the jail's own process. No command may be running.
func (j *Jail) Close() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.keeper.dismiss()
	j.keeper = nil
}

// MasksSockets reports whether sockets in the workspace need masks.
func (j *Jail) MasksSockets() bool { return j.level == Full && j.landlock < helper.LandlockSockets }

// Holds returns the guarantees.
func (j *Jail) Holds() Holds {
	if j.level == None {
		return Holds{Loopback: true}
	}
	full, scoped := j.level == Full, j.landlock >= helper.LandlockScopes
	// Landlock cannot deny a path below one that it allows, so without mounts a
	// mask needs a folder in which no new file has to be usable.
	fixedRoot := !j.ChangesRoot()
	writes := full || j.landlock >= helper.LandlockTruncate
	return Holds{
		Reads: true, Writes: writes, Metadata: full,
		Masks: full || fixedRoot, Git: full || fixedRoot && writes, RootFiles: !j.user.isRoot(),
		Network: !j.Network, Loopback: full || j.Network, Sockets: true,
		Processes: full, Signals: full || scoped, Descendants: full || scoped,
		ProcessLimit: full && !j.user.isRoot() && j.Processes > 0, SizeLimits: j.MemoryBytes > 0 && j.FileBytes > 0,
	}
}

// Run runs a command as [core.Runner] describes.
func (j *Jail) Run(ctx context.Context, cmd core.Command, masks Masks) (core.Exit, error) {
	const tries = 5 // a path can move between the scan and its mount
	report, err := j.attempt(ctx, cmd, masks)
	for try := 1; err == nil && report.Step == helper.StepStale && try < tries; try++ {
		report, err = j.attempt(ctx, cmd, masks)
	}
	switch errno := syscall.Errno(report.Errno); {
	case report.Step == helper.StepExec:
		return core.Exit{}, cannotStart(cmd, errno)
	case report.Step != "":
		return core.Exit{}, core.Errorf(core.ErrUnavailable, "the sandbox failed while %s: %w", report.Step, errno)
	}
	return exitOf(syscall.WaitStatus(report.Status)), err
}
