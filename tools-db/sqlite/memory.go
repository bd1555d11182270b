package sqlite

import (
	"context"
	"errors"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-db/internal/engine"
)

// smallMemory is enough for most queries. At most four run on one database, so
// this much needs no share of the budget for all calls.
const smallMemory = 8 << 20

// errMemory is in the error of a statement that passed its cap.
var errMemory = errors.New("memory")

// smallFirst tries a read with little memory, so that a light query never waits
// behind heavy calls, and starts it again with all that it may have if it must.
func smallFirst(ctx context.Context, config engine.Config, read func(engine.Config) error) error {
	small := config
	small.MaxMemory = min(config.MaxMemory, smallMemory)
	err := read(small)
	if !errors.Is(err, errMemory) || small.MaxMemory == config.MaxMemory {
		return err
	}
	return withMemory(ctx, config, read)
}

// withMemory waits until the budget has room for a connection's whole cap.
func withMemory(ctx context.Context, config engine.Config, run func(engine.Config) error) error {
	// The budget doubles what is reserved, for the garbage of Go's heap. SQLite's
	// memory lies outside that heap.
	release, err := core.Reserve(ctx, config.MaxMemory/2)
	if err != nil {
		return err
	}
	defer release()
	return run(config)
}
