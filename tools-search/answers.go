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
	recent  *simplelru.LRU[string, *sharedRequest]
	pending map[string]*sharedRequest
}

// A sharedRequest is one request to a provider, for all the calls that ask the same,
// and its outcome.
type sharedRequest struct {
	waiters int
	cancel  context.CancelFunc
	done    chan struct{}

	results *Results
	err     *core.Error
	ended   time.Time
}

func newAnswers(lifetime time.Duration) *answers {
	recent, _ := simplelru.NewLRU[string, *sharedRequest](cachedAnswers, nil) // the size is positive
	return &answers{lifetime: lifetime, recent: recent, pending: map[string]*sharedRequest{}}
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
	if req, ok := a.recent.Get(key); ok && time.Since(req.ended) < a.lifetime {
		return req.results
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
	req := a.pending[key]
	if req == nil {
		shared, cancel := context.WithCancel(context.WithoutCancel(ctx))
		req = &sharedRequest{cancel: cancel, done: make(chan struct{})}
		a.pending[key] = req
		go a.send(shared, key, req, ask)
	}
	req.waiters++
	a.mu.Unlock()
	select {
	case <-req.done:
		return req.results, req.err
	case <-ctx.Done():
		a.mu.Lock()
		defer a.mu.Unlock()
		req.waiters--
		if req.waiters == 0 {
			a.endLocked(key, req)
		}
		return nil, &core.Error{Code: core.CodeOf(ctx.Err()), Message: "it had not answered"}
	}
}

// send makes the request, caches a success, and wakes those who wait for it.
func (a *answers) send(ctx context.Context, key string, req *sharedRequest, ask func(context.Context) (*Results, *core.Error)) {
	defer func() {
		if recover() != nil { // in a host's transport, and beyond the reach of the Toolset
			req.err = &core.Error{Code: core.ErrFailed, Message: "the request crashed"}
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		req.ended = time.Now()
		if req.err == nil {
			a.recent.Add(key, req)
		}
		a.endLocked(key, req)
		close(req.done)
	}()
	req.results, req.err = ask(ctx)
}

// endLocked cancels a request, so that the next call for its key starts a new one.
func (a *answers) endLocked(key string, req *sharedRequest) {
	req.cancel()
	if a.pending[key] == req {
		delete(a.pending, key)
	}
}
