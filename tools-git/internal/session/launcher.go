// Package session runs git so that it never reads the repository's configuration.
//
// Each session has a private folder that git takes for the repository's common
// folder (GIT_COMMON_DIR). It holds a config made of known, harmless settings,
// while HEAD, the index, refs and objects stay the real ones. So it does not
// matter what the real config says, or when it changes.
//
// config.go and user.go choose the settings, and role.go how each run is confined.
package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/exposed"
	"example.com/toolports.git/tools-git/internal/program"
)

// oldestMinor is the oldest git 2.x that is accepted. Before 2.32 git followed
// links named .gitattributes, .gitignore and .mailmap, and lacked options used here.
const oldestMinor = 34

// The private folder has these two, and each session a folder in both. A sandbox
// lets git write only to the second, so that a hook cannot change any settings.
const (
	settingsFolder = "settings"
	scratchFolder  = "scratch"
)

// A Launcher opens sessions on one work tree. It does nothing until it is used.
type Launcher struct {
	Top     string
	Program string
	// Exposed is where the model can write.
	Exposed exposed.Places
	// Paths is the policy for the whole work tree, with paths from Top.
	Paths core.PathPolicy

	NewRunner  func(folders ...string) (core.Runner, error)
	Confine    func(Needs) (core.Runner, error)
	AlwaysMask bool

	Hooks   bool
	Sign    bool
	Filters []string

	finding       sync.Mutex
	path, version string

	mu      sync.Mutex
	closed  bool
	open    sync.WaitGroup
	private string
	runners map[string]core.Runner // by what they were made for
}

// untrusted returns the folders that no program is taken from.
func (l *Launcher) untrusted() []string { return append([]string{l.Top}, l.Exposed.Folders...) }

// Find returns git's path and version.
func (l *Launcher) Find(ctx context.Context) (path, version string, err error) {
	l.finding.Lock()
	defer l.finding.Unlock()
	if l.path != "" {
		return l.path, l.version, nil
	}
	path = program.Find(cmp.Or(l.Program, "git"), l.untrusted())
	if path == "" {
		return "", "", core.Errorf(core.ErrUnavailable, "git is not installed outside the workspace and the writable folders; the user can get it from https://git-scm.com/downloads")
	}
	out := core.NewHeadTail(200)
	if _, err := (core.PlainRunner{}).Run(ctx, core.Command{Path: path, Args: []string{"--version"}, Env: program.Inherit(), Stdout: out}); err != nil {
		return "", "", err
	}
	version = strings.TrimSpace(strings.TrimPrefix(out.String(), "git version "))
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || major < 2 || major == 2 && minor < oldestMinor {
		return "", "", core.Errorf(core.ErrUnavailable, "git 2.%d or later is needed, and the version installed is %q", oldestMinor, version)
	}
	l.path, l.version = path, version
	return path, version, nil
}

// enter counts one more session, and makes its two folders.
func (l *Launcher) enter() (settings, scratch string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return "", "", core.Errorf(core.ErrUnavailable, "the repository is closed")
	}
	if _, err := os.Stat(l.private); err != nil { // never made, or swept away as old
		if l.private, err = l.Exposed.MkdirTemp("toolports-git-"); err != nil {
			return "", "", err
		}
	}
	for _, name := range []string{".", settingsFolder, scratchFolder} {
		const passable = 0o711 // for a git that runs as the repository's owner
		dir := filepath.Join(l.private, name)
		if err := cmp.Or(os.MkdirAll(dir, passable), os.Chmod(dir, passable)); err != nil {
			return "", "", noPrivateFolder(err)
		}
	}
	if settings, err = os.MkdirTemp(filepath.Join(l.private, settingsFolder), ""); err == nil {
		scratch, err = os.MkdirTemp(filepath.Join(l.private, scratchFolder), "")
	}
	if err != nil {
		return "", "", noPrivateFolder(err)
	}
	l.open.Add(1)
	return settings, scratch, nil
}

func noPrivateFolder(cause error) error {
	return &core.Error{Code: core.ErrUnavailable, Message: "git's temporary folder cannot be written", Cause: cause}
}

// runner returns the runner that was made for a purpose, or makes it. A failure is
// not remembered, so the next call tries again.
func (l *Launcher) runner(purpose string, create func() (core.Runner, error)) (core.Runner, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if runner, ok := l.runners[purpose]; ok {
		return runner, nil
	}
	runner, err := create()
	if err != nil {
		return nil, err
	}
	if l.runners == nil {
		l.runners = map[string]core.Runner{}
	}
	l.runners[purpose] = runner
	return runner, nil
}

// Close waits for the open sessions, closes what Confine returned, and removes the
// private folder.
func (l *Launcher) Close() error {
	l.mu.Lock()
	l.closed = true
	l.mu.Unlock()
	l.open.Wait()

	l.mu.Lock()
	defer l.mu.Unlock()
	var errs []error
	for _, runner := range l.runners {
		if closer, ok := runner.(io.Closer); ok && l.Confine != nil {
			errs = append(errs, closer.Close())
		}
	}
	l.runners = nil
	return errors.Join(append(errs, os.RemoveAll(l.private))...)
}
