//go:build unix

package sqlite

import "syscall"

// Flags for opening a name that someone may have swapped for a pipe or a link.
const noWait, noLink = syscall.O_NONBLOCK, syscall.O_NOFOLLOW
