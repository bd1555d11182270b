package records

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"example.com/toolports.git/core"
)

// A Kind is the records of one type, which are found by a scope and a name. Its
// value and the JSON of T are part of the stored format.
type Kind[T any] string

// Marks are what the store knows of a record besides its value.
type Marks struct {
	// Tainted says that the record was written after reading untrusted content.
	Tainted bool
	// Expires is when it may be pruned. Zero means never.
	Expires time.Time
}

// maxKey keeps a primary key within what PostgreSQL can index.
const maxKey = 512

// Key returns text as it is if every engine can hold it, and else its digest.
func Key(text string) string {
	if len(text) <= maxKey && utf8.ValidString(text) && !strings.Contains(text, "\x00") && !strings.HasPrefix(text, "#") {
		return text
	}
	sum := sha256.Sum256([]byte(text))
	return "#" + hex.EncodeToString(sum[:])
}

// Get returns a record, or nil.
func (k Kind[T]) Get(tx *Tx, scope, name string) (*T, error) {
	found, err := k.decode(tx.conn.Query(`SELECT value FROM toolports_records WHERE kind = $1 AND scope = $2 AND name = $3`, string(k), Key(scope), Key(name)))
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// List returns the records of a scope, in no order.
func (k Kind[T]) List(tx *Tx, scope string) ([]T, error) {
	return k.decode(tx.conn.Query(`SELECT value FROM toolports_records WHERE kind = $1 AND scope = $2`, string(k), Key(scope)))
}

// All returns the records of every scope, in no order.
func (k Kind[T]) All(tx *Tx) ([]T, error) {
	return k.decode(tx.conn.Query(`SELECT value FROM toolports_records WHERE kind = $1`, string(k)))
}

// Load is List in a transaction of its own.
func (k Kind[T]) Load(ctx context.Context, db *DB, scope string) (all []T, err error) {
	err = db.View(ctx, func(tx *Tx) (err error) {
		all, err = k.List(tx, scope)
		return err
	})
	return all, err
}

// Count returns how many records a scope has.
func (k Kind[T]) Count(tx *Tx, scope string) (int, error) {
	rows, err := tx.conn.Query(`SELECT CAST(count(*) AS TEXT) FROM toolports_records WHERE kind = $1 AND scope = $2`, string(k), Key(scope))
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(rows[0])
}

// Put adds or replaces a record.
func (k Kind[T]) Put(tx *Tx, scope, name string, value T, marks Marks) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	var tainted int64
	var expires any
	if marks.Tainted {
		tainted = 1
	}
	if !marks.Expires.IsZero() {
		expires = marks.Expires.Unix()
	}
	_, err = tx.conn.Query(`INSERT INTO toolports_records (kind, scope, name, value, tainted, expires) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (kind, scope, name) DO UPDATE SET value = excluded.value, tainted = excluded.tainted, expires = excluded.expires`,
		string(k), Key(scope), Key(name), strings.ToValidUTF8(string(data), "\ufffd"), tainted, expires)
	return err
}

// Delete removes a record, and reports whether there was one.
func (k Kind[T]) Delete(tx *Tx, scope, name string) (bool, error) {
	rows, err := tx.conn.Query(`DELETE FROM toolports_records WHERE kind = $1 AND scope = $2 AND name = $3 RETURNING kind`, string(k), Key(scope), Key(name))
	return len(rows) > 0, err
}

// Lock names the lock for changes to a scope.
func (k Kind[T]) Lock(scope string) string { return string(k) + " " + scope }

func (k Kind[T]) decode(rows []string, err error) ([]T, error) {
	if err != nil {
		return nil, err
	}
	values := make([]T, len(rows))
	for i, row := range rows {
		if json.Unmarshal([]byte(row), &values[i]) != nil {
			return nil, Damaged("a record of the kind " + string(k) + " cannot be read")
		}
	}
	return values, nil
}

// Showing wraps a tool whose result shows stored records, so that a call counts as
// trusted only if none of them is tainted. Storing untrusted content must not clean it.
// For each call, which returns the scope and the name of the record shown, or no name
// for the whole scope.
func (k Kind[T]) Showing(db *DB, def core.ToolDefinition, which func(context.Context, core.Call) (scope, name string)) core.ToolDefinition {
	fixed, effectsOf := def.Effects, def.EffectsOf
	def.Effects.Trusted = false
	def.EffectsOf = func(ctx context.Context, call core.Call) core.Effects {
		effects := fixed
		if effectsOf != nil {
			effects = effectsOf(ctx, call)
		}
		scope, name := which(ctx, call)
		var rows []string
		err := db.View(ctx, func(tx *Tx) (err error) {
			rows, err = tx.conn.Query(`SELECT kind FROM toolports_records WHERE kind = $1 AND scope = $2 AND tainted = 1 AND ($3 = '' OR name = $3) LIMIT 1`, string(k), Key(scope), Key(name))
			return err
		})
		effects.Trusted = effects.Trusted && err == nil && len(rows) == 0
		return effects
	}
	return def
}

// Whole is the argument of [Kind.Showing] for all of one scope.
func Whole(scope string) func(context.Context, core.Call) (string, string) {
	return func(context.Context, core.Call) (string, string) { return scope, "" }
}
