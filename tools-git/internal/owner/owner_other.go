//go:build !linux

package owner

import (
	"io/fs"

	"example.com/toolports.git/core"
)

// ofFile takes every file for root's, so that [Of] finds no other owner: only Linux
// can start a program as another user through a [core.PlainRunner].
func ofFile(fs.FileInfo) Owner { return Owner{} }

// Runner returns the runner as it is.
func (*Owner) Runner(plain core.PlainRunner) core.Runner { return plain }
