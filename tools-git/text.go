package gittools

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/toolports.git/tools-git/internal/stream"
)

// sniffBytes is how far git itself looks for the NUL that marks a binary file.
const sniffBytes = 8000

// decoding returns a writer that passes text on to w without its byte order mark,
// and as UTF-8 if the mark is that of UTF-16.
func decoding(w io.Writer) io.WriteCloser {
	return transform.NewWriter(w, unicode.BOMOverride(transform.Nop))
}

// A textFile is a writer that splits a file into lines. It fails at a binary file,
// so that git stops sending it.
type textFile struct {
	lines   stream.Records
	binary  bool
	sniffed int // bytes, up to sniffBytes
}

func (f *textFile) Write(p []byte) (int, error) {
	start := p[:min(len(p), sniffBytes-f.sniffed)]
	f.sniffed += len(start)
	if bytes.IndexByte(start, 0) >= 0 {
		f.binary = true
		return 0, io.ErrClosedPipe
	}
	return f.lines.Write(p)
}
