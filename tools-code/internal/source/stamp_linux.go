package source

import (
	"io/fs"
	"syscall"
)

// changeTime is one that no program can set, so it shows a copy that kept the old times.
func changeTime(info fs.FileInfo) int64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Ctim.Nano()
	}
	return info.ModTime().UnixNano()
}
