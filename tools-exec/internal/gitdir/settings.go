package gitdir

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/place"
)

var (
	boolean   = regexp.MustCompile(`^(true|false)$`)
	reference = regexp.MustCompile(`^[^\s"#;:]+$`)
	anything  = regexp.MustCompile(``)
)

// plainValues has the settings of a new clone, each with the values that git gives
// it. Under a harmless key, another value can name a place or a program.
var plainValues = map[string]*regexp.Regexp{
	"core.repositoryformatversion": regexp.MustCompile(`^[01]$`),
	"core.filemode":                boolean,
	"core.bare":                    boolean,
	"core.logallrefupdates":        boolean,
	"core.ignorecase":              boolean,
	"core.precomposeunicode":       boolean,
	"core.symlinks":                boolean,
	"extensions.objectformat":      regexp.MustCompile(`^(sha1|sha256)$`),
	"extensions.refstorage":        regexp.MustCompile(`^(files|reftable)$`),
	"remote.url":                   regexp.MustCompile(`^[^"#;]+$`),
	"remote.fetch":                 regexp.MustCompile(`^\+?refs/[^\s"#;:]+:refs/[^\s"#;:]+$`),
	"remote.tagopt":                regexp.MustCompile(`^--(no-)?tags$`),
	"branch.remote":                reference,
	"branch.merge":                 reference,
	"branch.vscode-merge-base":     reference,
	"user.name":                    anything,
	"user.email":                   anything,
}

// networkAddress is one that git reaches without a helper that the address names.
var networkAddress = regexp.MustCompile(`^(https?|ssh|git)://[\w\[]|^(\w[\w.-]*@)?\w[\w.-]+:(/[^/]|[\w~])`)

// plainSettings accepts only the layout that git writes, so that both read it alike.
func plainSettings(text, top string, trusted []string) bool {
	if text == "" || strings.ContainsAny(text, "\\\r\x00") || strings.Contains(text, "::") { // the last names a transport program
		return false
	}
	var section, name string
	remotes, used := []string{"."}, []string{}
	for line := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n") {
		if header, ok := strings.CutPrefix(line, "["); ok && strings.Index(header, "]") == len(header)-1 {
			section, name, _ = strings.Cut(strings.TrimSuffix(header, "]"), " ")
			name = strings.Trim(name, `"`)
			continue
		}
		key, value, _ := strings.Cut(strings.TrimPrefix(line, "\t"), " = ")
		key = section + "." + strings.ToLower(key)
		switch {
		case plainValues[key] == nil || !plainValues[key].MatchString(value):
			return false
		case key == "remote.url" && !plainAddress(value, top, trusted):
			return false
		case key == "remote.url":
			remotes = append(remotes, name)
		case key == "remote.fetch" || key == "remote.tagopt":
			used = append(used, name)
		case key == "branch.remote":
			used = append(used, value)
		}
	}
	// Git takes the name of a remote that has no address for a path.
	return !slices.ContainsFunc(used, func(remote string) bool { return !slices.Contains(remotes, remote) })
}

// plainAddress refuses a repository that a command may have made: a push would run its hooks.
func plainAddress(address, top string, trusted []string) bool {
	if networkAddress.MatchString(address) {
		return true
	}
	path := filepath.FromSlash(strings.TrimPrefix(address, "file://"))
	if !filepath.IsAbs(path) || strings.Contains(path, "..") || strings.Contains(path, "%") {
		return false
	}
	target, links := core.FollowLinks(path)
	if len(links) == 0 && (slices.Contains(trusted, target) || slices.Contains(trusted, filepath.Join(target, ".git"))) {
		return true
	}
	return !place.Touches(path, top, "/proc", "/dev")
}
