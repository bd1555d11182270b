package httptools

import (
	"time"

	"example.com/toolports.git/core"
)

// NewLimiter is [core.NewLimiter]: a limit of so many calls in each period, for
// each key, kept in memory.
func NewLimiter(calls int, period time.Duration) (core.Limiter, error) {
	return core.NewLimiter(calls, period)
}
