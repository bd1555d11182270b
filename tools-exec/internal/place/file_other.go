//go:build !unix

package place

import "io/fs"

const noWait = 0

// IsOurs is true, since each user has a temporary folder of their own.
func IsOurs(fs.FileInfo) bool { return true }

// Reopen does nothing, since a folder has no such permissions.
func Reopen(string, string, fs.FileMode) bool { return false }

// Owner returns -1, since files have no numbered owners.
func Owner(fs.FileInfo) (uid, gid int) { return -1, -1 }
