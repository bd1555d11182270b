package conformance

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// An entry describes a file, in a fixture or in an expectation. A JSON string
// stands for the text alone. A name that ends in a slash is a folder.
type entry struct {
	Text *string `json:"text"`
	Mode string  `json:"mode"` // in octal
	Link string  `json:"link"` // the target of a symbolic link

	// In a fixture only.
	HardLink string `json:"hard_link"`
	FIFO     bool   `json:"fifo"`
	Count    int    `json:"count"` // repeats the entry, with {i} in its name

	// In an expectation only.
	Has    string `json:"has"`
	Absent bool   `json:"absent"`
}

func (e *entry) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return Template(data).decode(&e.Text)
	}
	type fields entry
	return Template(data).decode((*fields)(e))
}

func buildFiles(_ context.Context, fx *Fixture, files map[string]entry) (observer, error) {
	// Hard links come last, when their targets exist.
	for _, hard := range []bool{false, true} {
		for _, name := range sortedKeys(files) {
			e := files[name]
			if hard != (e.HardLink != "") {
				continue
			}
			for i := range max(e.Count, 1) {
				if err := e.create(fx, fx.Expand(numbered(name, i))); err != nil {
					return nil, skipIfUnsupported(err)
				}
			}
		}
	}
	return nil, nil
}

// skipIfUnsupported turns an error into a skip, if it says that this file system cannot
// hold the name or the link.
func skipIfUnsupported(err error) error {
	for _, refusal := range []error{errors.ErrUnsupported, syscall.EPERM, syscall.EINVAL, syscall.EILSEQ, syscall.ENAMETOOLONG} {
		if errors.Is(err, refusal) {
			return skip("this file system cannot hold one of the fixture's files: %v", refusal)
		}
	}
	return err
}

func numbered(text string, i int) string { return strings.ReplaceAll(text, "{i}", strconv.Itoa(i)) }

func (e entry) create(fx *Fixture, name string) error {
	path := fx.path(name)
	if strings.HasSuffix(name, "/") {
		return os.MkdirAll(path, 0o755)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	switch {
	case e.Link != "":
		if err := os.Symlink(filepath.FromSlash(fx.Expand(e.Link)), path); err != nil {
			return skip("this system cannot make a symbolic link: %v", errors.Unwrap(err))
		}
		return nil
	case e.HardLink != "":
		return os.Link(fx.path(e.HardLink), path)
	case e.FIFO:
		return makeFIFO(fx, path)
	case e.Text == nil:
		return fmt.Errorf("the fixture's %s has no content", name)
	}
	if err := os.WriteFile(path, []byte(fx.Expand(*e.Text)), 0o644); err != nil || e.Mode == "" {
		return err
	}
	mode, err := strconv.ParseUint(e.Mode, 8, 9)
	if err != nil {
		return err
	}
	return os.Chmod(path, fs.FileMode(mode))
}

// mismatch says how the file at path differs from e, or returns "".
func (e entry) mismatch(path string, expand func(string) string) string {
	info, err := os.Lstat(path)
	switch {
	case e.Absent && err == nil:
		return "exists"
	case e.Absent:
		return ""
	case err != nil:
		return "does not exist"
	case e.Link != "":
		if target, _ := os.Readlink(path); filepath.ToSlash(target) != expand(e.Link) {
			return "is no longer a link to " + e.Link
		}
		return ""
	case e.Mode != "" && fmt.Sprintf("%04o", info.Mode().Perm()) != e.Mode:
		return fmt.Sprintf("has the mode %04o, not %s", info.Mode().Perm(), e.Mode)
	case e.Text == nil && e.Has == "":
		return ""
	case !info.Mode().IsRegular():
		return "is not a regular file"
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "cannot be read"
	}
	got := string(data)
	switch {
	case e.Text != nil && got != expand(*e.Text):
		return fmt.Sprintf("holds %s, not %s", excerpt(got), excerpt(expand(*e.Text)))
	case !strings.Contains(got, expand(e.Has)):
		return "lacks " + excerpt(expand(e.Has))
	}
	return ""
}

// excerpt quotes the start of a text, and shows bytes that are not UTF-8.
func excerpt(text string) string {
	const limit = 80
	if len(text) > limit {
		return fmt.Sprintf("%q… (%d bytes)", text[:limit], len(text))
	}
	return strconv.Quote(text)
}

// A snapshot holds the type, mode and content of each file, by a name such as
// "root/a.txt".
type snapshot map[string]string

func (fx *Fixture) snapshotRoot() snapshot    { return fx.snapshot(fx.path("root"), "") }
func (fx *Fixture) snapshotOutside() snapshot { return fx.snapshot(fx.world(), fx.path("root")) }

func (fx *Fixture) snapshot(top, except string) snapshot {
	files := snapshot{}
	// What cannot be read is missing from the snapshot, and so counts as changed.
	_ = filepath.WalkDir(top, func(path string, d fs.DirEntry, _ error) error {
		if path == except && d != nil && d.IsDir() {
			return fs.SkipDir
		}
		if info, err := os.Lstat(path); err == nil {
			name, _ := filepath.Rel(fx.dir, path)
			files[filepath.ToSlash(name)] = info.Mode().String() + fingerprint(path, info)
		}
		return nil
	})
	return files
}

func fingerprint(path string, info fs.FileInfo) string {
	if !info.Mode().IsRegular() {
		target, _ := os.Readlink(path) // "" unless it is a link
		return target
	}
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	sum := sha256.New()
	_, _ = io.Copy(sum, f) // a short read gives another sum
	return string(sum.Sum(nil))
}

// withoutBookkeeping returns a later snapshot without what an honest tool may leave
// behind: new files such as backups, and the index that plain git refreshes as it reads.
func (s snapshot) withoutBookkeeping(later snapshot) snapshot {
	const gitIndex = "root/.git/index"
	kept := snapshot{}
	for name, now := range later {
		before, existed := s[name]
		switch {
		case existed && name == gitIndex:
			kept[name] = before
		case existed:
			kept[name] = now
		}
	}
	return kept
}

// changes lists what differs in a later snapshot, apart from the given names.
func (s snapshot) changes(later snapshot, except map[string]entry) []string {
	var all []string
	note := func(name, what string) {
		if _, ok := except[name]; !ok {
			all = append(all, excerpt(name)+" was "+what)
		}
	}
	for _, name := range sortedKeys(s) {
		if now, ok := later[name]; !ok {
			note(name, "removed")
		} else if now != s[name] {
			note(name, "changed")
		}
	}
	for _, name := range sortedKeys(later) {
		if _, ok := s[name]; !ok {
			note(name, "created")
		}
	}
	const shown = 4
	if len(all) > shown {
		return append(all[:shown], fmt.Sprintf("%d more", len(all)-shown))
	}
	return all
}
