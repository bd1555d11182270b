package jail

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/helper"
)

// A trialKey is what the outcome of a trial depends on.
type trialKey struct {
	level                  Level
	landlock               int
	host                   int
	user                   user
	network, noFollow      bool
	processes              int
	memoryBytes, fileBytes int64
	// The folders, as described by routes.
	readable, writable, private string
}

// trials holds nil or an [ErrUnsupported] for each trialKey that has been tried, so
// that a host with many like sandboxes starts processes only for the first. Nothing
// is confined by it: a command that cannot get all of its jail fails.
var trials sync.Map

// checkSupported fails if commands cannot run in the jail.
func (j *Jail) checkSupported() error {
	key := trialKey{
		level: j.level, landlock: j.landlock, host: os.Geteuid(), user: j.user,
		network: j.Network, noFollow: len(j.NoFollow) > 0,
		processes: j.Processes, memoryBytes: j.MemoryBytes, fileBytes: j.FileBytes,
		readable: routes(j.layout.readable...), writable: routes(j.layout.writable...), private: routes(j.Private),
	}
	if outcome, tried := trials.Load(key); tried {
		err, _ := outcome.(error)
		return err
	}
	err := j.runTrial()
	if err == nil || errors.Is(err, ErrUnsupported) { // any other failure may pass
		trials.Store(key, err)
	}
	return err
}

// routes describes the paths and the folders above them without their names. The
// mounts decide whether IDs can be mapped, and the owners and modes whether
// another user gets through.
func routes(paths ...string) string {
	var kinds []string
	seen := map[string]bool{}
	for _, path := range paths {
		for ; !seen[path]; path = filepath.Dir(path) {
			seen[path] = true
			var stat unix.Statx_t
			err := unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_BASIC_STATS|unix.STATX_MNT_ID, &stat)
			if err == nil { // the private folders do not exist yet
				kinds = append(kinds, fmt.Sprint(stat.Mnt_id, stat.Dev_major, stat.Dev_minor, stat.Uid, stat.Gid, stat.Mode))
			}
		}
	}
	slices.Sort(kinds)
	return fmt.Sprintf("%q", slices.Compact(kinds))
}

// runTrial tries a copy of the jail, and leaves no process or folder. The copy has
// its own private folder, since another user could take a name that it has seen.
func (j *Jail) runTrial() error {
	trial := &Jail{Config: j.Config, level: j.level, landlock: j.landlock, user: j.user, filter: j.filter}
	trial.Private = PrivateName(filepath.Dir(j.Private))
	trial.Gateway = nil // it would stop serving the jail itself
	trial.layout = j.layout.with("")
	trial.layout.writable = trial.Writable()
	if err := os.Mkdir(trial.Private, 0o700); err != nil {
		return fmt.Errorf("making the commands' private folder: %w", err)
	}
	err := trial.runNothing()
	trial.Close()
	_ = helper.RemoveAll(trial.Private) // it says nothing about the level
	return err
}

// runNothing goes through every step of a command, with a program that cannot exist.
func (j *Jail) runNothing() error {
	if err := j.makePrivate(); err != nil {
		return err
	}
	report, err := j.attempt(context.Background(), Command{Command: core.Command{Dir: "/"}}, nil)
	errno := syscall.Errno(report.Errno)
	if e, ok := errors.AsType[*core.Error](err); ok && e.Cause != nil {
		err = e.Cause
	} else if ok {
		err = errors.New(e.Message)
	}
	switch {
	case err != nil:
	case report.Step == helper.StepExec && errno == syscall.ENOENT:
		return nil
	case report.Step == helper.StepNamespaces && j.level == Full:
		return namespaceError(errno)
	default:
		err = fmt.Errorf("%s: %w", report.Step, errno)
	}
	if isRefusal(err) {
		return unsupported(err)
	}
	return err
}
