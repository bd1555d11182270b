// Package program finds installed programs and builds their environment.
package program

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/tools-git/internal/layout"
)

// folders is the PATH without what the workspace could supply, and with the usual
// folders, since some clients start a server with no PATH.
func folders(workspace string) []string {
	dirs := append(filepath.SplitList(os.Getenv("PATH")), "/usr/local/bin", "/usr/bin", "/bin")
	return slices.DeleteFunc(dirs, func(dir string) bool { return !outside(dir, workspace) })
}

func outside(path, workspace string) bool {
	return filepath.IsAbs(path) && !layout.Within(path, workspace) && !layout.Within(layout.Resolve("", path), workspace)
}

// SearchPath returns a PATH that finds nothing in the workspace.
func SearchPath(workspace string) string {
	return strings.Join(folders(workspace), string(filepath.ListSeparator))
}

// Find returns the path of a program, given as that or as a name, or "" if it is
// not installed outside the workspace.
func Find(name, workspace string) string {
	candidates := []string{name}
	if !filepath.IsAbs(name) {
		candidates = folders(workspace)
		for i, dir := range candidates {
			candidates[i] = filepath.Join(dir, name)
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil && outside(path, workspace) {
			return path
		}
	}
	return ""
}

// Inherit returns NAME=value for each of the variables that the host has, and
// for the one without which nothing runs on Windows.
func Inherit(names ...string) (env []string) {
	for _, name := range slices.Concat(names, []string{"SYSTEMROOT"}) {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}
