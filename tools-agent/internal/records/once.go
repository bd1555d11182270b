package records

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"example.com/toolports.git/core"
)

// Digest identifies a call's tool and input, whatever its spacing and key order.
// It is stored, so it never changes.
func Digest(call core.Call) string {
	input := bytes.TrimSpace(call.Input)
	if len(input) == 0 || string(input) == "null" {
		input = []byte("{}")
	}
	var value any
	decoder := json.NewDecoder(bytes.NewReader(input))
	decoder.UseNumber()
	if json.Valid(input) && decoder.Decode(&value) == nil {
		input, _ = json.Marshal(value) // what was decoded encodes
	}
	return hash(call.Tool, string(input))
}

// ID returns size hexadecimal digits that are the same for each replay of a call,
// and differ for each n. For a call with no id they are random.
func ID(call core.Call, n, size int) string {
	if call.ID == "" {
		return hash(rand.Text())[:size]
	}
	return hash(call.Conversation, call.ID, fmt.Sprint(n))[:size]
}

func hash(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(h, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(h.Sum(nil))
}

// Reused is the error for a call id that came back with another digest.
func Reused(call core.Call) error {
	return core.Errorf(core.ErrConflict, "the call id %q was already used for a different call, and this one did not run; use a new id", core.Clip(call.ID, 80))
}

// Write returns the effects of a tool that changes the store through [Once].
func Write() core.Effects { return core.Effects{Local: true, Trusted: true, ReplaySafe: true} }

type receipt struct {
	Digest string          `json:"digest"`
	Result json.RawMessage `json:"result"`
}

const receipts Kind[receipt] = "receipt"

// Once is [DB.Update] for a change that a call makes. A receipt is committed with
// the change, so a replay gets the first result and cannot undo what came after.
// A call with no id gets no receipt.
func Once[T any](ctx context.Context, db *DB, call core.Call, lock string, change func(*Tx) (T, error)) (T, error) {
	var result, none T
	err := db.Update(ctx, lock, func(tx *Tx) (err error) {
		if call.ID == "" {
			result, err = change(tx)
			return err
		}
		digest := Digest(call)
		old, scope, err := receipts.OfCall(tx, call)
		switch {
		case err != nil:
			return err
		case old != nil && old.Digest != digest:
			return Reused(call)
		case old != nil:
			return json.Unmarshal(old.Result, &result)
		}
		if result, err = change(tx); err != nil {
			return err
		}
		data, err := json.Marshal(result)
		if err != nil {
			return err
		}
		return receipts.Put(tx, scope, call.ID, receipt{digest, data}, Marks{Expires: tx.Expiry()})
	})
	if err != nil {
		return none, err
	}
	return result, nil
}

// Remove deletes a record through [Once], or returns missing.
func (k Kind[T]) Remove(ctx context.Context, db *DB, call core.Call, scope, name string, missing error) error {
	_, err := Once(ctx, db, call, k.Lock(scope), func(tx *Tx) (bool, error) {
		found, err := k.Delete(tx, scope, name)
		if err == nil && !found {
			err = missing
		}
		return found, err
	})
	return err
}
