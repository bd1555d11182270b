package grants

import (
	"runtime"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
	fstools "example.com/toolports.git/tools-fs"
)

// indexShare is the part of --max-memory that the search index may fill: one in this many.
const indexShare = 4

type indexFlags struct {
	NoIndex bool `help:"Have serve read every file in every search, and keep no index. It may fill a quarter of --max-memory, and never changes an answer."`
}

// AddIndex gives a server its search index, out of the memory for calls. A program
// that makes one call has no use for it.
func (f *Flags) AddIndex(config *kit.Config) {
	if f.Index.NoIndex || runtime.GOOS != "linux" { // elsewhere it would stay empty
		return
	}
	indexBytes := f.MaxMemoryBytes() / indexShare
	config.Index = fstools.NewIndex(indexBytes)
	config.Budget = core.NewBudget(f.MaxMemoryBytes() - indexBytes)
}
