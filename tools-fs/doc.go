// Package fstools gives an agent one folder tree to read, search and edit.
//
//	files, err := fstools.New(dir, fstools.Options{Write: true})
//	defer files.Close()
//	set, err := core.NewToolset(core.Options{}, files.Tools())
//
// Each tool is a thin layer over a method of [Files], which takes the tool's
// arguments and returns a typed result whose String is what the model reads.
// Pages are sized to [core.OutputLimit].
//
// # Confinement
//
// Every step of a path is opened relative to the folder before it, so nothing
// leads outside the root, even while another process swaps folders for links.
// Links that stay inside are followed, and the path policy judges both the name
// and the target. FIFOs and devices are refused. A denied file is absent from
// listings and searches, and pins the folders above it in place.
//
// A path cannot show where a hard link's other names are. Such a file can be
// read unless [Options.Strict] is set, and a write leaves its other names with
// the old content.
//
// # Ignore files
//
// Searches follow each .gitignore of up to 1 MiB, until those on the way to a
// folder add up to 100,000 lines, an outer one counting again for each inner
// one. A file past these limits hides nothing.
//
// # Index
//
// With [Options.Index], repeated searches read only the files that can match, and
// give the same answers.
//
// # Text
//
// A byte order mark settles a file's encoding, and otherwise the call may name one.
// With neither, text is read as UTF-8 or Latin UTF-16, and each byte that is not as
// Windows-1252. That is reported as a guess, and an edit that rests on it is refused
// unless the text reads as Western. Lines may end in LF, CRLF or CR. The model sees
// UTF-8 and LF, and an edit is written back in the file's own form without touching
// any byte that it does not name.
//
// An edit takes a file of up to 32 MiB and 2 million lines, and changes up to
// 250,000 matches or 2,000 anchored places.
//
// # Versions and anchors
//
// A read gives the file's version, a hash of its bytes, and an anchor for each
// line. A [Patch] names lines of one version. If the file has changed since, a
// line that only moved is followed, and any doubt is a conflict. That needs the
// old text, of which the latest 64 MiB is kept in memory.
//
// # Writes
//
// New content is synced under a temporary name and then renamed, under a lock
// on the folder that other toolports processes respect. The permissions, owner
// and extended attributes are kept; set-user-id and set-group-id are dropped.
//
// [Files] is also a [core.Workspace], through which other families change several
// files at once under the same guard.
package fstools
