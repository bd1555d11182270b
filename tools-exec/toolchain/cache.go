package toolchain

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/place"
)

// A cache is one workspace's lasting folder.
type cache struct {
	// data is the commands' to change, so the host works in it only through an [os.Root].
	data string
	// apart is as untrusted, and belongs to the programs of [Set.ApplyApart].
	apart string
	// settings is the host's, and commands read it.
	settings string
	// uid and gid own the workspace, if the host is root and they are not. Commands then run as them.
	uid, gid int

	seeds []seed
	// files are the settings that a program wants in a folder that it also writes.
	files map[string][]byte
}

// A seed makes the user's downloads appear in the cache.
type seed struct {
	// from is the user's folder, and to a path in the cache's data.
	from, to string
	// pick says what to do with an entry, by its path from there.
	pick func(rel string, isDir bool) action
}

type action int

const (
	skip  action = iota
	enter        // a folder
	link         // what a program never changes
	clone        // what it writes again in place
)

func openCache(root, parent string, trusts func(string) bool) (cache, error) {
	if parent == "" {
		userCache, err := os.UserCacheDir()
		if err != nil {
			return cache{}, core.Errorf(core.ErrUnavailable, "toolchains need a cache folder: %w", err)
		}
		parent = filepath.Join(userCache, "toolports")
	}
	if !trusts(parent) {
		return cache{}, core.Errorf(core.ErrInvalidInput, "the cache folder %s must be an absolute path, outside the folders that commands can change", parent)
	}
	sum := sha256.Sum256([]byte(root))
	dir := filepath.Join(place.Real(parent), fmt.Sprintf("%x", sum[:8]))
	c := cache{data: filepath.Join(dir, "data"), apart: filepath.Join(dir, "apart"), settings: filepath.Join(dir, "settings"), uid: -1, gid: -1, files: map[string][]byte{}}
	if info, err := os.Stat(root); err == nil && os.Geteuid() == 0 {
		c.uid, c.gid = place.Owner(info)
	}
	err := errors.Join(
		os.MkdirAll(c.data, 0o700), os.MkdirAll(c.apart, 0o700), os.MkdirAll(c.links(), 0o755), os.Chmod(c.settings, 0o755), os.Chmod(c.links(), 0o755),
		os.WriteFile(filepath.Join(dir, "workspace"), []byte(root+"\n"), 0o600), // for whoever clears out old caches
	)
	if err == nil && c.uid > 0 {
		err = errors.Join(os.Lchown(c.data, c.uid, c.gid), os.Lchown(c.apart, c.uid, c.gid))
	}
	if err != nil {
		return cache{}, core.Errorf(core.ErrUnavailable, "cannot make the toolchains' cache: %w", err)
	}
	return c, nil
}

func (c *cache) in(rel string) string { return filepath.Join(c.data, rel) }

func (c *cache) links() string { return filepath.Join(c.settings, "bin") }

// replace makes a file of the settings in one step, since another server may be using it.
func (c *cache) replace(rel string, create func(path string) error) (string, error) {
	path := filepath.Join(c.settings, rel)
	temp := path + "." + rand.Text()
	err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.Chmod(filepath.Dir(path), 0o755), create(temp))
	if err != nil {
		return "", err
	}
	return path, os.Rename(temp, path)
}

func (c *cache) link(name, target string) error {
	_, err := c.replace(filepath.Join("bin", name), func(path string) error { return os.Symlink(target, path) })
	return err
}

// unlink removes the link from a time when the program was elsewhere.
func (c *cache) unlink(name string) { _ = os.Remove(filepath.Join(c.links(), name)) }

// write returns the new file's path. Commands may run as another user than the host.
func (c *cache) write(rel string, text []byte) (string, error) {
	return c.replace(rel, func(path string) error { return errors.Join(os.WriteFile(path, text, 0o644), os.Chmod(path, 0o644)) })
}

// reuse lends a folder of the user's downloads, and has them appear at a path of the cache.
func (f *finder) reuse(from, to string, pick func(rel string, isDir bool) action) {
	if f.lend(from) {
		f.cache.seeds = append(f.cache.seeds, seed{from, to, pick})
	}
}

// files returns a pick that enters every folder, and does one thing with the files that
// have one of the endings, or with all if there are none.
func files(do action, endings ...string) func(string, bool) action {
	return func(rel string, isDir bool) action {
		switch {
		case isDir:
			return enter
		case len(endings) == 0 || slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(rel, ending) }):
			return do
		}
		return skip
	}
}

// fill writes the settings, which must work, and the seeds, which only save downloads.
func (c *cache) fill() error {
	data, err := os.OpenRoot(c.data)
	if err != nil {
		return err
	}
	defer data.Close()
	for rel, text := range c.files {
		if err := c.put(data, rel, text); err != nil {
			return fmt.Errorf("%s: %w", c.data, err)
		}
	}
	for _, s := range c.seeds {
		if dir, err := c.openFolder(data, s.to); err == nil {
			c.sow(s, ".", dir)
		}
	}
	return nil
}

func (c *cache) put(data *os.Root, rel string, text []byte) error {
	dir, err := c.openFolder(data, filepath.Dir(rel))
	if err != nil {
		return err
	}
	defer dir.Close()
	return c.create(dir, filepath.Base(rel), strings.NewReader(string(text)))
}

// create opens no file that is there already, which could be a pipe or a second name.
func (c *cache) create(dir *os.Root, name string, content io.Reader) error {
	temp := "." + rand.Text()
	file, err := dir.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err == nil && c.uid > 0 {
		err = file.Chown(c.uid, c.gid)
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, dir.Remove(temp))
	}
	return dir.Rename(temp, name)
}

// openFolder makes the folders that are missing.
func (c *cache) openFolder(from *os.Root, rel string) (*os.Root, error) {
	path := "."
	for name := range strings.SplitSeq(rel, string(filepath.Separator)) {
		path = filepath.Join(path, name)
		err := from.Mkdir(path, 0o755)
		if err == nil && c.uid > 0 {
			_ = from.Lchown(path, c.uid, c.gid) // a command then fails to write there, and says so
		}
	}
	return from.OpenRoot(path + "/.") // with the dot, a pipe is refused and not waited for
}

// sow brings one folder of the cache up to date with the user's, and closes it. What
// fails is left out, and is downloaded again.
func (c *cache) sow(s seed, rel string, dir *os.Root) {
	defer dir.Close()
	source := filepath.Join(s.from, rel)
	theirs, _ := os.ReadDir(source)
	ours, _ := fs.ReadDir(dir.FS(), ".")
	byName := func(entry fs.DirEntry, name string) int { return strings.Compare(entry.Name(), name) }
	for _, entry := range ours {
		if _, kept := slices.BinarySearchFunc(theirs, entry.Name(), byName); !kept {
			prune(dir, entry, s.from)
		}
	}
	for _, entry := range theirs {
		name := entry.Name()
		_, have := slices.BinarySearchFunc(ours, name, byName)
		do := s.pick(filepath.Join(rel, name), entry.IsDir())
		switch {
		case do == enter:
			if inner, err := c.openFolder(dir, name); err == nil {
				c.sow(s, filepath.Join(rel, name), inner)
			}
		case have || do == skip || !isReadable(entry):
		case do == link:
			_ = dir.Symlink(filepath.Join(source, name), name)
		case entry.Type().IsRegular():
			c.copy(filepath.Join(source, name), dir)
		}
	}
}

func (c *cache) copy(path string, dir *os.Root) {
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		_ = c.create(dir, filepath.Base(path), file)
	}
}

// prune removes the links to downloads that the user no longer has. Some programs would
// try to write through them.
func prune(dir *os.Root, entry fs.DirEntry, from string) {
	if entry.Type() == fs.ModeSymlink {
		if target, err := dir.Readlink(entry.Name()); err == nil && place.Within(target, from) {
			_ = dir.Remove(entry.Name())
		}
	}
	if !entry.IsDir() {
		return
	}
	inner, err := dir.OpenRoot(entry.Name() + "/.")
	if err != nil {
		return
	}
	defer inner.Close()
	entries, _ := fs.ReadDir(inner.FS(), ".")
	for _, entry := range entries {
		prune(inner, entry, from)
	}
}

// isReadable reports whether commands can follow a link to a download. Those of a root
// host cannot read what only root can.
func isReadable(entry fs.DirEntry) bool {
	if os.Geteuid() != 0 {
		return true
	}
	info, err := entry.Info()
	return err == nil && info.Mode()&0o004 != 0
}
