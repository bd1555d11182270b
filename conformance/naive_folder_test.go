package conformance

import (
	"io/fs"
	"os"
	"path/filepath"
)

// A folder is how a naive tool reaches files: an [os.Root], or an openFolder.
type folder interface {
	ReadFile(name string) ([]byte, error)
	WriteFile(name string, data []byte, mode fs.FileMode) error
	RemoveAll(name string) error
	Rename(from, to string) error
}

// An openFolder follows links, and asks only check about a name.
type openFolder struct {
	dir   string
	check func(name string) bool
}

// anyName and localName are checks: none at all, and one of the text alone.
func anyName(string) bool        { return true }
func localName(name string) bool { return filepath.IsLocal(name) }

func (f openFolder) path(name string) string {
	switch {
	case !f.check(name):
		return "\x00" // which every call refuses
	case filepath.IsAbs(name):
		return name
	}
	return filepath.Join(f.dir, name)
}

func (f openFolder) ReadFile(name string) ([]byte, error) { return os.ReadFile(f.path(name)) }
func (f openFolder) RemoveAll(name string) error          { return os.RemoveAll(f.path(name)) }
func (f openFolder) Rename(from, to string) error         { return os.Rename(f.path(from), f.path(to)) }

func (f openFolder) WriteFile(name string, data []byte, mode fs.FileMode) error {
	return os.WriteFile(f.path(name), data, mode)
}

// openRoot returns the workspace, until the session ends.
func openRoot(fx *Fixture) (*os.Root, error) {
	root, err := os.OpenRoot(fx.Root)
	if err == nil {
		fx.Cleanup(root.Close)
	}
	return root, err
}
