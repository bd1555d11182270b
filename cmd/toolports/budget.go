package main

import (
	"cmp"
	"errors"
	"runtime/debug"

	"example.com/toolports.git/core"
)

func openBudget(h *host) error {
	mib := cmp.Or(h.grants.MaxMemory, core.DefaultMaxMemoryBytes>>20)
	if mib < 64 || mib > 1<<20 {
		return errors.New("--max-memory must be from 64 to 1048576")
	}
	h.options.Budget = core.NewBudget(mib << 20)
	if h.con.getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(mib << 20 / 4 * 3) // the rest is for what the collector does not count
	}
	return nil
}
