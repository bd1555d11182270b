package text

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

// oneByOne is transcode without its shortcuts.
func oneByOne(f Format, raw []byte) (out []byte) {
	for len(raw) > 0 {
		r, size := f.char(raw)
		if f.CR {
			r, size = f.next(raw)
		}
		if f.CR && !f.Wide() && r != '\n' {
			out = append(out, raw[:size]...)
		} else {
			out = utf8.AppendRune(out, r)
		}
		raw = raw[size:]
	}
	return out
}

func TestShortcutsChangeNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 3))
	pieces := []string{"a", "bc", "some plain text", "and some that is rather longer", "\r", "\n", "\r\n", "\x7f", "\u0080", "é", "Ā", "\u0d00", "語", "🙂"}
	for range 3000 {
		f := Format{Encoding: []string{UTF8, UTF16LE, UTF16BE}[random.IntN(3)], CR: random.IntN(2) == 0}
		var raw []byte
		for range random.IntN(30) {
			raw, _ = encode(raw, pieces[random.IntN(len(pieces))], f.Encoding)
			if random.IntN(10) == 0 {
				raw = append(raw, "\x80\xa9\xd8\xdc\xe9"[random.IntN(5):]...)
			}
		}
		want := oneByOne(f, raw)
		whole, _ := f.transcode(nil, raw, true)
		bitByBit, err := io.ReadAll(f.transcoder(iotest.OneByteReader(bytes.NewReader(raw))))
		if err != nil || !bytes.Equal(whole, want) || !bytes.Equal(bitByBit, want) {
			t.Fatalf("%+v of %q: got %q and %q, %v; want %q", f, raw, whole, bitByBit, err, want)
		}
	}
}
