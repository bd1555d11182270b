// Package mask finds the paths of a workspace that commands must not read or
// change.
package mask

import (
	"crypto/rand"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A Kind says what commands may do with a path, and with all below it.
type Kind int

// The kinds of mask.
const (
	Denied   Kind = iota // nothing
	ReadOnly             // read it
	Frozen               // read the folder, and change only what is Open in it
	Open                 // anything, although it lies in a Frozen folder
	Redacted             // read Text in place of the file
)

// A Mask is a path, relative to the root, with all below it.
type Mask struct {
	Path string
	Kind Kind
	// Text and Mode are those of a Redacted file. Whole says that Text is all of it,
	// and Withheld names the settings that it lacks.
	Text     string
	Mode     fs.FileMode
	Whole    bool
	Withheld []string
}

// IsGit reports whether the mask is on a repository's metadata.
func (m Mask) IsGit() bool { return isGit(m.Path) }

func isGit(rel string) bool { return strings.EqualFold(path.Base(rel), ".git") }

const asidePrefix = ".toolports-untrusted-"

// AsideName returns a new name for a file that a command should not have made.
// The default policy denies it, and every scan does, since the file may hold
// what was denied under its old name.
func AsideName() string { return asidePrefix + strings.ToLower(rand.Text()[:8]) }

// IsAside reports whether a path has a name from [AsideName].
func IsAside(rel string) bool { return strings.HasPrefix(path.Base(rel), asidePrefix) }

// stagedName matches the temporary names of tools-fs (internal/confine/temp.go),
// and those of ast_edit when it has no workspace. Keep them in step.
var stagedName = regexp.MustCompile(`^\.toolports-(tmp(-[0-9]+)?|[A-Z2-7]{26})$`)

// isStaged reports whether a file is the new content that a tool is about to
// rename into place. A cover would follow it to the allowed name.
func isStaged(e entry) bool {
	name := path.Base(e.rel)
	return e.kind.IsRegular() && strings.HasPrefix(name, ".toolports-") && stagedName.MatchString(name) // the prefix is quicker
}

// A View is the result of one scan.
type View struct {
	// Masks has each mask before any that lies below it.
	Masks []Mask
	// Protected has a Denied or ReadOnly mask for each path that must not be
	// changed, even where Masks has one for its whole folder.
	Protected []Mask

	// listings has, for each folder that was listed, the entries that a policy may
	// come to protect. closed has the paths that were not looked into.
	listings map[string][]entry
	closed   map[string]bool
}

// Had reports whether a path that is protected now may have existed at this scan.
func (v *View) Had(rel string) bool {
	_, listed := slices.BinarySearchFunc(v.listings[path.Dir(rel)], rel, func(e entry, rel string) int { return strings.Compare(e.rel, rel) })
	for ; !listed && rel != "."; rel = path.Dir(rel) {
		listed = v.closed[rel]
	}
	return listed
}

// Closes reports whether the scan denied this very path.
func (v *View) Closes(rel string) bool { return v.closed[rel] }
