package exectools

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/jail"
	"example.com/toolports.git/tools-exec/internal/place"
)

// SandboxOptions configures a [Sandbox]. With the zero value, commands read the
// workspace and the system's programs, write only to their private folders, and
// have no network.
type SandboxOptions struct {
	// Write lets commands change the workspace.
	Write bool
	// Paths says which paths of the workspace commands may use. The default is
	// [core.DefaultPaths]. Whatever it says, .git can be read and not changed.
	Paths core.PathPolicy
	// Redact says which of the .npmrc files that Paths denies commands may read
	// without their credentials. Give it the rules of Paths with ".npmrc" allowed,
	// so that what was denied on purpose stays denied. The default is all of them if
	// Paths is the default policy, and otherwise none.
	Redact core.PathPolicy
	// ReadDirs and WriteDirs are more folders or files, such as a toolchain or a
	// cache. The path policy does not apply in them. None may be reached through a
	// link that leads out of the workspace or of a writable folder.
	ReadDirs, WriteDirs []string
	// Hide names files and folders that commands must not open or replace, wherever
	// they lie. On Linux, one that is missing where a command could create it gets
	// an empty placeholder, which stays: a folder if the name ends in a slash, and
	// else a file. A command is ended if one is replaced from outside while it runs.
	Hide []string
	// ReadOnly names paths that commands must not change, replace or create, even
	// in a writable folder. One that is missing gets a placeholder, as with Hide.
	ReadOnly []string
	// Absent is ReadOnly for the names at which an empty file would do harm, such
	// as .git/commondir. On Linux, if one appears while a command runs, the command
	// is ended and fails, and what appeared is renamed.
	Absent []string
	// NoFollow names folders in which a link can be read and made, and is never
	// followed. Each is the workspace, or one of ReadDirs and WriteDirs. It needs
	// [Full] and Linux.
	NoFollow []string
	// Env adds variables: NAME for the host's value, or NAME=value.
	Env []string
	// Network gives commands the host's network, private addresses included.
	Network bool
	// Dial gives commands a way out, where they have no Network. It is called with
	// the host and port that an HTTP request or a TLS connection names, and decides
	// whether that may be reached: it is the whole guard. Its context has the values
	// of a call that is waiting for a command, if there is one. The message of a
	// [core.Error] is shown to the model. It needs [Full].
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// DialPorts are the ports, besides 80 and 443, on which Dial also serves the
	// programs that ignore proxy variables.
	DialPorts []int
	// Forward are ports of the commands' loopback that lead to Dial's localhost,
	// whatever the protocol.
	Forward []int
	// Publish are ports of the commands' loopback that also answer at the host's
	// 127.0.0.1, from the first job on. It needs [Full].
	Publish []int

	// Path are folders to search for programs before those of the host's PATH.
	Path []string
	// ProjectPath are folders such as .venv/bin, which a [Job] searches before any
	// other if they are in its folder, or above it in the workspace.
	ProjectPath []string
	// Prepare, if set, is called before each [Job], which fails if it does.
	Prepare func() error

	// MinLevel is the least confinement to accept. The default is [Full].
	MinLevel Level
	// MaxLevel is the most to use, which lets a test see what a weaker system
	// does. The default is the best that the system has.
	MaxLevel Level
	// UnsafeNoMasks leaves the whole workspace open, .git included. It is for a
	// program such as git, whose arguments the host writes and whose output it
	// filters. Hide still holds.
	UnsafeNoMasks bool
	// WriteGit, with Write, keeps the masks but lets the workspace's own .git folder
	// be changed. So can a .git that is one of WriteDirs. It is for git when it runs
	// hooks: name those and the config in ReadOnly.
	WriteGit bool
	// AsOwner makes a root host run commands as the workspace's owner at every
	// level, [UnsafeNone] included, and fail where it cannot.
	AsOwner bool

	// Timeout is for a [Job] that names none. The default is 2 minutes.
	Timeout time.Duration
	// MaxTimeout is the most that a Job may name. The default is 10 minutes.
	MaxTimeout time.Duration
	// Yield, if not zero, is how long a call waits for a [Job]. One that is still
	// running then goes on in the background, if there is a process tool.
	Yield time.Duration
	// Grace is the time between SIGTERM and SIGKILL. The default is 2 seconds.
	Grace time.Duration

	// MaxProcesses limits processes and threads, over all running commands. The
	// default is 4,096. This limit and the next two are lifted by a negative value.
	MaxProcesses int
	// MaxMemoryBytes limits each process's private memory. The default is 16 GiB.
	MaxMemoryBytes int64
	// MaxFileBytes limits the size of each file written. The default is 16 GiB.
	MaxFileBytes int64

	// maxLandlock lets tests see what an older kernel does.
	maxLandlock int
}

func absolute(path string) string {
	abs, _ := filepath.Abs(path) // without a working directory, the path is not found
	return abs
}

// configure checks the options, and fills in their defaults.
func (s *Sandbox) configure(dir string) (jail.Config, error) {
	o := &s.opts
	o.MinLevel, o.MaxLevel = cmp.Or(o.MinLevel, Full), cmp.Or(o.MaxLevel, Full)
	o.MaxTimeout = cmp.Or(o.MaxTimeout, max(o.Timeout, 10*time.Minute))
	o.Timeout, o.Grace = cmp.Or(o.Timeout, min(o.MaxTimeout, 2*time.Minute)), cmp.Or(o.Grace, 2*time.Second)
	if o.Paths == nil {
		o.Paths = core.DefaultPaths()
	}
	config := jail.Config{
		Root: place.Real(absolute(dir)), WriteRoot: o.Write, Network: o.Network, Grace: o.Grace, MaxLandlock: o.maxLandlock, AsOwner: o.AsOwner,
		Processes: cmp.Or(o.MaxProcesses, 4096), MemoryBytes: cmp.Or(o.MaxMemoryBytes, 16<<30), FileBytes: cmp.Or(o.MaxFileBytes, 16<<30),
	}
	info, err := os.Stat(config.Root)
	least := slices.Index(levels, o.MinLevel)
	switch {
	case dir == "":
		return config, core.Errorf(core.ErrInvalidInput, "the workspace is not given")
	case err != nil || !info.IsDir():
		return config, core.Errorf(core.ErrInvalidInput, "the workspace %s is not a folder", dir)
	case least < 0 || slices.Index(levels, o.MaxLevel) < least:
		return config, core.Errorf(core.ErrInvalidInput, "MinLevel and MaxLevel must be full, basic or unsafe-none, in order")
	case o.Timeout < 0 || o.Grace < 0 || o.Yield < 0 || o.Timeout > o.MaxTimeout:
		return config, core.Errorf(core.ErrInvalidInput, "Timeout, Yield and Grace cannot be negative, nor Timeout above MaxTimeout")
	}
	config.Gateway = s.newGateway()
	config.Hide = protect(&config, o.Hide)
	config.ReadOnly = protect(&config, o.ReadOnly)
	config.Absent = protect(&config, o.Absent)
	for _, path := range o.NoFollow {
		config.NoFollow = append(config.NoFollow, place.Real(absolute(path)))
	}
	var readErr, writeErr error
	config.Read, readErr = granted(o.ReadDirs)
	config.Write, writeErr = granted(o.WriteDirs)
	return config, cmp.Or(checkNotSystem(config.Root), readErr, writeErr, checkLinks(&config), checkNoFollow(&config), checkEnv(o.Env), checkNetwork(o))
}

// protect returns where the paths really lie, and notes in config the links on
// the way to them and those that are folders.
func protect(config *jail.Config, paths []string) (targets []string) {
	for _, path := range paths {
		if path == "" {
			continue
		}
		target, links := core.FollowLinks(absolute(path))
		targets = append(targets, target)
		config.Links = append(config.Links, links...)
		if os.IsPathSeparator(path[len(path)-1]) {
			config.Folders = append(config.Folders, target)
		}
	}
	return targets
}

// checkNoFollow refuses a folder that is not a mount of its own.
func checkNoFollow(config *jail.Config) error {
	grants := slices.Concat([]string{config.Root}, config.Read, config.Write)
	for _, path := range config.NoFollow {
		if !slices.ContainsFunc(grants, func(grant string) bool { return place.Real(grant) == path }) {
			return core.Errorf(core.ErrInvalidInput, "%q is in NoFollow, and is neither the workspace nor a granted folder", path)
		}
	}
	return nil
}

func granted(paths []string) (all []string, _ error) {
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			return nil, core.Errorf(core.ErrInvalidInput, "cannot grant %q to commands: %w", path, errors.Unwrap(err))
		}
		if err := checkNotSystem(place.Real(absolute(path))); err != nil {
			return nil, err
		}
		all = append(all, absolute(path))
	}
	return all, nil
}

// checkLinks refuses a grant whose target was chosen by whoever wrote the
// workspace, or by an earlier command.
func checkLinks(config *jail.Config) error {
	open := []string{config.Root}
	for _, path := range config.Write {
		open = append(open, place.Real(path))
	}
	for _, path := range slices.Concat(config.Read, config.Write) {
		target, links := core.FollowLinks(path)
		for _, link := range links {
			if slices.ContainsFunc(open, func(folder string) bool { return place.Within(link, folder) && !place.Within(target, folder) }) {
				return core.Errorf(core.ErrInvalidInput,
					"cannot grant %q to commands: a link that the model could have made leads it to %q; if you mean that, name it", path, target)
			}
		}
	}
	return nil
}

func checkNotSystem(path string) error {
	if filepath.Dir(path) == path || path == "/dev" || place.Within(path, "/proc") {
		return core.Errorf(core.ErrInvalidInput, "cannot grant %s to commands; name the folders that they need", path)
	}
	return nil
}
