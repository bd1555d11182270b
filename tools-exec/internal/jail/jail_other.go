//go:build !linux

package jail

import (
	"context"
	"errors"
	"os"
	"runtime"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/mask"
	"example.com/toolports.git/tools-exec/internal/place"
)

const sandboxExec = "/usr/bin/sandbox-exec"

var systemFolders = []string{
	"/usr", "/bin", "/sbin", "/etc", "/System/Library", "/System/Cryptexes", "/Library/Apple", "/Library/Developer", "/Library/Frameworks",
	"/Applications/Xcode.app", "/opt/homebrew", "/var/db/timezone", "/var/select", "/nix/store",
}

// A Jail runs commands at one level.
type Jail struct {
	Config
	level Level
}

// Open returns a jail at exactly this level, or says why the system has none.
func Open(config Config, level Level) (*Jail, error) {
	switch {
	case level == None:
	case runtime.GOOS != "darwin":
		return nil, errors.New("there is no sandbox for " + runtime.GOOS)
	case level == Full:
		return nil, errors.New("macOS has no namespaces")
	default:
		if _, err := os.Stat(sandboxExec); err != nil {
			return nil, err
		}
	}
	return &Jail{config, level}, errors.Join(os.MkdirAll(config.Home(), 0o700), os.MkdirAll(config.Temp(), 0o700))
}

// Close does nothing.
func (*Jail) Close() {}

// MasksSockets reports whether sockets in the workspace need masks.
func (*Jail) MasksSockets() bool { return false }

// Holds returns the guarantees.
func (j *Jail) Holds() Holds {
	if j.level == None {
		return Holds{Loopback: true}
	}
	return Holds{
		Reads: true, Writes: true, Metadata: true, Masks: true, Git: true, RootFiles: os.Geteuid() != 0,
		Network: !j.Network, Loopback: j.Network, Sockets: true, Signals: true,
	}
}

// Run runs a command as [core.Runner] describes.
func (j *Jail) Run(ctx context.Context, cmd core.Command, masks Masks) (_ core.Exit, err error) {
	if _, err := os.Stat(cmd.Path); err != nil {
		return core.Exit{}, cannotStart(cmd, errors.Unwrap(err))
	}
	if j.level == Basic {
		var found []mask.Mask
		if masks != nil {
			if found, err = masks(); err != nil {
				return core.Exit{}, err
			}
		}
		args := append(j.Seatbelt(place.Real(cmd.Path), found), "--", cmd.Path)
		cmd.Path, cmd.Args = sandboxExec, append(args, cmd.Args...)
	}
	return j.run(ctx, cmd)
}
