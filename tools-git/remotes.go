package gittools

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/layout"
	"example.com/toolports.git/tools-git/internal/session"
)

// A remote is a name, and the addresses that it was bound to when the repository was opened.
type remote struct{ name, fetchURL, pushURL string }

var (
	remoteName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w[\w.-]*$`) })
	// shortSSH is ssh's own form. A host cannot start with a dash, which ssh would read as an option.
	shortSSH = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\w[\w.-]*@)?\w[\w.-]+:[^:-]`) })
	login    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://[^/\s]*@`) })
)

// bindRemotes reads each address once, so that nothing written later can redirect it.
func (r *Repo) bindRemotes() error {
	if len(r.opts.Remotes) == 0 && len(r.opts.Push) == 0 {
		return nil
	}
	if len(r.opts.Remotes) == 0 || !r.opts.Write {
		return core.Errorf(core.ErrInvalidInput, "--git-push needs --git-remote, and both need --write (Push, Remotes and Write in Go)")
	}
	_, err := inSession(context.Background(), r, core.ReadAccess, r.opts.Remotes, func(c call, _ context.Context, grants []string) (none struct{}, _ error) {
		for _, grant := range grants {
			bound, err := c.bindRemote(grant)
			if err != nil {
				return none, err
			}
			r.remotes = append(r.remotes, bound)
		}
		return none, nil
	})
	return err
}

func (c call) bindRemote(grant string) (bound remote, err error) {
	name, address, given := strings.Cut(grant, "=")
	if !remoteName().MatchString(name) {
		return bound, core.Errorf(core.ErrInvalidInput, "--git-remote takes a remote's name, such as origin, or NAME=ADDRESS")
	}
	bound = remote{name, address, address}
	if !given {
		bound.fetchURL = c.RemoteSetting(name, "url")
		bound.pushURL = cmp.Or(c.RemoteSetting(name, "pushurl"), bound.fetchURL)
	}
	if bound.fetchURL == "" {
		return bound, core.Errorf(core.ErrInvalidInput, "--git-remote %s: the repository has no such remote; it has: %s", name, cmp.Or(strings.Join(c.RemoteNames(), ", "), "none"))
	}
	for _, address := range []*string{&bound.fetchURL, &bound.pushURL} {
		*address, err = c.checkAddress(*address)
		if err != nil {
			return bound, core.Errorf(core.ErrInvalidInput, "--git-remote %s: %w", name, err)
		}
	}
	return bound, nil
}

// checkAddress returns it in the form to use. The repository may be a stranger's.
func (c call) checkAddress(address string) (string, error) {
	unsupported := errors.New("its address must be https, ssh or a local path")
	if strings.Contains(address, "://") {
		u, err := url.Parse(address)
		switch {
		case err != nil:
			return "", unsupported
		case u.Scheme == "file":
			return c.checkLocal(u.Path)
		case u.Scheme == "https", u.Scheme == "ssh" && !strings.HasPrefix(u.Host, "-") && !strings.HasPrefix(u.User.Username(), "-"):
		case u.Scheme != "http" || !slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, u.Hostname()):
			return "", unsupported
		}
		return address, nil
	}
	before, _, hasColon := strings.Cut(address, ":")
	switch {
	case shortSSH().MatchString(address):
		return address, nil
	case hasColon && !strings.Contains(before, "/") && !filepath.IsAbs(address):
		return "", unsupported
	}
	return c.checkLocal(address)
}

// checkLocal refuses a repository whose hooks and settings the model could write, since
// its side of a push runs outside the sandbox.
func (c call) checkLocal(dir string) (string, error) {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(c.Top, dir)
	}
	for _, name := range []string{dir, dir + ".git"} { // git tries both
		target, _ := core.FollowLinks(name)
		if c.git.Exposed.Has(name) || layout.Within(target, c.Top) {
			return "", errors.New("it lies where the tools can write")
		}
	}
	dir, _ = core.FollowLinks(dir)
	return dir, nil
}

func (r *Repo) remoteNames() (names []string) {
	for _, granted := range r.remotes {
		names = append(names, granted.name)
	}
	return names
}

// findRemote takes the first one if there is no name.
func (r *Repo) findRemote(name string) (remote, error) {
	for _, granted := range r.remotes {
		if granted.name == name || name == "" {
			return granted, nil
		}
	}
	return remote{}, core.Errorf(core.ErrDenied, "%s is not a granted remote; these are: %s. The user can add one with --git-remote (Remotes in Go)",
		quote(name), cmp.Or(strings.Join(r.remoteNames(), ", "), "none"))
}

// reach returns what git prints, and what the remote has said. Neither, nor the error, has the address.
func (c call) reach(ctx context.Context, to session.Remote, args ...string) (out, said string, err error) {
	const maxBytes = 48 << 20
	stdout, stderr := core.NewHeadTail(maxBytes), core.NewHeadTail(4000)
	err = c.Reach(ctx, to, session.Command{Args: args, Stderr: stderr}, stdout)
	said = scrub(stderr.String(), to)
	if _, ran := errors.AsType[session.ExitCode](err); ran && core.CodeOf(err) == core.ErrFailed {
		err = &core.Error{Code: core.ErrFailed, Message: "git " + args[0] + ": " + cmp.Or(said, "it failed"), Cause: errors.Unwrap(err)}
		if strings.Contains(said, "terminal prompts disabled") || strings.Contains(said, "Authentication failed") || strings.Contains(said, "Permission denied (") {
			err = core.Errorf(core.ErrUnavailable, "%s did not accept the user's login; they must set up a credential helper or an ssh key that needs no prompt", to.Name)
		}
	}
	return stdout.String(), said, err
}

// scrub removes what may be a credential from git's words.
func scrub(text string, from session.Remote) string {
	text = strings.ReplaceAll(text, from.URL, from.Name)
	if u, err := url.Parse(from.URL); err == nil && u.Host != "" {
		if password, ok := u.User.Password(); ok && password != "" {
			text = strings.ReplaceAll(text, password, "[password]")
		}
		u.User = nil
		text = strings.ReplaceAll(text, u.String(), from.Name)
	}
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return -1
		}
		return r
	}, text)
	return strings.TrimSpace(login().ReplaceAllString(text, "://"))
}
