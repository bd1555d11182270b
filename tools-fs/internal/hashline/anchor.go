// Package hashline names the lines of one version of a file, and finds those
// lines again in a later version, or says that it cannot be sure.
package hashline

import (
	"crypto/sha256"
	"encoding/hex"
	"hash/crc32"
	"strconv"
	"strings"
)

// hashedBytes is less than a page shows of any line, so clipping keeps its hash.
const hashedBytes = 1024

// Version returns the token that names a file's content.
func Version(raw []byte) string {
	sum := sha256.Sum256(raw)
	return hex.EncodeToString(sum[:6])
}

// An Anchor is a line's number and a hash of its text. The hash catches a wrong
// number; it is far too short to identify a line. Line 0 is the top of the file.
type Anchor struct {
	Line int
	hash uint16
}

// At returns the anchor of a line.
func At(number int, text string) Anchor {
	sum := crc32.ChecksumIEEE([]byte(text[:min(len(text), hashedBytes)]))
	return Anchor{Line: number, hash: uint16(sum>>16 ^ sum)}
}

// Append appends the anchor's form, such as "12#a3f1".
func (a Anchor) Append(dst []byte) []byte {
	dst = append(strconv.AppendInt(dst, int64(a.Line), 10), '#')
	return hex.AppendEncode(dst, []byte{byte(a.hash >> 8), byte(a.hash)})
}

func (a Anchor) String() string { return string(a.Append(nil)) }

// Names reports whether the anchor is that of one of the lines.
func (a Anchor) Names(lines []string) bool {
	return a.Line >= 1 && a.Line <= len(lines) && At(a.Line, lines[a.Line-1]) == a
}

// Parse reads "0" or "12#a3f1". It ignores a tab and the line's text after it.
func Parse(s string) (Anchor, bool) {
	s, _, _ = strings.Cut(strings.TrimSpace(s), "\t")
	if s == "0" {
		return Anchor{}, true
	}
	number, digits, _ := strings.Cut(s, "#")
	line, err := strconv.ParseUint(number, 10, 31)
	if err != nil || line == 0 || len(digits) != 4 {
		return Anchor{}, false
	}
	hash, err := strconv.ParseUint(digits, 16, 16)
	return Anchor{Line: int(line), hash: uint16(hash)}, err == nil
}
