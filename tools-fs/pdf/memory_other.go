//go:build !unix

package pdf

// mapPages uses Go's heap, where the collector frees the pages.
func mapPages(size int) ([]byte, error) { return make([]byte, size), nil }

func unmapPages([]byte) {}
