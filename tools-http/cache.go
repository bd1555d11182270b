package httptools

import (
	"crypto/sha256"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"example.com/toolports.git/core"
)

const (
	cacheEntries  = 256
	cacheLifetime = 30 * time.Minute
)

type cacheKey [sha256.Size]byte

// keyFor separates conversations, workspaces, and requests that differ in any way.
func keyFor(call core.Call, url string, format Format, headers Headers) cacheKey {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q", call.Conversation, call.Root, url, format, headers))
}

// A cache keeps documents, so that their later parts need no second request.
type cache struct {
	mu          sync.Mutex
	docs        *simplelru.LRU[cacheKey, *document]
	size, limit int64
}

func newCache(limit int64) *cache {
	c := &cache{limit: limit}
	c.docs, _ = simplelru.NewLRU(cacheEntries, func(_ cacheKey, d *document) { c.size -= d.cost() }) // the size is positive
	return c
}

func (c *cache) get(key cacheKey) *document {
	c.mu.Lock()
	defer c.mu.Unlock()
	if d, ok := c.docs.Get(key); ok && time.Since(d.fetched) < cacheLifetime {
		return d
	}
	return nil
}

// put replaces what is kept under key. A nil document only removes.
func (c *cache) put(key cacheKey, d *document) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.docs.Remove(key)
	if d == nil || d.cost() > c.limit {
		return
	}
	c.docs.Add(key, d)
	for c.size += d.cost(); c.size > c.limit; {
		c.docs.RemoveOldest()
	}
}

func (c *cache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.docs.Purge()
}
