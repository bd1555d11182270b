//go:build !linux || toolports_portable

package confine

import "errors"

// Version returns the zero value, since only Linux's versions are trusted.
func (Info) Version() Version { return Version{} }

// Version fails on this system.
func (*Dir) Version() (Version, error) { return Version{}, errors.ErrUnsupported }

// Has is never certain on this system.
func (*Dir) Has(string, Version) bool { return false }

// KeepsVersions is never certain on this system.
func (*Dir) KeepsVersions() bool { return false }

// KeepsNames is never certain on this system.
func (*Dir) KeepsNames() bool { return false }

// HasNoWriter is never certain on this system.
func (*File) HasNoWriter() bool { return false }
