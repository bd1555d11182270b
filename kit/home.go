package kit

import (
	"os"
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
	".kube", ".local/share/keyrings", ".local/state/toolports", ".m2/settings.xml", ".my.cnf", ".password-store", ".pgpass",
	".terraform.d/credentials.tfrc.json", ".vault-token", ".zsh_history", "AppData/Roaming/GitHub CLI", "Library/Keychains",
}

// homesIn returns the home folders that a root is or holds, as paths from it.
func homesIn(root string) (homes []string) {
	var own []string
	if home, err := os.UserHomeDir(); err == nil {
		own = append(own, home)
	}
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

// homeRules deny the secrets of the home folders in root, but for those that the user allows.
func homeRules(root string, allow []string) (deny []string) {
	// Core has no way to match a glob alone, so a policy that denies the allowed paths stands in.
	notAllowed, err := core.NewPathPolicy(core.PathRules{Deny: allow})
	for _, home := range homesIn(root) {
		for _, secret := range homeSecrets {
			rel := filepath.ToSlash(filepath.Join(home, secret))
			if err != nil || notAllowed.Allows(rel, core.ReadAccess) {
				deny = append(deny, exactly(rel))
			}
		}
	}
	return deny
}

// inHomeSecret reports whether a folder is, or lies in, one that holds a user's secrets.
func inHomeSecret(dir string) bool {
	top := filepath.VolumeName(dir) + string(filepath.Separator)
	rel, _ := below(top, dir)
	rules, err := core.NewPathPolicy(core.PathRules{Deny: homeRules(top, nil)})
	return err != nil || !rules.Allows(rel, core.ListAccess)
}

// TooWide reports whether a folder is the top of the file system, or is or holds the
// user's home folder. Desktop clients start their servers in such places, so a host
// should take one for its [Config.Root] only if the user has named it.
func TooWide(dir string) bool {
	dir = realPath(dir)
	return filepath.Dir(dir) == dir || len(homesIn(dir)) > 0
}
