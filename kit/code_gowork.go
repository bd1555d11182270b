package kit

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/mod/modfile"
)

// copyGoWork returns a new temporary folder with a copy of the root's go.work, or "" if it
// needs none. The go command adds to go.work.sum whenever that lacks something, as it does
// wherever git ignores it, and loads nothing if it cannot. Beside the copy, it can.
func (s *site) copyGoWork(ctx context.Context) (dir string, _ error) {
	content := s.goWorkFromAnywhere(ctx)
	if content == nil {
		return "", nil
	}
	dir, err := os.MkdirTemp("", "toolports-gowork-")
	if err != nil {
		return "", err
	}
	sums, _ := s.files.Load(ctx, "go.work.sum") // it is made again
	err = errors.Join(os.WriteFile(filepath.Join(dir, "go.work"), content, 0o644), os.WriteFile(filepath.Join(dir, "go.work.sum"), sums.Content, 0o644))
	if err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	return realPath(dir), nil
}

// goWorkFromAnywhere returns the root's go.work with absolute paths. It returns nil for one
// that the server should meet as it is: a malformed one, or one with a vendor folder beside it.
func (s *site) goWorkFromAnywhere(ctx context.Context) []byte {
	file, _ := s.files.Load(ctx, "go.work") // one that may not be read counts as none
	vendored, _ := s.files.Load(ctx, "vendor/modules.txt")
	work, err := modfile.ParseWork("go.work", file.Content, nil)
	if !file.Exists || vendored.Exists || err != nil {
		return nil
	}
	absolute := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(s.physical, path)
	}
	var uses []*modfile.Use
	for _, use := range work.Use {
		uses = append(uses, &modfile.Use{Path: absolute(use.Path)})
	}
	work.SetUse(uses)
	for _, r := range work.Replace {
		if modfile.IsDirectoryPath(r.New.Path) {
			_ = work.AddReplace(r.Old.Path, r.Old.Version, absolute(r.New.Path), "") // it never fails
		}
	}
	work.Cleanup()
	return modfile.Format(work.Syntax)
}

// giveFolder makes a folder and its files the property of a sandbox's user, if that is not the host.
func giveFolder(dir string, uid, gid int) (err error) {
	if uid < 0 || uid == os.Geteuid() {
		return nil
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		err = errors.Join(err, os.Lchown(filepath.Join(dir, entry.Name()), uid, gid))
	}
	return errors.Join(err, os.Lchown(dir, uid, gid))
}
