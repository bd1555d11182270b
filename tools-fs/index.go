package fstools

import "example.com/toolports.git/tools-fs/internal/index"

// An Index makes repeated searches faster, and never changes an answer. It remembers, in
// memory, enough of the files that were searched to tell which cannot match, and believes
// that only of a file that is provably unchanged. Any number of [Files] may share one.
//
// It fills itself between searches, on a goroutine that asks the path policy again before it
// reads a file. It works on Linux, on ext4, XFS and Btrfs, for files that the process owns.
// All other files are read in every search.
type Index struct{ shared *index.Index }

// NewIndex returns an empty index that will hold at most this many bytes.
func NewIndex(maxBytes int64) *Index { return &Index{index.New(maxBytes)} }

func (x *Index) inner() *index.Index {
	if x == nil {
		return nil
	}
	return x.shared
}
