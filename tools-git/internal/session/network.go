package session

// To reach a remote, git needs the network and the user's credentials, so it runs outside
// the sandbox. It then has an empty folder for its work tree, runs no hook, and takes from
// the user's own configuration only the settings in networkKeys.

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/owner"
	"example.com/toolports.git/tools-git/internal/program"
)

var (
	networkKeys = keyList(`^(credential\..+|http\..+|url\..+\.(insteadof|pushinsteadof)|core\.sshcommand|ssh\.variant|(fetch|transfer)\.fsckobjects)$`)
	cloneFilter = keyList(`^(blob|tree):\w+(=\w+)?$`)

	// These name programs or files, and the rest are what credential helpers and proxies need.
	programVariables = strings.Fields("GIT_SSH GIT_SSH_COMMAND GIT_ASKPASS GIT_SSL_CAINFO SSL_CERT_FILE SSL_CERT_DIR")
	networkVariables = strings.Fields(`SSH_AUTH_SOCK GIT_SSH_VARIANT USER LOGNAME LOCALAPPDATA GNUPGHOME XDG_RUNTIME_DIR XDG_CACHE_HOME DBUS_SESSION_BUS_ADDRESS
		GH_TOKEN GITHUB_TOKEN GH_ENTERPRISE_TOKEN GH_CONFIG_DIR GITLAB_TOKEN HTTPS_PROXY https_proxy ALL_PROXY all_proxy NO_PROXY no_proxy`)
)

// A Remote is an address that the host has granted.
type Remote struct {
	// Name is the repository's for it.
	Name, URL string
}

// RemoteMark stands for the remote in the arguments of [Session.Reach].
const RemoteMark = "\x00remote"

// CheckNetwork refuses to go outside the sandbox if the model could choose what runs there.
func (s *Session) CheckNetwork() error {
	places := s.launcher.Exposed
	exposed := !s.trusts(networkKeys(), func(string) bool { return true }) || places.Has(expandHome("~/.ssh/config")) ||
		slices.ContainsFunc(programVariables, func(name string) bool { return s.namesExposed(os.Getenv(name)) })
	if exposed {
		return core.Errorf(core.ErrDenied, "the user's settings for credentials or ssh, or a file that they name, lie where the tools can write, so no remote was reached; the user can move them, or protect them with --deny-path (Paths in Go)")
	}
	if places.Has(filepath.Join(s.Common, "HEAD")) {
		return core.Errorf(core.ErrDenied, "the repository's own folder lies where the tools can write, so git cannot safely run outside the sandbox to reach a remote")
	}
	return s.CheckLinks()
}

// Reach runs a command that talks to a remote.
func (s *Session) Reach(ctx context.Context, remote Remote, c Command, stdout io.Writer) error {
	if err := s.CheckNetwork(); err != nil {
		return err
	}
	// Under a name that it cannot know, none of the repository's refspecs applies.
	alias := "remote" + strings.ToLower(rand.Text())
	all := append(s.trustedUser.only(networkKeys()), setting{"remote." + alias + ".url", remote.URL}, setting{"core.hookspath", s.setting(emptyFile)})
	if filter := s.RemoteSetting(remote.Name, "partialclonefilter"); cloneFilter().MatchString(filter) {
		all = append(all, setting{"remote." + alias + ".promisor", "true"}, setting{"remote." + alias + ".partialclonefilter", filter})
	}
	// Variables keep these off the disk, and git does not pass them on to a local remote's side.
	env := []string{fmt.Sprint("GIT_CONFIG_COUNT=", len(all))}
	for i, setting := range all {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting.value))
	}
	c.Env = slices.Concat(s.locationEnv(), env, program.Inherit(slices.Concat(homeVariables, programVariables, networkVariables)...), []string{
		"PATH=" + program.SearchPath(s.launcher.untrusted()), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + s.setting(emptyFile),
		"GIT_ALLOW_PROTOCOL=https:http:ssh:file", "GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1", "GIT_NO_LAZY_FETCH=1", "GIT_OPTIONAL_LOCKS=0",
	})
	c.Args, c.NoWorkTree = slices.Clone(c.Args), true
	c.Args[slices.Index(c.Args, RemoteMark)] = alias
	err := s.execute(ctx, core.PlainRunner{}, c, stdout)
	return cmp.Or(err, owner.Of(s.Common).Give(s.Common))
}
