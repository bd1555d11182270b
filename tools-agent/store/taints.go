package store

import (
	"context"
	"fmt"
	"sync"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/records"
)

// defaultTaintLife is how long a new process inherits the default conversation's taint. That
// conversation is one chat after another, and a restart within a working day may be in mid-chat.
const defaultTaintLife = 8 * time.Hour

// Taints returns a record of tainted conversations that all who use the store share, for
// [core.Options].
//
// A named conversation stays tainted until it is cleared, or has made no call for the
// store's Retention. The default conversation has a taint for each [core.Call.Root]. A
// process that has seen it keeps it in the same way, and any other inherits it for 8 hours.
func (s *Store) Taints() core.TaintStore { return &taints{db: s.db()} }

type taints struct {
	db *records.DB
	// seen holds the keys of the default conversations that this process has found tainted.
	seen sync.Map
}

type taintKey struct{ namespace, conversation string }

func keyOf(call core.Call) taintKey {
	return taintKey{records.Key(call.Namespace), records.Key(records.Scope(call))}
}

const whereKey = ` WHERE namespace = $1 AND conversation = $2`

func (t *taints) Tainted(ctx context.Context, call core.Call) (tainted bool, err error) {
	key := keyOf(call)
	_, seen := t.seen.Load(key)
	var since, expires int64
	renew := false
	err = t.db.View(ctx, func(tx *records.Tx) error {
		rows, err := tx.Query(`SELECT CAST(since AS TEXT) || ' ' || CAST(expires AS TEXT) FROM toolports_taints`+whereKey, key.namespace, key.conversation)
		if len(rows) == 0 {
			return err
		}
		if _, err := fmt.Sscan(rows[0], &since, &expires); err != nil {
			return records.Damaged("a conversation's taint cannot be read")
		}
		tainted = seen || !records.IsDefault(call) || tx.Now.Sub(time.Unix(since, 0)) < defaultTaintLife
		renew = tainted && tx.Expiry().Sub(time.Unix(expires, 0)) > time.Hour
		return nil
	})
	if err != nil {
		return true, err
	}
	t.note(call, tainted)
	if renew {
		err = t.db.Update(ctx, key.lock(), func(tx *records.Tx) error {
			_, err := tx.Query(`UPDATE toolports_taints SET expires = $3`+whereKey, key.namespace, key.conversation, tx.Expiry().Unix())
			return err
		})
	}
	return tainted, err
}

func (t *taints) note(call core.Call, tainted bool) {
	if tainted && records.IsDefault(call) {
		t.seen.Store(keyOf(call), true)
	} else {
		t.seen.Delete(keyOf(call))
	}
}

func (k taintKey) lock() string { return "taint " + k.namespace + " " + k.conversation }

func (t *taints) Taint(ctx context.Context, call core.Call) error {
	key := keyOf(call)
	t.note(call, true)
	return t.db.Update(ctx, key.lock(), func(tx *records.Tx) error {
		_, err := tx.Query(`INSERT INTO toolports_taints (namespace, conversation, since, expires) VALUES ($1, $2, $3, $4)
			ON CONFLICT (namespace, conversation) DO UPDATE SET since = excluded.since, expires = excluded.expires`,
			key.namespace, key.conversation, tx.Now.Unix(), tx.Expiry().Unix())
		return err
	})
}

func (t *taints) Clear(ctx context.Context, call core.Call) error {
	key := keyOf(call)
	return t.db.Update(ctx, key.lock(), func(tx *records.Tx) error {
		_, err := tx.Query(`DELETE FROM toolports_taints`+whereKey, key.namespace, key.conversation)
		return err
	})
}
