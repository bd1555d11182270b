//go:build !amd64 || purego

package match

// skip returns a position in [at, end] before which none passes.
func (s *sieve) skip(text []byte, at, end int) int { return s.skipPortable(text, at, end) }
