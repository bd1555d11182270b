package main

import (
	"os/user"
	"path/filepath"
	"slices"

	"example.com/toolports.git/core"
)

// homeSecrets hold tokens and passwords. In a project the same names are
// ordinary, so they are protected only in a home folder.
var homeSecrets = []string{
	".azure", ".bash_history", ".cache/huggingface/token", ".cargo/credentials", ".cargo/credentials.toml",
	".config/containers/auth.json", ".config/doctl", ".config/gcloud", ".config/gh", ".config/git/credentials",
	".config/glab-cli", ".config/hub", ".config/rclone", ".docker", ".gem/credentials", ".gradle/gradle.properties",
	".kube", ".local/share/keyrings", ".m2/settings.xml", ".my.cnf", ".password-store", ".pgpass",
	".terraform.d/credentials.tfrc.json", ".vault-token", ".zsh_history", "AppData/Roaming/GitHub CLI", "Library/Keychains",
}

// homesIn returns the home folders that a root is or holds, as paths from it.
func homesIn(root string, getenv func(string) string) (homes []string) {
	own := []string{getenv("HOME"), getenv("USERPROFILE")}
	if account, err := user.Current(); err == nil {
		own = append(own, account.HomeDir)
	}
	for _, home := range own {
		rel, err := filepath.Rel(root, realPath(home))
		if err == nil && filepath.IsLocal(rel) {
			homes = append(homes, filepath.ToSlash(rel))
		}
	}
	slices.Sort(homes)
	return slices.Compact(homes)
}

// homeRules deny the secrets of those home folders, but for those that the user allows.
func homeRules(homes, allow []string) (deny []string) {
	// Made a denial, an allow rule shows which paths it covers.
	allowed, err := core.NewPathPolicy(core.PathRules{Deny: allow})
	for _, home := range homes {
		for _, secret := range homeSecrets {
			rel := filepath.ToSlash(filepath.Join(home, secret))
			if err != nil || allowed.Allows(rel, core.ReadAccess) {
				deny = append(deny, "/"+globEscaper.Replace(rel))
			}
		}
	}
	return deny
}

// isTooWide reports whether a folder is the top of the file system, or is or holds
// the home folder. Desktop clients start their servers in such places.
func isTooWide(dir string, getenv func(string) string) bool {
	dir = realPath(dir)
	return filepath.Dir(dir) == dir || len(homesIn(dir, getenv)) > 0
}
