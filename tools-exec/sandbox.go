package exectools

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/helper"
	"example.com/toolports.git/tools-exec/internal/jail"
	"example.com/toolports.git/tools-exec/internal/mask"
	"example.com/toolports.git/tools-exec/internal/place"
)

// ErrNoSandbox is in the error of [NewSandbox] if this system cannot give the
// sandbox that was asked for, however often it is asked. Any other failure, such
// as a shortage of descriptors, may pass, and is no reason to accept less.
var ErrNoSandbox = jail.ErrUnsupported

// A Sandbox runs any program under the kernel's confinement. It is a
// [core.Runner], and is safe for concurrent use. It has no list of allowed
// programs: [Commands] adds that.
type Sandbox struct {
	opts    SandboxOptions
	level   Level
	root    *core.Root
	paths   core.PathPolicy // opts.Paths, for every spelling of a name
	redact  core.PathPolicy
	jail    *jail.Jail
	scanner *mask.Scanner
	env     []string
	table   table
	network network

	mu      sync.Mutex
	open    context.Context // ends with Close
	close   context.CancelFunc
	running sync.WaitGroup
	unswept []*survey // of the commands whose sweep failed
}

// NewSandbox prepares a sandbox around the workspace at dir, at the best level
// that the system has. Below opts.MinLevel it fails with [core.ErrUnavailable]
// and [ErrNoSandbox]. A failure that may pass never leads to a lower level.
//
// It leaves no process running, and starts none if this process has already tried
// a like sandbox. The level and the user are fixed from here on: a command that
// cannot have them fails.
func NewSandbox(dir string, opts SandboxOptions) (*Sandbox, error) {
	return newSandbox(dir, privateName(), opts)
}

// NewEmptySandbox is [NewSandbox] for a program that must see no workspace, such as a
// browser. Its Root is a new, empty folder, which is removed with the private ones.
// If the real workspace may lie in a system folder such as /usr/src, name it in Hide.
func NewEmptySandbox(opts SandboxOptions) (*Sandbox, error) {
	private := privateName()
	if err := os.Mkdir(private, 0o700); err != nil {
		return nil, core.Errorf(core.ErrUnavailable, "cannot make the sandbox's private folder: %w", errors.Unwrap(err))
	}
	empty := filepath.Join(private, "empty")
	_ = os.Mkdir(empty, 0o700) // without it, the next step fails
	s, err := newSandbox(empty, private, opts)
	if err != nil {
		_ = helper.RemoveAll(private) // the refusal matters more
	}
	return s, err
}

func privateName() string { return jail.PrivateName(place.Real(absolute(os.TempDir()))) }

func newSandbox(dir, private string, opts SandboxOptions) (*Sandbox, error) {
	s := &Sandbox{opts: opts}
	config, err := s.configure(dir)
	if err != nil {
		return nil, err
	}
	s.root, err = core.NewRoot(config.Root)
	if err != nil {
		return nil, core.Errorf(core.ErrUnavailable, "cannot look at the workspace: %w", errors.Unwrap(err))
	}
	config.Private = private
	if err := s.openJail(config); err != nil {
		return nil, err
	}
	s.scanner = mask.NewScanner(config.Root, s.opts.Paths, s.jail.MasksSockets())
	s.paths, s.redact = place.AnySpelling(s.opts.Paths), redactable(&s.opts)
	s.env = s.environment(runtime.GOOS)
	s.open, s.close = context.WithCancel(context.Background())
	return s, nil
}

// Close ends every running command, and removes the private folders.
func (s *Sandbox) Close() error {
	s.mu.Lock()
	s.close()
	s.mu.Unlock()
	s.running.Wait()
	s.network.close()
	s.jail.Close()
	return helper.RemoveAll(s.jail.Private)
}

// Level returns the level in use.
func (s *Sandbox) Level() Level { return s.level }

// Root returns the workspace's absolute path, with no links in it. Commands see
// it at the same path.
func (s *Sandbox) Root() string { return s.jail.Root }

// User returns the user and group that own the files which commands make, and
// that must be able to read what the host lends them. On Windows both are -1.
func (s *Sandbox) User() (uid, gid int) { return s.jail.User() }

// TempDirs returns the commands' temporary folders, by the paths that they know them
// by. Each value is the host's path, which does not exist before the first command.
func (s *Sandbox) TempDirs() map[string]string {
	dirs := map[string]string{s.jail.Temp(): s.jail.Temp()}
	if own := s.jail.OwnTemp(); own != "" {
		dirs["/tmp"] = own
	}
	return dirs
}

// TempDir returns the commands' $TMPDIR, which has the same path on the host. It does
// not exist before the first command. Whatever is in it is as hostile as they are.
func (s *Sandbox) TempDir() string { return s.jail.Temp() }

// Options returns the options in use, with the defaults filled in. Its slices
// must not be changed.
func (s *Sandbox) Options() SandboxOptions { return s.opts }
