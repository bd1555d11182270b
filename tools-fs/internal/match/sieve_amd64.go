//go:build !purego

package match

import "golang.org/x/sys/cpu"

const vectorBytes = 32

// skip returns a position in [at, end] before which none passes.
func (s *sieve) skip(text []byte, at, end int) int {
	if !cpu.X86.HasAVX2 || end-at < vectorBytes {
		return s.skipPortable(text, at, end)
	}
	return at + skipAVX2(s, &text[at], end-at)
}

// skipAVX2 looks at n positions, 32 at a time, and returns the first that may
// pass, or n. It needs n >= 32, and reads n+s.offsets[2] bytes.
//
//go:noescape
func skipAVX2(s *sieve, text *byte, n int) int
