// Package program finds installed programs and builds their environment.
package program

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/tools-git/internal/exposed"
	"example.com/toolports.git/tools-git/internal/layout"
)

// folders is the PATH without what the model could supply, and with the usual
// folders, since some clients start a server with no PATH.
func folders(untrusted []string) []string {
	dirs := append(filepath.SplitList(os.Getenv("PATH")), "/usr/local/bin", "/usr/bin", "/bin")
	return slices.DeleteFunc(dirs, func(dir string) bool { return !outside(dir, untrusted) })
}

func outside(path string, untrusted []string) bool {
	return filepath.IsAbs(path) && !exposed.Places{Folders: untrusted}.Has(path)
}

// SearchPath returns a PATH that finds nothing in the untrusted folders.
func SearchPath(untrusted []string) string {
	return strings.Join(folders(untrusted), string(filepath.ListSeparator))
}

// Find returns the path of a program, given as that or as a name, or "" if it is
// not installed outside the untrusted folders.
func Find(name string, untrusted []string) string {
	candidates := []string{name}
	if !filepath.IsAbs(name) {
		candidates = folders(untrusted)
		for i, dir := range candidates {
			candidates[i] = filepath.Join(dir, name)
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil && outside(path, untrusted) {
			return path
		}
	}
	return ""
}

// installed are the parts of a prefix that git needs, Homebrew's included. The
// prefix itself may be a home folder, so it is never lent whole.
var installed = []string{"bin", "lib", "lib64", "libexec", "share/git-core", "opt", "Cellar"}

// Installation returns the folders that a sandbox must show for git to start, where
// git is not the system's own.
func Installation(git string, untrusted []string) (dirs []string) {
	for _, path := range []string{git, layout.Resolve("", git)} {
		prefix := filepath.Dir(filepath.Dir(path))
		if prefix == "/usr" || prefix == "/usr/local" || prefix == filepath.Dir(prefix) {
			continue
		}
		for _, part := range installed {
			dir := filepath.Join(prefix, part)
			if layout.Resolve("", dir) != "" && outside(dir, untrusted) && !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// Inherit returns NAME=value for each of the variables that the host has, and for
// those with which a program finds the system and the shell on Windows.
func Inherit(names ...string) (env []string) {
	for _, name := range slices.Concat(names, []string{"SYSTEMROOT", "COMSPEC", "PATHEXT"}) {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}
