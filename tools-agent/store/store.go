// Package store is the durable state of an agent: a journal of its calls, rate
// limits, and what the packages beside this one keep. Open one with
// store/sqlite, for one machine, or store/postgres, for several. Any number of
// processes can share it.
//
//	st, err := sqlite.Open(ctx, "state.db", store.Options{})
//	defer st.Close()
//	set, err := core.NewToolset(core.Options{Journal: st.Journal()}, tools)
//
// A store from an earlier release is upgraded when it is opened. One from a later
// release, or a damaged one, is refused and left as it is.
package store

import (
	"time"

	"example.com/toolports.git/tools-agent/internal/records"
)

// Options configures a [Store]. Every field is optional.
type Options struct {
	// Retention is how long calls and child runs are remembered. After it, a
	// call id counts as new. The default is 30 days. Memories, plans, schedules
	// and macros stay until they are deleted.
	Retention time.Duration
}

// A Store is an open store. It is safe for concurrent use.
type Store struct{ inside }

type inside = records.Handle

func (s *Store) db() *records.DB { return records.DBOf(s.inside) }

// Close closes the store. Calls that are still running count as interrupted.
func (s *Store) Close() error { return s.db().Close() }
