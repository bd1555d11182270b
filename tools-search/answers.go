package searchtools

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-search/internal/provider"
)

// cachedAnswers bounds the cache. An answer is at most about 60 KB.
const cachedAnswers = 256

// answers keeps recent results, and lets identical queries share one request.
type answers struct {
	lifetime time.Duration

	mu      sync.Mutex
	recent  *simplelru.LRU[string, *flight]
	pending map[string]*flight
}

// A flight is one request and its outcome.
type flight struct {
	waiters int
	cancel  context.CancelFunc
	done    chan struct{}

	results *Results
	err     *core.Error
	ended   time.Time
}

func newAnswers(lifetime time.Duration) *answers {
	recent, _ := simplelru.NewLRU[string, *flight](cachedAnswers, nil) // the size is positive
	return &answers{lifetime: lifetime, recent: recent, pending: map[string]*flight{}}
}

// keyFor separates conversations and workspaces, so that none can tell what
// another has searched for, or get what a host's transport fetched for it.
func keyFor(call core.Call, b *backend, q provider.Query) string {
	return fmt.Sprintf("%q %q %s %d %s %q %q", call.Conversation, call.Root, b.Alias, q.Count, q.Freshness, q.Domains, q.Text)
}

func (a *answers) cached(key string) *Results {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.cachedLocked(key)
}

func (a *answers) cachedLocked(key string) *Results {
	if f, ok := a.recent.Get(key); ok && time.Since(f.ended) < a.lifetime {
		return f.results
	}
	return nil
}

// get returns results that the caller must not change. The request goes on for
// as long as anyone waits for it.
func (a *answers) get(ctx context.Context, key string, ask func(context.Context) (*Results, *core.Error)) (*Results, *core.Error) {
	a.mu.Lock()
	if results := a.cachedLocked(key); results != nil {
		a.mu.Unlock()
		return results, nil
	}
	f := a.pending[key]
	if f == nil {
		shared, cancel := context.WithCancel(context.WithoutCancel(ctx))
		f = &flight{cancel: cancel, done: make(chan struct{})}
		a.pending[key] = f
		go a.fly(shared, key, f, ask)
	}
	f.waiters++
	a.mu.Unlock()
	select {
	case <-f.done:
		return f.results, f.err
	case <-ctx.Done():
		a.mu.Lock()
		defer a.mu.Unlock()
		if f.waiters--; f.waiters == 0 {
			a.landLocked(key, f)
		}
		return nil, &core.Error{Code: core.CodeOf(ctx.Err()), Message: "it had not answered"}
	}
}

func (a *answers) fly(ctx context.Context, key string, f *flight, ask func(context.Context) (*Results, *core.Error)) {
	defer func() {
		if recover() != nil { // in a host's transport, and beyond the reach of the Toolset
			f.err = &core.Error{Code: core.ErrFailed, Message: "the request crashed"}
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		if f.ended = time.Now(); f.err == nil {
			a.recent.Add(key, f)
		}
		a.landLocked(key, f)
		close(f.done)
	}()
	f.results, f.err = ask(ctx)
}

func (a *answers) landLocked(key string, f *flight) {
	if f.cancel(); a.pending[key] == f {
		delete(a.pending, key)
	}
}
