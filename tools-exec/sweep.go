package exectools

import (
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/gitdir"
	"example.com/toolports.git/tools-exec/internal/mask"
)

// A survey is the protected paths at the start of a command.
type survey struct {
	paths map[string]bool
	// repositories lets a .git be recognised after its folder has been moved.
	repositories []fs.FileInfo
	// locations are their absolute paths.
	locations []string
}

func (s *Sandbox) survey(masks []mask.Mask) *survey {
	v := &survey{paths: make(map[string]bool, len(masks))}
	for _, m := range masks {
		if v.paths[m.Path] = true; !m.IsGit() {
			continue
		}
		location := filepath.Join(s.Root(), m.Path)
		if info, err := os.Lstat(location); err == nil {
			v.repositories, v.locations = append(v.repositories, info), append(v.locations, location)
		}
	}
	return v
}

func (v *survey) moved(path string) bool {
	now, err := os.Lstat(path)
	return err == nil && slices.ContainsFunc(v.repositories, func(old fs.FileInfo) bool { return os.SameFile(old, now) })
}

// sweep deals with the protected paths that appeared while a command ran, since
// only a path that exists can be covered. The host's git would run the hooks and
// settings of a new .git, so one that has any is renamed. A plain one stays, since
// the user may have made it meanwhile. The other paths are only reported: package
// managers and tests make such files all the time.
func (s *Sandbox) sweep(before *survey) (notes []string) {
	after, err := s.rescan(before)
	if err != nil {
		return []string{"The workspace could not be checked for a new .git."}
	}
	var denied []string
	for _, m := range after {
		switch {
		case before.paths[m.Path], m.IsGit() && before.moved(filepath.Join(s.Root(), m.Path)):
		case m.IsGit() && gitdir.Plain(s.Root(), m.Path, before.locations):
		case m.IsGit():
			notes = append(notes, s.setAside(m.Path))
		case !m.Readable:
			denied = append(denied, fmt.Sprintf("%q", core.Clip(m.Path, 100)))
		}
	}
	const shown = 3
	if len(notes) > shown {
		notes = append(notes[:shown], fmt.Sprintf("%d more .git were found.", len(notes)-shown))
	}
	if len(denied) > shown {
		denied = append(denied[:shown], fmt.Sprintf("%d more", len(denied)-shown))
	}
	if len(denied) > 0 {
		notes = append(notes, "New paths that later calls may not open: "+strings.Join(denied, ", ")+".")
	}
	return notes
}

// rescan first reopens the folders that were closed meanwhile, since git finds a
// .git in a folder that cannot be listed.
func (s *Sandbox) rescan(before *survey) ([]mask.Mask, error) {
	const maxRounds = 100 // each reaches one closed folder deeper
	s.reopen(".", 0o500)
	for round := 1; ; round++ {
		masks, err := s.scanner.Scan(context.Background())
		again := false
		for _, m := range masks {
			if !m.Readable && !before.paths[m.Path] && s.reopen(m.Path, 0o500) {
				again = true
			}
		}
		if !again {
			return masks, err
		}
		if round == maxRounds {
			return nil, fs.ErrPermission
		}
	}
}

// reopen gives a folder's owner these permissions, and reports whether that was a change.
func (s *Sandbox) reopen(rel string, bits fs.FileMode) bool {
	info, err := os.Lstat(filepath.Join(s.Root(), rel))
	if err != nil || !info.IsDir() || info.Mode()&bits == bits {
		return false
	}
	if rel == "." {
		return os.Chmod(s.Root(), info.Mode()|bits) == nil
	}
	root, err := os.OpenRoot(s.Root())
	if err != nil {
		return false
	}
	defer root.Close()
	return root.Chmod(rel, info.Mode()&^fs.ModeType|bits) == nil
}

func (s *Sandbox) setAside(rel string) string {
	aside := rel + ".untrusted-" + strings.ToLower(rand.Text()[:6])
	root, err := os.OpenRoot(s.Root())
	if err == nil {
		defer root.Close()
		s.reopen(path.Dir(rel), 0o700)
		err = root.Rename(rel, aside)
	}
	if err != nil {
		return fmt.Sprintf("%q appeared and could not be renamed. Do not run git there.", core.Clip(rel, 100))
	}
	return fmt.Sprintf("%q appeared and is not a plain repository, so it is now %q.", core.Clip(rel, 100), core.Clip(aside, 120))
}
