//go:build !unix

package sqlite

// Only Unix has these flags, and the sandbox that makes them matter.
const noWait, noLink = 0, 0
