// Package budget is how the file tools draw on the memory budget.
package budget

import (
	"context"

	"example.com/toolports.git/core"
)

// trivialBytes is too little to reserve, so the commonest calls never queue.
const trivialBytes = 128 << 10

// Reserve is [core.Reserve], except that it grants a small amount at once.
func Reserve(ctx context.Context, bytes int64) (release func(), err error) {
	if bytes < trivialBytes {
		return func() {}, nil
	}
	return core.Reserve(ctx, bytes)
}
