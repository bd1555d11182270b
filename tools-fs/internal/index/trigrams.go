package index

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

const (
	hashBits = 18
	// A set has from leastBits to mostBits for each trigram. The least leaves 44% of the
	// bits set. Reading a large file in vain costs more, so it gets up to a bit for every
	// bytesPerBit of its length.
	leastBits, mostBits, bytesPerBit = 1.75, 8, 10
)

// trigrams has a bit set for every three bytes in a row of a folded text. Other
// trigrams share those bits, so it can only prove that one is absent.
type trigrams []uint64

// hash takes the trigram from the low three bytes of a window.
func hash(window uint32) uint32 { return (window << 8 * 0x9e3779b1) >> (32 - hashBits) }

func (t trigrams) place(hash uint32) (word int, bit uint64) {
	at := uint64(hash) * uint64(64*len(t)) >> hashBits
	return int(at / 64), 1 << (at % 64)
}

func (t trigrams) has(hash uint32) bool {
	word, bit := t.place(hash)
	return t[word]&bit != 0
}

// wordsFor returns the length of the set for a text.
func wordsFor(distinct, textBytes int) int {
	least := int(leastBits * float64(distinct))
	bits := max(least, min(mostBits*distinct, textBytes/bytesPerBit))
	return min(bits, 1<<hashBits)/64 + 1
}

// mostRecordBytes is about the largest that the record of a file can be.
func mostRecordBytes(fileBytes int64) int64 {
	return recordBytes + 8*int64(wordsFor(int(fileBytes), int(fileBytes)))
}

// fold returns one character for all those that match each other when case is ignored.
func fold(r rune) rune {
	least := r
	for next := unicode.SimpleFold(r); next != r; next = unicode.SimpleFold(next) {
		least = min(least, next)
	}
	return least
}

var foldedASCII = func() (table [utf8.RuneSelf]byte) {
	for b := range table {
		table[b] = byte(fold(rune(b)))
	}
	return table
}()

// A collector makes the sets of one text after another.
type collector struct {
	seen   *[1 << hashBits]bool
	hashes []uint32
}

// collect returns the trigrams of valid UTF-8.
func (c *collector) collect(text []byte) trigrams {
	if c.seen == nil {
		c.seen = new([1 << hashBits]bool)
	}
	c.hashes = c.hashes[:0]
	var window uint32
	var spelling [utf8.UTFMax]byte
	for at := 0; at < len(text); {
		if b := text[at]; b < utf8.RuneSelf {
			window = c.add(window, foldedASCII[b])
			at++
			continue
		}
		r, size := utf8.DecodeRune(text[at:])
		for _, b := range utf8.AppendRune(spelling[:0], fold(r)) {
			window = c.add(window, b)
		}
		at += size
	}
	set := slices.Grow(trigrams(nil), wordsFor(len(c.hashes), len(text)))
	set = set[:cap(set)] // what the allocator adds is paid for anyway
	for _, h := range c.hashes {
		word, bit := set.place(h)
		set[word] |= bit
		c.seen[h] = false
	}
	return set
}

// add moves the window on by a byte, and notes the trigram that is then in it.
func (c *collector) add(window uint32, b byte) uint32 {
	window = window<<8 | uint32(b)
	if h := hash(window); !c.seen[h] {
		c.seen[h] = true
		c.hashes = append(c.hashes, h)
	}
	return window
}
