package gittools

import (
	"bytes"
	"encoding/binary"
	"io"
	"unicode/utf16"

	"example.com/toolports.git/tools-git/internal/stream"
)

// sniffBytes is how far git itself looks for the NUL that marks a binary file.
const sniffBytes = 8000

// A textFile is a writer that splits a file into lines, and stops at a binary one.
// UTF-16 is recognised by its byte order mark.
type textFile struct {
	lines   stream.Records
	binary  bool
	sniffed bool
	order   binary.ByteOrder // of UTF-16
	held    []byte
}

func (f *textFile) Write(p []byte) (int, error) {
	if f.held = append(f.held, p...); f.sniffed || len(f.held) >= sniffBytes {
		f.pass()
	}
	if f.binary {
		return 0, io.ErrClosedPipe
	}
	return len(p), nil
}

func (f *textFile) Close() {
	f.pass()
	f.lines.Flush()
}

func (f *textFile) sniff() {
	f.sniffed, f.lines.Separator, f.lines.Max = true, '\n', 2*maxLineBytes
	switch string(f.held[:min(2, len(f.held))]) {
	case "\xff\xfe":
		f.order, f.held = binary.LittleEndian, f.held[2:]
	case "\xfe\xff":
		f.order, f.held = binary.BigEndian, f.held[2:]
	default:
		f.binary = bytes.IndexByte(f.held[:min(sniffBytes, len(f.held))], 0) >= 0
	}
}

func (f *textFile) pass() {
	if !f.sniffed {
		f.sniff()
	}
	text, used := f.held, len(f.held)
	if f.order != nil {
		units := make([]uint16, len(f.held)/2)
		for i := range units {
			units[i] = f.order.Uint16(f.held[2*i:])
		}
		if n := len(units); n > 0 && units[n-1]&0xfc00 == 0xd800 { // its other half is yet to come
			units = units[:n-1]
		}
		text, used = []byte(string(utf16.Decode(units))), 2*len(units)
	}
	if !f.binary {
		_, _ = f.lines.Write(text) // it never fails
	}
	f.held = append(f.held[:0], f.held[used:]...)
}
