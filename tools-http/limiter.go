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

// NewLimiter returns a limiter that gives each key a burst of calls at once,
// and perSecond more each second. It also suits [core.Options.Limiter].
func NewLimiter(perSecond float64, burst int) core.Limiter {
	buckets, _ := simplelru.NewLRU[string, *rate.Limiter](maxLimiterKeys, nil) // the size is positive
	return &limiter{perSecond: rate.Limit(perSecond), burst: burst, buckets: buckets}
}

type limiter struct {
	perSecond rate.Limit
	burst     int

	mu      sync.Mutex
	buckets *simplelru.LRU[string, *rate.Limiter]
}

func (l *limiter) Take(_ context.Context, key string) (time.Duration, error) {
	if !(l.perSecond > 0) || l.burst < 1 {
		return 0, core.Errorf(core.ErrInvalidInput, "a limiter's rate and burst must be positive")
	}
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
