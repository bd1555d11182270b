//go:build !linux

package place

// Birth is zero, since these systems do not reuse a file's number soon.
func Birth(string) int64 { return 0 }

// IsBeingWritten is false, since only Linux can tell.
func IsBeingWritten(string, string) bool { return false }
