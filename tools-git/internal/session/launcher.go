// Package session runs git so that it never reads the repository's configuration.
//
// Each session has a private folder that git takes for the repository's common
// folder (GIT_COMMON_DIR). It holds a config made of known, harmless settings,
// while HEAD, the index, refs and objects stay the real ones. So it does not
// matter what the real config says, or when it changes.
package session

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/layout"
	"example.com/toolports.git/tools-git/internal/program"
)

// oldestMinor is the oldest git 2.x that is accepted. Before 2.32 git followed
// links named .gitattributes, .gitignore and .mailmap, and lacked options used here.
const oldestMinor = 34

// A Launcher opens sessions on one work tree. It does nothing until it is used.
type Launcher struct {
	Top       string
	Program   string
	NewRunner func(folders ...string) (core.Runner, error)
	Hooks     bool
	Sign      bool
	Filters   []string

	finding       sync.Mutex
	path, version string

	mu      sync.Mutex
	closed  bool
	open    sync.WaitGroup
	private string
	granted layout.Layout
	runner  core.Runner
}

// Find returns git's path and version.
func (l *Launcher) Find(ctx context.Context) (path, version string, err error) {
	l.finding.Lock()
	defer l.finding.Unlock()
	if l.path != "" {
		return l.path, l.version, nil
	}
	if path = program.Find(cmp.Or(l.Program, "git"), l.Top); path == "" {
		return "", "", core.Errorf(core.ErrUnavailable, "git is not installed outside the workspace; the user can get it from https://git-scm.com/downloads")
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

// enter counts one more session, and makes its folder.
func (l *Launcher) enter() (dir string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return "", core.Errorf(core.ErrUnavailable, "the repository is closed")
	}
	if _, err = os.Stat(l.private); err != nil { // never made, or swept away as old
		temp, _ := filepath.Abs(os.TempDir()) // if that fails, so does the next line
		l.private, err = os.MkdirTemp(cmp.Or(layout.Resolve("", temp), temp), "toolports-git-")
		l.runner = nil
	}
	if err == nil {
		dir, err = os.MkdirTemp(l.private, "")
	}
	if err != nil {
		return "", noPrivateFolder(err)
	}
	l.open.Add(1)
	return dir, nil
}

func noPrivateFolder(cause error) error {
	return &core.Error{Code: core.ErrUnavailable, Message: "git's temporary folder cannot be written", Cause: cause}
}

func (l *Launcher) runnerFor(at layout.Layout) (core.Runner, error) {
	if l.NewRunner == nil {
		return core.PlainRunner{}, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.runner == nil || l.granted != at {
		folders := []string{l.private, at.Top}
		if !layout.Within(at.Common, at.Top) {
			folders = append(folders, at.Common)
		}
		runner, err := l.NewRunner(folders...)
		if err != nil {
			return nil, err
		}
		l.runner, l.granted = runner, at
	}
	return l.runner, nil
}

// Close waits for the open sessions, and removes the private folder.
func (l *Launcher) Close() error {
	l.mu.Lock()
	l.closed = true
	l.mu.Unlock()
	l.open.Wait()
	return os.RemoveAll(l.private)
}
