package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/records"
)

// A CellLog keeps the logs from which the cells of eval are rebuilt: one list of entries
// for each conversation and language. It is the Log of tools-eval, which states the contract.
type CellLog struct{ db *records.DB }

// CellLog returns the store's log of cells. A log is pruned whole, once it has gone
// unwritten for [Options.Retention].
func (s *Store) CellLog() *CellLog { return &CellLog{s.db()} }

// A logHead describes one log.
type logHead struct {
	// Next is the position of its next entry.
	Next int64 `json:"next"`
	// Owner is running a cell.
	Owner   string    `json:"owner,omitempty"`
	Tainted bool      `json:"tainted,omitempty"`
	Expires time.Time `json:"expires"`
}

const (
	logHeads records.Kind[logHead] = "cells"
	// logEntries are stored as they come, and named by their position.
	logEntries = "cell"
)

var errCellRunning = core.Errorf(core.ErrConflict, "another process is running a cell of this conversation; try again when it has ended")

func logScope(call core.Call, language string) string { return language + " " + records.Scope(call) }

func headOf(tx *records.Tx, scope string) (logHead, error) {
	head, err := logHeads.Get(tx, scope, "")
	if head == nil {
		return logHead{}, err
	}
	return *head, nil
}

// Tainted reports whether a tainted call has written to the log since it was last cleared.
func (l *CellLog) Tainted(ctx context.Context, call core.Call, language string) (tainted bool, err error) {
	err = l.db.View(ctx, func(tx *records.Tx) error {
		head, err := headOf(tx, logScope(call, language))
		tainted = head.Tainted
		return err
	})
	return tainted, err
}

// Read returns the entries, and the position of the next. It waits while a live
// process is in the middle of a cell.
func (l *CellLog) Read(ctx context.Context, call core.Call, language string) (entries []string, next int64, err error) {
	scope := logScope(call, language)
	read := func(tx *records.Tx) error {
		head, err := headOf(tx, scope)
		if err != nil {
			return err
		}
		busy, err := tx.Alive(head.Owner)
		if err != nil {
			return err
		}
		if busy {
			return errCellRunning
		}
		next = head.Next
		entries, err = tx.Query(`SELECT value FROM toolports_records WHERE kind = $1 AND scope = $2 ORDER BY name`, logEntries, records.Key(scope))
		return err
	}
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, maxPoll) {
		err = l.db.View(ctx, read)
		if !errors.Is(err, errCellRunning) || records.Sleep(ctx, pause) != nil {
			return entries, next, err
		}
	}
}

// Append adds an entry at a position, or fails with [core.ErrConflict] if that is not
// the next. With busy, readers wait until an entry without it, or this store's end.
func (l *CellLog) Append(ctx context.Context, call core.Call, language string, at int64, entry string, busy bool) error {
	scope := logScope(call, language)
	add := func(tx *records.Tx, head *logHead) error {
		head.Tainted = head.Tainted || call.Tainted
		if busy {
			head.Owner = tx.Owner()
		}
		_, err := tx.Query(`INSERT INTO toolports_records (kind, scope, name, value, tainted, expires) VALUES ($1, $2, $3, $4, 0, $5)`,
			logEntries, records.Key(scope), fmt.Sprintf("%012d", at), entry, head.Expires.Unix())
		return err
	}
	err := l.advance(context.WithoutCancel(ctx), scope, at, add)
	if err != nil && !errors.Is(err, core.ErrConflict) {
		l.release(ctx, scope, at)
	}
	return err
}

// Clear drops the entries. It takes a position as an entry does, so that every other
// process notices.
func (l *CellLog) Clear(ctx context.Context, call core.Call, language string, at int64) error {
	scope := logScope(call, language)
	return l.advance(ctx, scope, at, func(tx *records.Tx, head *logHead) error {
		head.Tainted = false
		_, err := tx.Query(`DELETE FROM toolports_records WHERE kind = $1 AND scope = $2`, logEntries, records.Key(scope))
		return err
	})
}

// advance makes the change that takes the position at.
func (l *CellLog) advance(ctx context.Context, scope string, at int64, change func(*records.Tx, *logHead) error) error {
	return l.db.Update(ctx, logHeads.Lock(scope), func(tx *records.Tx) error {
		head, err := headOf(tx, scope)
		if err != nil {
			return err
		}
		if head.Next != at {
			return core.Errorf(core.ErrConflict, "another process has taken over this conversation's cells")
		}
		head.Next, head.Owner = at+1, ""
		if err := renew(tx, scope, &head); err != nil {
			return err
		}
		if err := change(tx, &head); err != nil {
			return err
		}
		return logHeads.Put(tx, scope, "", head, records.Marks{Tainted: head.Tainted, Expires: head.Expires})
	})
}

// renew keeps all of a log's records on one date, so that pruning leaves no part of it.
// The extra day spares most writes the update.
func renew(tx *records.Tx, scope string, head *logHead) error {
	if head.Expires.After(tx.Expiry()) {
		return nil
	}
	head.Expires = tx.Expiry().Add(24 * time.Hour)
	_, err := tx.Query(`UPDATE toolports_records SET expires = $1 WHERE kind = $2 AND scope = $3`, head.Expires.Unix(), logEntries, records.Key(scope))
	return err
}

// release frees a log after a write that failed, which ends its cell, and may yet have gone through.
func (l *CellLog) release(ctx context.Context, scope string, at int64) {
	_ = l.db.UpdateUntilDone(ctx, logHeads.Lock(scope), func(tx *records.Tx) error { // it goes on trying
		head, err := headOf(tx, scope)
		if err != nil || head.Owner != tx.Owner() || head.Next > at+1 {
			return err
		}
		head.Owner = ""
		return logHeads.Put(tx, scope, "", head, records.Marks{Tainted: head.Tainted, Expires: head.Expires})
	})
}
