package match

import (
	"math/bits"
	"slices"
)

const (
	probes  = 3 // the bytes that are looked at for each position
	buckets = 8 // the bits of a mask
	// maxSpan is how far apart the probes may lie.
	maxSpan = 12
	// If more positions than this pass, the automaton alone is faster.
	maxPassRate = 0.03
)

// A sieve finds needles. For each position it looks up three bytes at fixed
// distances, which gives a bit for each bucket of needles that could be there,
// and only then compares those needles in full.
type sieve struct {
	// nibbles holds masks by a byte's low half and by its high half, the form
	// that a vector shuffle can look up. The assembly knows these two fields.
	nibbles [probes][2][16]byte
	offsets [probes]int

	masks   [probes][256]byte
	buckets [buckets][]placed
}

// A placed needle has its first probe at an offset inside it.
type placed struct {
	needle
	offset int
}

func newSieve(ns needles) *sieve {
	if ns == nil {
		return nil
	}
	chances := make([][]float64, len(ns))
	for i, n := range ns {
		for j := range n {
			chances[i] = append(chances[i], n[j].chance())
		}
	}
	s, best := new(sieve), maxPassRate
	for second := 1; second < maxSpan; second++ {
		for third := second + 1; third <= maxSpan; third++ {
			offsets, rate := [probes]int{0, second, third}, 0.0
			for _, c := range chances {
				_, chance := bestPlace(c, offsets)
				rate += chance
			}
			if rate < best {
				s.offsets, best = offsets, rate
			}
		}
	}
	if best == maxPassRate {
		return nil
	}
	for i, n := range ns {
		offset, _ := bestPlace(chances[i], s.offsets)
		s.add(i%buckets, placed{n, offset})
	}
	return s
}

// bestPlace returns where in a needle the probes meet its rarest bytes.
func bestPlace(chances []float64, offsets [probes]int) (place int, best float64) {
	best = 1
	for start := range chances {
		product := 1.0
		for _, offset := range offsets {
			if start+offset < len(chances) {
				product *= chances[start+offset]
			}
		}
		if product < best {
			place, best = start, product
		}
	}
	return place, best
}

func (s *sieve) add(bucket int, p placed) {
	s.buckets[bucket] = append(s.buckets[bucket], p)
	for probe, offset := range s.offsets {
		for b := range 256 {
			if at := p.offset + offset; at >= len(p.needle) || p.needle[at].has(byte(b)) {
				s.masks[probe][b] |= 1 << bucket
				s.nibbles[probe][0][b%16] |= 1 << bucket
				s.nibbles[probe][1][b/16] |= 1 << bucket
			}
		}
	}
}

// find returns an offset inside a needle, or -1. No line before the one that it
// points into holds a needle.
func (s *sieve) find(text []byte) int {
	whole := len(text) - s.offsets[probes-1] // the positions that have all their probes
	for at := 0; at < len(text); at++ {
		if at < whole {
			at = s.skip(text, at, whole)
		}
		mask := byte(0xff)
		for probe, offset := range s.offsets {
			if at+offset < len(text) {
				mask &= s.masks[probe][text[at+offset]]
			}
		}
		for ; mask != 0; mask &= mask - 1 {
			if slices.ContainsFunc(s.buckets[bits.TrailingZeros8(mask)], func(p placed) bool { return p.isAt(text, at) }) {
				return at
			}
		}
	}
	return -1
}

func (p placed) isAt(text []byte, at int) bool {
	start := at - p.offset
	if start < 0 || start+len(p.needle) > len(text) {
		return false
	}
	for i := range p.needle {
		if !p.needle[i].has(text[start+i]) {
			return false
		}
	}
	return true
}

// skipPortable returns the first position in [at, end) that passes, or end.
func (s *sieve) skipPortable(text []byte, at, end int) int {
	first := text[at:end]
	second, third := text[at+s.offsets[1]:][:len(first)], text[at+s.offsets[2]:][:len(first)]
	for i, b := range first {
		if s.masks[0][b]&s.masks[1][second[i]]&s.masks[2][third[i]] != 0 {
			return at + i
		}
	}
	return end
}
