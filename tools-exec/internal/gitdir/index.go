package gitdir

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // it is how git names a file's content
	"crypto/sha256"
	"fmt"
	"io"

	"example.com/toolports.git/tools-exec/internal/place"
)

// Stores reports whether the repository in top has a file with exactly this
// content in its index, so that whoever can read .git has it already.
func Stores(top, content string) bool {
	object := fmt.Appendf(nil, "blob %d\x00%s", len(content), content)
	short, long := sha1.Sum(object), sha256.Sum256(object) //nolint:gosec // as above
	found := searchIndex(top, [][]byte{short[:], long[:]})
	return found[0] || found[1]
}

// Tracked returns those of the files that the repository in top tracks. It is a
// guess, for a note: it misses names that the index has compressed.
func Tracked(top string, files []string) (tracked []string) {
	names := make([][]byte, len(files))
	for i, file := range files {
		// In the index a name comes after its length.
		names[i] = append([]byte{byte(len(file) >> 8), byte(len(file))}, file+"\x00"...)
	}
	for i, found := range searchIndex(top, names) {
		if found {
			tracked = append(tracked, files[i])
		}
	}
	return tracked
}

// searchIndex reports for each of the strings whether git's index holds it.
func searchIndex(top string, wanted [][]byte) []bool {
	const maxBytes, blockBytes, overlap = 256 << 20, 256 << 10, 4 << 10
	found := make([]bool, len(wanted))
	index, _, err := place.OpenFile(top, ".git/index")
	if err != nil {
		return found
	}
	defer index.Close()
	block := make([]byte, blockBytes+overlap)
	for offset := int64(0); offset < maxBytes; offset += blockBytes {
		n, err := io.ReadFull(io.NewSectionReader(index, offset, int64(len(block))), block)
		for i, text := range wanted {
			found[i] = found[i] || bytes.Contains(block[:n], text)
		}
		if err != nil {
			break
		}
	}
	return found
}
