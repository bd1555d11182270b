//go:build !unix

package gitdir

import "io/fs"

const noWaitNoLink = 0

// Where nothing confines a command, a second name gains it nothing.
func hasOtherNames(fs.FileInfo) bool { return false }
