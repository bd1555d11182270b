package records

import "example.com/toolports.git/core"

// A Handle is the inside of a store.Store, which embeds it. It exports no field
// or method, so only this module can reach the DB.
type Handle struct{ db *DB }

func (h *Handle) handle() *Handle { return h }

type holder interface{ handle() *Handle }

// Attach puts db in a store.
func Attach(st holder, db *DB) { st.handle().db = db }

// Of returns the DB of a store, or an error for one that was never opened.
func Of[S any, P interface {
	*S
	holder
}](st P) (*DB, error) {
	if st == nil || st.handle().db == nil {
		return nil, core.Errorf(core.ErrInvalidInput, "there is no store; open one with store/sqlite or store/postgres")
	}
	return st.handle().db, nil
}

// DBOf returns the DB behind a handle.
func DBOf(h Handle) *DB { return h.db }
