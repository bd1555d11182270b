package text

import (
	"bytes"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file guards the files whose encoding nobody has stated. It never chooses an
// encoding: it only decides whether an edit may rest on the guess of Windows-1252.

// ErrGuess refuses a change that would damage a file if the guess were wrong.
var ErrGuess = errors.New("it is not UTF-8, and this change could damage it unless its encoding is known. " +
	"Pass encoding, such as shift_jis, gbk or windows-1252, to read_file until the text reads right, and then to edit_file or write_file")

// States reports whether the file's mark or the caller has settled the encoding.
func (f Format) States() bool { return f.BOM > 0 || f.Encoding != UTF8 || f.codec != nil }

// Stray reports whether a piece of a file, which may end in mid-character, has
// bytes that are not UTF-8.
func Stray(piece []byte) bool {
	for back := 1; back < utf8.UTFMax && back <= len(piece); back++ {
		if end := piece[len(piece)-back:]; utf8.RuneStart(end[0]) && !utf8.FullRune(end) {
			return !utf8.Valid(piece[:len(piece)-back])
		}
	}
	return !utf8.Valid(piece)
}

// Shifts reports whether raw has the escape with which ISO-2022-JP turns ASCII bytes
// into halves of characters.
func Shifts(raw []byte) bool {
	return bytes.IndexByte(raw, '\x1b') >= 0 && (bytes.Contains(raw, []byte("\x1b$B")) || bytes.Contains(raw, []byte("\x1b$@")))
}

// Guessed reports whether the text may be wrong, since the file is not UTF-8 and
// nothing says what it is.
func (d *Document) Guessed() bool {
	return !d.Format.States() && (!utf8.Valid(d.Raw) || Shifts(d.Raw))
}

// Garbled reports whether the text is a guess that does not even look right.
func (d *Document) Garbled() bool { return d.Guessed() && !ReadsAsWestern(d.Raw) }

// ReadsAsWestern reports whether most bytes beyond ASCII are UTF-8, or stand as accents
// and punctuation do in Western text: one or two at a time, among plain letters. Other
// scripts fill whole words with them.
func ReadsAsWestern(raw []byte) bool {
	votes := 0
	for start := 0; start < len(raw); start++ {
		start += asciiBytes(raw[start:])
		end := start
		for end < len(raw) && raw[end] >= utf8.RuneSelf {
			end++
		}
		switch {
		case end == start+1 && raw[start] >= firstAccented && isASCIILetter(byteAt(raw, end)): // most runs of Western text
			votes++
		case end > start:
			votes += voteOfRun(byteAt(raw, start-1), raw[start:end], byteAt(raw, end))
		}
		start = end
	}
	return votes >= 0 && !Shifts(raw)
}

// voteOfRun weighs a run of bytes beyond ASCII, between two that are ASCII.
func voteOfRun(before byte, run []byte, after byte) (votes int) {
	if len(run) > 1 && utf8.Valid(run) || isWesternRun(before, run, after) {
		return 1
	}
	for len(run) > 0 {
		_, size := utf8.DecodeRune(run)
		if size > 2 { // other encodings seldom make so long a sequence by chance
			votes++
		} else {
			votes -= size
		}
		run = run[size:]
	}
	return votes
}

func isWesternRun(before byte, run []byte, after byte) bool {
	const (
		longest      = 3 // as in "é »", with a no-break space
		noBreakSpace = 0xa0
		punctuation  = "‘’“”„–—…•«»¿¡°µ´·©®™€£§\u00a0"
	)
	nextToLetter := isASCIILetter(before) || isASCIILetter(after)
	switch {
	case len(run) == 1 && after < firstTrailByte && !unicode.IsDigit(rune(after)):
		return true
	case bytes.Count(run, []byte{noBreakSpace}) == len(run):
		return true
	case len(run) > longest || len(run) > 1 && !nextToLetter && bytes.IndexByte(run, noBreakSpace) < 0:
		return false
	}
	isLetter := false
	for _, b := range run {
		r := LegacyRune(b)
		isLetter = b >= firstAccented || strings.ContainsRune("ŒœŠšŽž", r)
		if !isLetter && !strings.ContainsRune(punctuation, r) {
			return false
		}
	}
	// A sign before one of @[\]^_`{|}~ is more likely the first half of a character.
	return isLetter || after < firstTrailByte || isASCIILetter(after)
}

// firstAccented is where the accented letters of Windows-1252 begin.
const firstAccented = 0xc0

func isASCIILetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }

// firstTrailByte is the lowest second byte of a character in Shift-JIS, GBK and Big5.
const firstTrailByte = 0x40

// byteAt gives a line ending for what lies outside raw.
func byteAt(raw []byte, i int) byte {
	if i < 0 || i >= len(raw) {
		return '\n'
	}
	return raw[i]
}

// maySplit reports whether an offset lies inside a character in some encoding.
func maySplit(raw []byte, at int) bool {
	high := func(i int) bool { return byteAt(raw, i) >= utf8.RuneSelf }
	digit := func(i int) bool { return '0' <= byteAt(raw, i) && byteAt(raw, i) <= '9' }
	// The long characters of GB18030 are a high byte and a digit, twice.
	long := func(i int) bool { return high(i) && digit(i+1) && high(i+2) && digit(i+3) }
	return high(at-1) && byteAt(raw, at) >= firstTrailByte || long(at-1) || long(at-2) || long(at-3)
}

// restsOnGuess reports whether the edits of a guessed file would come out otherwise
// in another encoding.
func restsOnGuess(raw []byte, edits []Splice) bool {
	shifts, passed, shifted := Shifts(raw), 0, false
	// inShift must be given its offsets in order. An escape takes three bytes.
	inShift := func(at int) bool {
		if i := bytes.LastIndexByte(raw[passed:at], '\x1b'); i >= 0 {
			shifted = byteAt(raw, passed+i+1) != '(' || byteAt(raw, passed+i+2) == 'I'
		}
		passed = at
		return shifted || bytes.IndexByte(raw[max(at-2, 0):at], '\x1b') >= 0
	}
	for _, e := range edits {
		if !isASCII(e.Text) || maySplit(raw, e.Start) || maySplit(raw, e.End) {
			return true
		}
		if shifts && (inShift(e.Start) || inShift(e.End)) {
			return true
		}
	}
	return false
}

func isASCII[T string | []byte](text T) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// isLegacy reports whether most characters beyond ASCII are single bytes.
func isLegacy(raw []byte) bool {
	if utf8.Valid(raw) {
		return false
	}
	votes := 0
	for len(raw) > 0 {
		r, size := utf8.DecodeRune(raw)
		if size > 1 {
			votes--
		} else if r == utf8.RuneError {
			votes++
		}
		raw = raw[size:]
	}
	return votes > 0
}
