package session

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/layout"
	"example.com/toolports.git/tools-git/internal/program"
)

var homeVariables = []string{"HOME", "XDG_CONFIG_HOME", "USERPROFILE", "HOMEDRIVE", "HOMEPATH", "APPDATA"}

// readUser lists the system's and the user's settings as they apply to this
// repository. It needs their home, so it runs outside the host's runner. It starts
// no program, and opens nothing in the work tree but what those settings include.
func (s *Session) readUser(ctx context.Context) error {
	if err := s.write("config", slices.Concat(s.local.only(formatKeys()), s.local.only(urlKeys())).String()); err != nil {
		return err
	}
	env := append(s.locationEnv(), program.Inherit(homeVariables...)...)
	list, err := s.listSettings(ctx, Command{Args: []string{"config", "--list", "--show-origin", "-z"}, Env: env})
	if err != nil {
		return err
	}
	s.user, s.trustedUser = splitTrusted(list, s.launcher.Exposed.Has)
	return checkValues(s.user.only(dataKeys()))
}

// splitTrusted reads the output of git config --list --show-origin -z. It returns all
// the settings, and those that the model cannot have written: their file is not
// exposed, and nor is any file through which it was included.
func splitTrusted(list string, isExposed func(path string) bool) (all, trusted settings) {
	type file struct {
		origin  string
		exposed bool
	}
	var chain []file // the file being read, after those that included it
	including := false
	for fields := strings.Split(list, "\x00"); len(fields) >= 2; fields = fields[2:] {
		origin, entry := fields[0], parseSettings(fields[1])
		if i := slices.IndexFunc(chain, func(f file) bool { return f.origin == origin }); i >= 0 {
			chain = chain[:i+1]
		} else {
			if !including {
				chain = nil
			}
			path := strings.TrimPrefix(origin, "file:")
			inherited := len(chain) > 0 && chain[len(chain)-1].exposed
			chain = append(chain, file{origin, inherited || !filepath.IsAbs(path) || isExposed(path)})
		}
		including = strings.HasPrefix(fields[1], "include")
		all = append(all, entry...)
		if !chain[len(chain)-1].exposed {
			trusted = append(trusted, entry...)
		}
	}
	return all, trusted
}

// CheckSigning refuses to sign if the model could choose the program that signs,
// or lead the unconfined git elsewhere.
func (s *Session) CheckSigning() error {
	if !s.launcher.Sign {
		return nil
	}
	places := s.launcher.Exposed
	unsafe := !s.trusts(signingKeys(), func(key string) bool { return strings.HasSuffix(key, "program") || strings.HasSuffix(key, "command") })
	// GnuPG's own settings name programs too.
	keys := expandHome(cmp.Or(os.Getenv("GNUPGHOME"), "~/.gnupg"))
	switch {
	case unsafe, s.user.get("gpg.format") != "ssh" && places.Has(filepath.Join(keys, "gpg.conf")):
		return core.Errorf(core.ErrDenied, "the settings for signing, or the program that they name, lie where the tools can write, so no commit was made; the user can move them, or protect them with --deny-path (Paths in Go)")
	case places.Has(filepath.Join(s.Common, "HEAD")):
		return core.Errorf(core.ErrDenied, "the repository's own folder lies where the tools can write, so git cannot safely run outside the sandbox to sign")
	}
	return nil
}

// trusts reports whether the model can have written none of the user's settings with these
// keys, and none of the files that are named by those which run a program.
func (s *Session) trusts(keys *regexp.Regexp, runs func(key string) bool) bool {
	all := s.user.only(keys)
	return slices.Equal(all, s.trustedUser.only(keys)) &&
		!slices.ContainsFunc(all, func(setting setting) bool { return runs(setting.key) && s.namesExposed(setting.value) })
}

func (s *Session) namesExposed(command string) bool {
	return slices.ContainsFunc(append(strings.Fields(command), command), func(word string) bool {
		path := expandHome(strings.Trim(word, `!"'`))
		return filepath.IsAbs(path) && s.launcher.Exposed.Has(path)
	})
}

// copyUserFile copies the user's own ignore or attribute rules.
func (s *Session) copyUserFile(key, name string) error {
	xdg := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), "~/.config")
	path := expandHome(cmp.Or(s.user.get(key), xdg+"/git/"+name))
	if !filepath.IsAbs(path) {
		return nil
	}
	target := layout.Resolve("", path)
	// Had the model a choice of file, it could test guesses against a secret's lines.
	chosen := s.user.get(key) != s.trustedUser.get(key) || s.launcher.Exposed.Has(path)
	if chosen && !ruleFileNames().MatchString(filepath.Base(target)) {
		return nil
	}
	text, _ := layout.ReadFile(target) // git too goes on without it
	return s.write(name, text)
}

var ruleFileNames = keyList(`(?i)ignore|exclude|attributes`)

func expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return path
}
