// Package jail is the host's side of the sandbox: it works out what a system can
// enforce, and runs commands under that.
package jail

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/gateway"
	"example.com/toolports.git/tools-exec/internal/mask"
	"example.com/toolports.git/tools-exec/internal/place"
)

// A Level is an amount of confinement. More is higher.
type Level int

// The levels.
const (
	None Level = iota
	Basic
	Full
)

// Config describes a jail. Its paths are absolute and, apart from those in Read,
// Write and Links, hold no links.
type Config struct {
	Root        string
	WriteRoot   bool
	Read, Write []string
	Hide        []string
	// ReadOnly paths cannot be changed, replaced or created.
	ReadOnly []string
	// Absent paths are like ReadOnly, but get no placeholder.
	Absent []string
	// Folders are those of Hide and ReadOnly whose placeholder is a folder.
	Folders []string
	// Links are those on the way to any of these paths, which must stay as they are.
	Links []string
	// NoFollow are granted folders in which no link is followed.
	NoFollow []string
	// AsOwner makes a root host run commands as the owner of Root, or not at all.
	AsOwner bool
	Network bool
	// Gateway, if set, is the host's side of the commands' network, where they have
	// one of their own.
	Gateway *gateway.Gateway
	// Private is a folder of the jail's own, which it makes. See [PrivateName].
	Private string
	Grace   time.Duration
	// The limits, where they are above zero.
	Processes              int
	MemoryBytes, FileBytes int64
	// MaxLandlock, if not zero, makes the jail behave as on an older kernel.
	MaxLandlock int
}

// fixed returns the paths that commands may read, and must leave as they are.
func (c *Config) fixed() []string { return slices.Concat(c.ReadOnly, c.Absent, c.Links) }

// Home returns the commands' home folder.
func (c *Config) Home() string { return filepath.Join(c.Private, "home") }

// Temp returns the commands' temporary folder.
func (c *Config) Temp() string { return filepath.Join(c.Private, "tmp") }

// Writable returns where the folders that commands may change really are.
func (c *Config) Writable() []string {
	folders := append(realPaths(c.Write), c.Home(), c.Temp())
	if c.WriteRoot {
		folders = append(folders, c.Root)
	}
	return folders
}

// ChangesRoot reports whether commands may change any part of the workspace.
func (c *Config) ChangesRoot() bool {
	return c.WriteRoot || slices.ContainsFunc(realPaths(c.Write), func(dir string) bool {
		return place.Within(c.Root, dir) || place.Within(dir, c.Root)
	})
}

// Readable returns where the folders that commands may only read really are.
func (c *Config) Readable() []string {
	folders := realPaths(slices.Concat(systemFolders, c.Read))
	if !c.WriteRoot {
		folders = append(folders, c.Root)
	}
	return folders
}

func realPaths(paths []string) []string {
	var existing []string
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			existing = append(existing, place.Real(path))
		}
	}
	return existing
}

// ownProgram returns the program, if the jail should make it visible wherever it
// lies, and else "". One that the model could have made may be a link to any file.
func (c *Config) ownProgram(path string) string {
	if place.Within(filepath.Clean(path), append(c.Writable(), c.Root)...) {
		return ""
	}
	return path
}

// A Command is a program, and how it is tied to the host.
type Command struct {
	core.Command
	// ModelEnv are more variables, which must reach no process but the command's own.
	ModelEnv []string
	// Rows and Columns, if not zero, give it a terminal, which Stdin types on and
	// Stdout reads.
	Rows, Columns int
	// Each value from Interrupts sends SIGINT to its process group.
	Interrupts <-chan struct{}
}

// Holds says which guarantees a jail gives.
type Holds struct {
	Reads, Writes, Metadata, Masks, Git, RootFiles bool
	Network, Loopback, Sockets                     bool
	Processes, Signals, Descendants                bool
	ProcessLimit, SizeLimits                       bool
	NoFollow, ReadOnly                             bool
}

// Masks returns the workspace's masks as of now, and the variables that make up
// for what they keep from a command.
type Masks func() (masks []mask.Mask, env []string, err error)

func cannotStart(cmd core.Command, reason error) error {
	return core.Errorf(core.ErrUnavailable, "cannot start %s: %w", filepath.Base(cmd.Path), reason)
}

// MergeEnv returns base with each variable of more in place of its namesake.
func MergeEnv(base, more []string) []string {
	env := slices.Clone(base)
	for _, entry := range more {
		name, _, _ := strings.Cut(entry, "=")
		env = append(slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, name+"=") }), entry)
	}
	return env
}

// NeedsOwnNetwork is why a gateway that leads out rules out the lower levels.
const NeedsOwnNetwork = "named hosts and published ports (--exec-host, --exec-ask-hosts, --exec-publish) need the full level, which gives commands a network of their own"

var errNoOwnNetwork = errors.New("below the full level, commands have no network of their own")
