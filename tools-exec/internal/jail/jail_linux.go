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
	// idMapped says that commands see themselves as root and are nobody to the
	// kernel. They own only the granted folders, through ID-mapped mounts.
	idMapped bool
}

const nobody = 65534

func (u user) isRoot() bool { return u.uid == 0 && !u.idMapped }

// users returns who commands could run as, the best first. Root without
// capabilities still owns the system's files, and no limit counts its processes.
func users(config *Config, level Level) ([]user, error) {
	self := user{uid: os.Geteuid(), gid: os.Getegid()}
	if self.uid != 0 || level == None && !config.AsOwner {
		return []user{self}, nil
	}
	var stat syscall.Stat_t
	if err := syscall.Stat(config.Root, &stat); err != nil {
		return nil, err
	}
	owner := user{uid: int(stat.Uid), gid: int(stat.Gid), other: true}
	switch {
	case owner.uid != 0 && config.AsOwner:
		return []user{owner}, nil
	case owner.uid != 0:
		return []user{owner, self}, nil
	case level == Full:
		owner.idMapped = true
		return []user{owner, self}, nil
	}
	return []user{self}, nil
}

// Open returns a jail at exactly this level. If the system has none, the error
// is [ErrUnsupported]. The keeper and the private folder wait for the first command,
// so an unused jail holds nothing, and leaves nothing if the host is killed.
func Open(config Config, level Level) (*Jail, error) {
	landlock := 0
	if level > None {
		landlock = helper.LandlockVersion()
		landlock = min(landlock, cmp.Or(config.MaxLandlock, landlock))
	}
	if err := checkLevel(&config, level, landlock); err != nil {
		return nil, unsupported(err)
	}
	if level == Full {
		if err := tryNamespace(); err != nil {
			return nil, err
		}
	}
	candidates, err := users(&config, level)
	for _, u := range candidates {
		j := &Jail{Config: config, level: level, landlock: landlock, user: u}
		err = j.prepare()
		if err == nil {
			return j, nil
		}
		if !errors.Is(err, ErrUnsupported) {
			break
		}
	}
	return nil, err
}

// checkLevel says what rules a level out before it is tried.
func checkLevel(config *Config, level Level, landlock int) error {
	switch {
	case level < Full && config.Gateway.LeadsOut():
		return errors.New(NeedsOwnNetwork)
	case level < Full && len(config.NoFollow) > 0:
		return errors.New("without user namespaces a program cannot be kept from following links")
	case level == None && len(config.ReadOnly)+len(config.Absent) > 0:
		return errors.New("without a sandbox no path can be kept read-only")
	case level == None:
		return nil
	case landlock == 0:
		return errors.New("the kernel has no Landlock, which needs Linux 5.13 and its name in the lsm= boot option")
	case auditArch[runtime.GOARCH] == 0:
		return errors.New("there is no seccomp filter for this processor")
	case level == Full:
		return nil
	}
	writable := config.Writable()
	for _, path := range slices.Concat(config.Hide, config.fixed()) {
		if place.Within(path, writable...) {
			return fmt.Errorf("without user namespaces %s cannot be hidden or kept read-only in a writable folder, so move it", filepath.Base(path))
		}
	}
	return nil
}

// prepare works out what all of the jail's commands share, and checks that they can run.
func (j *Jail) prepare() (err error) {
	j.filter = j.newFilter()
	j.layout, err = newLayout(j)
	if err != nil {
		return err
	}
	return j.checkSupported()
}

// makePrivate makes the commands' own folders, and gives them to their user.
func (j *Jail) makePrivate() error {
	uid, gid := j.User()
	for _, dir := range []string{j.Home(), j.Temp(), j.slashTmp()} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return fmt.Errorf("making the commands' private folders: %w", errors.Unwrap(err))
		}
		err := os.Lchown(dir, uid, gid)
		if isRefusal(err) { // as for a root that has no other users
			return unsupported(fmt.Errorf("commands cannot run as the user %d: %w", uid, errors.Unwrap(err)))
		}
		if err != nil {
			return err
		}
	}
	if j.user.other && !j.user.idMapped {
		return os.Chmod(j.Private, 0o711)
	}
	return nil
}

// User returns who owns the files that commands make.
func (j *Jail) User() (uid, gid int) { return j.user.uid, j.user.gid }

func (j *Jail) slashTmp() string { return filepath.Join(j.Private, "slash-tmp") }

// OwnTemp returns the folder that commands see as /tmp, if it is private.
func (j *Jail) OwnTemp() string {
	if j.level != Full || j.layout.shows("/tmp") {
		return ""
	}
	return j.slashTmp()
}

// Close ends the keeper, if there is one. No command may be running.
func (j *Jail) Close() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.keeper.dismiss()
	j.keeper = nil
}

// MasksSockets reports whether sockets in the workspace need masks.
func (j *Jail) MasksSockets() bool { return j.level == Full && j.landlock < helper.LandlockSockets }

// Redacts reports whether commands see the text of a redacted mask in the file's place.
func (j *Jail) Redacts() bool { return j.level == Full }

// ForbidsMoves reports whether the kernel refuses to rename or link a file into another folder.
func (j *Jail) ForbidsMoves() bool { return j.level > None && j.landlock < helper.LandlockRefer }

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
		NoFollow: len(j.NoFollow) > 0, ReadOnly: len(j.ReadOnly)+len(j.Absent) > 0 && writes,
	}
}

// Run runs a command as [core.Runner] describes.
func (j *Jail) Run(ctx context.Context, cmd Command, masks Masks) (core.Exit, error) {
	j.mu.Lock() // or a second command could find the folders before they have their owner
	err := j.ensurePrivate(j.Home(), j.Temp(), j.slashTmp())
	j.mu.Unlock()
	if err != nil {
		return core.Exit{}, err
	}
	const tries = 5 // a path can move between the scan and its mount
	report, err := j.attempt(ctx, cmd, masks)
	for try := 1; err == nil && report.Step == helper.StepStale && try < tries; try++ {
		report, err = j.attempt(ctx, cmd, masks)
	}
	errno := syscall.Errno(report.Errno)
	switch {
	case report.Step == helper.StepExec:
		return core.Exit{}, cannotStart(cmd.Command, errno)
	case report.Step != "":
		return core.Exit{}, core.Errorf(core.ErrUnavailable, "the sandbox failed while %s: %w", report.Step, errno)
	}
	return exitOf(syscall.WaitStatus(report.Status)), err
}
