package confine

import "time"

// A Version names one state of a file or a folder. No program can choose a change
// time, as it can a modification time. A version is evidence only where
// [Dir.KeepsVersions] holds.
type Version struct {
	Device, file, size, changed int64
}

const (
	// settleTime is well over the tick of the clock from which the kernel takes file times.
	settleTime = 50 * time.Millisecond
	// coarseSettleTime is for a file system that keeps whole seconds.
	coarseSettleTime = 2 * time.Second
)

// Size returns the length of the file.
func (v Version) Size() int64 { return v.size }

// Settled reports whether the version is so old that any change from now on gives another.
func (v Version) Settled() bool {
	changed := time.Unix(0, v.changed)
	if changed.Nanosecond() == 0 {
		return time.Since(changed) > coarseSettleTime
	}
	return time.Since(changed) > settleTime
}
