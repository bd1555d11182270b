//go:build !linux

package jail

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"runtime"
	"slices"
	"syscall"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/mask"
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

// Open returns a jail at exactly this level. If the system has none, the error
// is [ErrUnsupported].
func Open(config Config, level Level) (*Jail, error) {
	if err := checkLevel(&config, level); err != nil {
		return nil, unsupported(err)
	}
	j := &Jail{config, level}
	return j, j.ensurePrivate(j.Home(), j.Temp())
}

// checkLevel says what rules a level out.
func checkLevel(config *Config, level Level) error {
	switch {
	case level > None && runtime.GOOS != "darwin":
		return errors.New("there is no sandbox for " + runtime.GOOS)
	case level == Full:
		return errors.New("macOS has no namespaces")
	case config.Gateway.LeadsOut():
		return errors.New(NeedsOwnNetwork)
	case len(config.NoFollow) > 0:
		return errors.New("only Linux can keep a program from following links")
	case config.AsOwner && os.Geteuid() == 0:
		return errors.New("only on Linux can root run commands as the workspace's owner")
	case level == None && len(config.ReadOnly)+len(config.Absent) > 0:
		return errors.New("without a sandbox no path can be kept read-only")
	case level == None:
		return nil
	}
	if _, err := os.Stat(sandboxExec); errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (j *Jail) makePrivate() error {
	return errors.Join(os.MkdirAll(j.Home(), 0o700), os.MkdirAll(j.Temp(), 0o700))
}

// User returns who owns the files that commands make.
func (*Jail) User() (uid, gid int) { return os.Geteuid(), os.Getegid() }

// Close does nothing.
func (*Jail) Close() {}

// MasksSockets reports whether sockets in the workspace need masks.
func (*Jail) MasksSockets() bool { return false }

// Redacts reports whether commands see the text of a redacted mask in the file's place.
func (*Jail) Redacts() bool { return false }

// Holds returns the guarantees.
func (j *Jail) Holds() Holds {
	if j.level == None {
		return Holds{Loopback: true}
	}
	return Holds{
		Reads: true, Writes: true, Metadata: true, Masks: true, Git: true, RootFiles: os.Geteuid() != 0,
		Network: !j.Network, Loopback: j.Network, Sockets: true, Signals: true, ReadOnly: len(j.ReadOnly)+len(j.Absent) > 0,
	}
}

// Run runs a command as [core.Runner] describes.
func (j *Jail) Run(ctx context.Context, whole Command, masks Masks) (_ core.Exit, err error) {
	cmd := whole.Command
	if whole.Rows > 0 {
		return core.Exit{}, core.Errorf(core.ErrUnavailable, "only on Linux can a command have a terminal")
	}
	if _, err := os.Stat(cmd.Path); err != nil {
		return core.Exit{}, cannotStart(cmd, errors.Unwrap(err))
	}
	if err := j.ensurePrivate(j.Home(), j.Temp()); err != nil {
		return core.Exit{}, err
	}
	var found []mask.Mask
	if masks != nil && j.level == Basic {
		var env []string
		found, env, err = masks()
		cmd.Env = slices.Concat(cmd.Env, env)
	}
	if err != nil {
		return core.Exit{}, err
	}
	if j.level == Basic {
		cmd.Path, cmd.Args = sandboxExec, j.SeatbeltCommand(whole, found)
	} else {
		cmd.Env = MergeEnv(cmd.Env, whole.ModelEnv)
	}
	return j.run(ctx, cmd)
}

// OwnTemp returns the folder that commands see as /tmp, if it is private.
func (*Jail) OwnTemp() string { return "" }

// Dial finds nothing: commands have no network of their own here.
func (*Jail) Dial(context.Context, netip.AddrPort) (net.Conn, error) {
	return nil, syscall.ECONNREFUSED
}

// Listen fails, for the same reason.
func (*Jail) Listen(netip.AddrPort) (net.Listener, error) { return nil, errNoOwnNetwork }

// ForbidsMoves reports whether the kernel refuses to rename or link a file into another folder.
func (*Jail) ForbidsMoves() bool { return false }
