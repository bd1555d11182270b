package exectools

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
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
	"example.com/toolports.git/tools-exec/internal/place"
)

// A survey is the protected paths at the start of a command.
type survey struct {
	view *mask.View
	// kinds has the view's masks by their paths.
	kinds        map[string]mask.Kind
	repositories []repository
}

// A repository is a .git, which is known by its identity and not by its name: it
// may be moved, and another put in its place.
type repository struct {
	location string
	info     fs.FileInfo
	birth    int64
}

func findRepository(location string) (repository, error) {
	info, err := os.Lstat(location)
	if err == nil {
		os.SameFile(info, info) // Windows reads a file's identity when it is first compared
	}
	return repository{location, info, place.Birth(location)}, err
}

func (s *Sandbox) survey(view *mask.View) *survey {
	v := &survey{view: view, kinds: make(map[string]mask.Kind, len(view.Masks))}
	for _, m := range view.Masks {
		v.kinds[m.Path] = m.Kind
		if !m.IsGit() {
			continue
		}
		if found, err := findRepository(filepath.Join(s.Root(), m.Path)); err == nil {
			v.repositories = append(v.repositories, found)
		}
	}
	return v
}

// knows reports whether a .git was there before, under any name.
func (v *survey) knows(location string) bool {
	now, err := findRepository(location)
	return err == nil && slices.ContainsFunc(v.repositories, func(old repository) bool { return os.SameFile(old.info, now.info) && old.birth == now.birth })
}

func (v *survey) locations() (all []string) {
	for _, r := range v.repositories {
		all = append(all, r.location)
	}
	return all
}

// prevented reports whether a mask on a folder above a path kept commands from creating it.
func (v *survey) prevented(rel string) bool {
	for rel != "." {
		rel = path.Dir(rel)
		if kind, masked := v.kinds[rel]; masked {
			return kind != mask.Open
		}
	}
	return false
}

// sweepOrDefer leaves a sweep that fails to the next command, which would
// otherwise take what this one left for the user's.
func (s *Sandbox) sweepOrDefer(before *survey) []string {
	notes, err := s.sweep(before)
	if err == nil {
		return notes
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unswept = append(s.unswept, before)
	return append(notes, "The workspace could not be checked for a new .git. That is done before the next command.")
}

// repeatFailedSweeps repeats the sweeps that failed. No command starts until they succeed.
func (s *Sandbox) repeatFailedSweeps() (notes []string, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.unswept) > 0 {
		more, err := s.sweep(s.unswept[0])
		notes = append(notes, more...)
		if err != nil {
			return notes, err
		}
		s.unswept = s.unswept[1:]
	}
	return notes, nil
}

// sweep deals with the protected paths that appeared while a command ran, since
// only a path that exists can be covered. The host's git would run the hooks and
// settings of a new .git, so one that has any is renamed. A plain one stays, since
// the user may have made it meanwhile. What the host's own rules forbid is renamed
// too. The names that the default policy denies are only reported: package
// managers and tests make such files all the time.
func (s *Sandbox) sweep(before *survey) (notes []string, err error) {
	if err := s.root.Check(); err != nil {
		return nil, err
	}
	after, err := s.rescan(before)
	if err != nil {
		return nil, err
	}
	var denied []string
	var shortage error
	for _, m := range after.Protected {
		var note string
		switch {
		case m.IsGit():
			note, err = s.sweepGit(before, m.Path)
		case before.view.Had(m.Path), mask.IsAside(m.Path), s.isHostPath(m.Path):
			continue
		case s.jail.Holds().Masks && before.prevented(m.Path): // so someone else made it
			continue
		default:
			note, err = s.sweepForbidden(m.Path)
		}
		if place.IsShortage(err) {
			shortage = core.Errorf(core.ErrUnavailable, "cannot check what a command left in the workspace: %w", errors.Unwrap(err))
		}
		if note != "" {
			notes = append(notes, note)
		} else if m.Kind == mask.Denied {
			denied = append(denied, m.Path)
		}
	}
	const shown = 3
	if len(notes) > shown {
		notes = append(notes[:shown], fmt.Sprintf("%d more such paths were found.", len(notes)-shown))
	}
	if len(denied) > 0 {
		notes = append(notes, "New paths that later calls may not open: "+quoteSome(denied)+".")
	}
	return notes, shortage
}

// quoteSome lists the first few paths, and counts the rest.
func quoteSome(paths []string) string {
	const shown = 3
	var parts []string
	for _, rel := range paths[:min(len(paths), shown)] {
		parts = append(parts, fmt.Sprintf("%q", core.Clip(rel, 100)))
	}
	if len(paths) > shown {
		parts = append(parts, fmt.Sprintf("%d more", len(paths)-shown))
	}
	return strings.Join(parts, ", ")
}

// isHostPath reports whether a path is one of Hide and ReadOnly, or is above or below one.
func (s *Sandbox) isHostPath(rel string) bool {
	location := filepath.Join(s.Root(), rel)
	return slices.ContainsFunc(slices.Concat(s.jail.Hide, s.jail.ReadOnly), func(own string) bool {
		return place.Within(location, own) || place.Within(own, location)
	})
}

// rescan first reopens the folders that were closed meanwhile, since git finds a
// .git in a folder that cannot be listed.
func (s *Sandbox) rescan(before *survey) (*mask.View, error) {
	const maxRounds = 100 // each reaches one closed folder deeper
	place.Reopen(s.Root(), ".", 0o500)
	for range maxRounds {
		view, err := s.scanner.Scan(context.Background())
		if err != nil {
			return nil, err
		}
		again := false
		for _, m := range view.Protected {
			if m.Kind == mask.Denied && !before.view.Closes(m.Path) && place.Reopen(s.Root(), m.Path, 0o500) {
				again = true
			}
		}
		if !again {
			return view, nil
		}
	}
	return nil, core.Errorf(core.ErrUnavailable, "a command keeps closing folders of the workspace")
}

// sweepGit renames a .git that is new and not plain, and returns a note about it.
func (s *Sandbox) sweepGit(before *survey, rel string) (string, error) {
	if before.knows(filepath.Join(s.Root(), rel)) || gitdir.Plain(s.Root(), rel, before.locations()) {
		return "", nil
	}
	aside := rel + ".untrusted-" + strings.ToLower(rand.Text()[:6])
	if err := s.rename(rel, aside); err != nil {
		return fmt.Sprintf("%q appeared and could not be renamed. Do not run git there.", core.Clip(rel, 100)), err
	}
	return fmt.Sprintf("%q appeared and is not a plain repository, so it is now %q.", core.Clip(rel, 100), core.Clip(aside, 120)), nil
}

// sweepForbidden renames a new path that the host's own rules forbid, and returns
// a note about it.
func (s *Sandbox) sweepForbidden(rel string) (string, error) {
	if s.paths.Allows(rel, core.WriteAccess) || !core.DefaultPaths().Allows(rel, core.WriteAccess) {
		return "", nil
	}
	aside := path.Join(path.Dir(rel), mask.AsideName())
	var err error
	switch {
	case !s.paths.Allows(rel, core.ReadAccess) && s.paths.Allows(aside, core.ReadAccess):
		err = errors.New("any other name would let it be read")
	case place.IsBeingWritten(s.Root(), rel):
		err = errors.New("a program is writing it")
	default:
		err = s.rename(rel, aside)
	}
	if err != nil {
		return fmt.Sprintf("%q appeared, which the path policy forbids, and was left: %v.", core.Clip(rel, 100), cmp.Or(errors.Unwrap(err), err)), err
	}
	return fmt.Sprintf("%q appeared, which the path policy forbids, so it is now %q.", core.Clip(rel, 100), core.Clip(aside, 130)), nil
}

func (s *Sandbox) rename(rel, aside string) error {
	place.Reopen(s.Root(), path.Dir(rel), 0o700)
	return place.Rename(s.Root(), rel, path.Base(aside))
}
