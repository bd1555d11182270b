package github

import (
	"path/filepath"
	"runtime"
	"strings"

	"example.com/toolports.git/tools-git/internal/exposed"
)

func (c *Client) exposed() exposed.Places {
	return exposed.Places{Root: c.root, Paths: c.opts.Paths, Folders: c.opts.Writable}
}

// untrusted returns the folders that no program is taken from.
func (c *Client) untrusted() []string { return append([]string{c.root}, c.opts.Writable...) }

// checkSettings refuses to run gh under settings that the model could write. They
// can name a socket, to which gh would send every request with the token.
func (c *Client) checkSettings(env []string) error {
	values := map[string]string{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	dir := settingsFolder(values)
	if filepath.IsAbs(dir) && c.exposed().Has(filepath.Join(dir, "config.yml")) {
		return denied("gh's settings lie where the tools can write; the user can protect their folder with --deny-path (Paths in Go), or name another with GH_CONFIG_DIR")
	}
	return nil
}

// settingsFolder looks where gh does, in its order.
func settingsFolder(env map[string]string) string {
	switch {
	case env["GH_CONFIG_DIR"] != "":
		return env["GH_CONFIG_DIR"]
	case env["XDG_CONFIG_HOME"] != "":
		return filepath.Join(env["XDG_CONFIG_HOME"], "gh")
	case runtime.GOOS == "windows" && env["APPDATA"] != "":
		return filepath.Join(env["APPDATA"], "GitHub CLI")
	}
	return filepath.Join(env["HOME"], ".config", "gh")
}
