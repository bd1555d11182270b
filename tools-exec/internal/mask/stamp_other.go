//go:build !linux

package mask

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Without stamps, every scan lists every folder.
type (
	stamp   struct{}
	stamper struct{ root string }
)

func newStamper(root string) (*stamper, error) { return &stamper{root}, nil }
func (*stamper) close()                        {}
func (*stamper) of(string) stamp               { return stamp{} }

func (s *stamper) list(rel string) ([]fs.DirEntry, stamp, error) {
	entries, err := os.ReadDir(filepath.Join(s.root, rel))
	return entries, stamp{}, err
}
