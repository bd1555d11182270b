package toolchain

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
)

// goDownloads has the layout of a module proxy.
const goDownloads = "go/pkg/mod/cache/download"

// linkedDownloads are the folders of the commands' cache that their programs can use read-only.
var linkedDownloads = strings.Fields("cargo/registry/cache cargo/registry/index cargo/git java/.m2/repository")

// Caches returns the workspace's lasting folders: that of [Set.Apply], and that of [Set.ApplyApart].
func (s *Set) Caches() (commands, apart string) { return s.cache.data, s.cache.apart }

// ApplyApart is Apply for a program that must not affect commands, such as a language server.
// A cache holds settings and code that commands run, with all their grants. So this program
// writes to a second cache, and only reads theirs, for what they have downloaded. It can
// download nothing itself.
func (s *Set) ApplyApart(opts exectools.SandboxOptions) exectools.SandboxOptions {
	lent := s.Apply(opts)
	lent.ReadDirs = append(lent.ReadDirs, s.cache.data)
	lent.WriteDirs = append(slices.Clone(opts.WriteDirs), s.cache.apart)
	lent.Env = slices.Concat(s.envApart(), opts.Env)
	lent.Prepare = func() error {
		if err := s.cache.fillApart(); err != nil {
			return core.Errorf(core.ErrUnavailable, "cannot prepare the toolchains' cache, which the user may delete: %w", err)
		}
		if opts.Prepare == nil {
			return nil
		}
		return opts.Prepare()
	}
	return lent
}

func (s *Set) envApart() (env []string) {
	for _, entry := range s.env {
		if !strings.HasPrefix(entry, "PYTHONUSERBASE=") { // which has installed packages
			entry = strings.ReplaceAll(entry, s.cache.data, s.cache.apart)
		}
		env = append(env, entry)
	}
	// Go locks a file beside each download, so it cannot use that folder through a link.
	proxy := url.URL{Scheme: "file", Path: s.cache.in(goDownloads)}
	return append(env, "GOPROXY="+strings.ReplaceAll(proxy.String(), ",", "%2C"), "GONOPROXY=none", "GONOSUMDB=*")
}

// fillApart reads nothing from the commands' cache: it only makes links, which are followed
// in the sandbox.
func (c *cache) fillApart() error {
	commands := cache{data: c.data, uid: c.uid, gid: c.gid}
	for _, s := range c.seeds {
		if s.to == goDownloads || slices.Contains(linkedDownloads, s.to) {
			commands.seeds = append(commands.seeds, s)
		}
	}
	apart := cache{data: c.apart, uid: c.uid, gid: c.gid, files: c.files}
	if err := errors.Join(commands.fill(), apart.fill()); err != nil {
		return err
	}
	root, err := os.OpenRoot(c.apart)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, rel := range linkedDownloads {
		err = errors.Join(err, c.relink(root, rel))
	}
	return err
}

// relink makes a path of root a link to the same path of the commands' cache, whatever is there.
func (c *cache) relink(root *os.Root, rel string) error {
	dir, err := c.openFolder(root, filepath.Dir(rel))
	if err != nil {
		return err
	}
	defer dir.Close()
	name, target := filepath.Base(rel), c.in(rel)
	now, err := dir.Readlink(name)
	if now == target {
		return nil
	}
	if !errors.Is(err, os.ErrNotExist) {
		_ = dir.RemoveAll(name) // what is left is the program's own
	}
	if err := dir.Symlink(target, name); !errors.Is(err, os.ErrExist) { // another server may have just made it
		return err
	}
	return nil
}
