package hashline

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// entryOverhead stands for the cache's own memory, so that tiny files count too.
const entryOverhead = 256

// Snapshots keeps the content behind the versions that the model has seen last.
type Snapshots struct {
	mu           sync.Mutex
	cache        *simplelru.LRU[key, []byte]
	bytes, limit int
}

// A version is kept by path, so that it cannot steer a patch of another file.
type key struct{ path, version string }

// NewSnapshots returns a store of at most limit bytes.
func NewSnapshots(limit int) *Snapshots {
	s := &Snapshots{limit: limit}
	s.cache, _ = simplelru.NewLRU(math.MaxInt, func(_ key, raw []byte) { // the size is positive
		s.bytes -= cap(raw) + entryOverhead
	})
	return s
}

// Keep remembers raw, which must not change afterwards, and returns its version.
func (s *Snapshots) Keep(path string, raw []byte) string {
	k := key{path, Version(raw)}
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.cache.Get(k); !known {
		s.cache.Add(k, raw)
		for s.bytes += cap(raw) + entryOverhead; s.bytes > s.limit; {
			s.cache.RemoveOldest()
		}
	}
	return k.version
}

// Get returns the content of a version, if it is still kept.
func (s *Snapshots) Get(path, version string) ([]byte, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.cache.Get(key{path, version})
}
