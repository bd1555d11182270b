package httptools

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"

	"example.com/toolports.git/core"
)

// maxLimiterKeys bounds a limiter's memory. The key unused for longest is forgotten.
const maxLimiterKeys = 4096

// NewLimiter returns a limit of so many calls in each period, for each key, kept
// in memory. The calls may come in one burst, and are earned back evenly over the
// period. It also suits [core.Options.Limiter].
func NewLimiter(calls int, period time.Duration) (core.Limiter, error) {
	if calls < 1 || period <= 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "a rate needs at least one call, and a period above zero")
	}
	buckets, _ := simplelru.NewLRU[string, *rate.Limiter](maxLimiterKeys, nil) // the size is positive
	return &limiter{perSecond: rate.Limit(float64(calls) / period.Seconds()), burst: calls, buckets: buckets}, nil
}

type limiter struct {
	perSecond rate.Limit
	burst     int

	mu      sync.Mutex
	buckets *simplelru.LRU[string, *rate.Limiter]
}

func (l *limiter) Take(_ context.Context, key string) (time.Duration, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	bucket, ok := l.buckets.Get(key)
	if !ok {
		bucket = rate.NewLimiter(l.perSecond, l.burst)
		l.buckets.Add(key, bucket)
	}
	now := time.Now()
	if bucket.AllowN(now, 1) {
		return 0, nil
	}
	reservation := bucket.ReserveN(now, 1)
	defer reservation.CancelAt(now)
	return reservation.DelayFrom(now), nil
}
