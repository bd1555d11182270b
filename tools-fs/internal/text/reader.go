package text

import (
	"io"

	"golang.org/x/text/transform"
)

// Reader returns the text of a file whose bytes after the mark come from r. Its
// lines end in "\n" or "\r\n". It may hold 8-bit characters: see [String].
func (f Format) Reader(r io.Reader) io.Reader {
	if f.codec != nil {
		return f.afterCodec().Reader(transform.NewReader(r, f.codec.NewDecoder()))
	}
	if !f.Wide() && !f.CR {
		return r
	}
	return f.transcoder(r)
}

// UTF8Reader returns 8-bit text as valid UTF-8.
func UTF8Reader(r io.Reader) io.Reader { return Format{Encoding: UTF8}.transcoder(r) }

func (f Format) transcoder(r io.Reader) io.Reader {
	const pieceBytes = 16 << 10
	return &transcoder{format: f, from: r, raw: make([]byte, 0, pieceBytes), buf: make([]byte, 0, pieceBytes)}
}

type transcoder struct {
	format          Format
	from            io.Reader
	raw, buf, ready []byte
	err             error
}

func (t *transcoder) Read(p []byte) (int, error) {
	for len(t.ready) == 0 {
		if t.err != nil {
			return 0, t.err
		}
		var n, used int
		n, t.err = t.from.Read(t.raw[len(t.raw):cap(t.raw)])
		t.raw = t.raw[:len(t.raw)+n]
		t.buf, used = t.format.transcode(t.buf[:0], t.raw, t.err != nil)
		t.ready, t.raw = t.buf, append(t.raw[:0], t.raw[used:]...)
	}
	n := copy(p, t.ready)
	t.ready = t.ready[n:]
	return n, nil
}
