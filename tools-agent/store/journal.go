package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/caller"
	"example.com/toolports.git/tools-agent/internal/records"
)

// An intent is a call that has begun. Its outcome replaces it.
type intent struct {
	Call    InterruptedCall `json:"call"`
	Digest  string          `json:"digest"`
	Owner   string          `json:"owner"` // empty once the owner has given up
	Attempt string          `json:"attempt"`
}

const intents records.Kind[intent] = "intent"

const (
	// maxWait is how long a duplicate waits for the call that it repeats.
	maxWait = time.Hour
	maxPoll = 250 * time.Millisecond
	// maxResources is how many of a call's resources are recorded.
	maxResources = 20
)

// An InterruptedCall began and never finished, so its outcome is unknown. Its
// input is not stored, since that may hold secrets.
type InterruptedCall struct {
	Conversation string          `json:"conversation"`
	ID           string          `json:"id"`
	Tool         string          `json:"tool"`
	Resources    []core.Resource `json:"resources,omitempty"`
	Started      time.Time       `json:"started"`
	// ReplaySafe says that repeating the call will run it again.
	ReplaySafe bool `json:"replay_safe"`
}

// Interrupted lists the calls that were cut off, the oldest first.
func (s *Store) Interrupted(ctx context.Context) ([]InterruptedCall, error) {
	var calls []InterruptedCall
	err := s.db().View(ctx, func(tx *records.Tx) error {
		begun, err := intents.All(tx)
		if err != nil {
			return err
		}
		for _, in := range begun {
			if alive, err := tx.Alive(in.Owner); err != nil {
				return err
			} else if !alive {
				calls = append(calls, in.Call)
			}
		}
		return nil
	})
	slices.SortFunc(calls, func(a, b InterruptedCall) int { return a.Started.Compare(b.Started) })
	return calls, err
}

// Journal returns the store's journal, for [core.Options].
//
// A duplicate of a call that is still running, in any process, waits for its
// result. A replayed result has its Data as a json.RawMessage. A call that is
// canceled counts as interrupted. But a failure for a passing reason, such as that
// or a timeout, is not recorded if the call is replay-safe, read-only or a macro,
// so that a retry runs it. Under the default conversation, a call's id belongs to
// its [core.Call.Root].
func (s *Store) Journal() core.Journal { return journal{s.db()} }

type journal struct{ db *records.DB }

func (j journal) Do(ctx context.Context, req core.Request, run func(context.Context) (core.Result, error)) (res core.Result, err error) {
	e := &entry{db: j.db, req: req, digest: records.Digest(req.Call), attempt: rand.Text()}
	if old, err := e.await(ctx); err != nil {
		return core.Result{}, err
	} else if old != nil {
		return old.replay()
	}
	end := e.abandon // if run panics
	defer func() {
		// The effect has happened, so the caller gets its result whether or not
		// that can be recorded. Until it is, the intent keeps a retry from running.
		_ = j.db.UpdateUntilDone(ctx, e.lock(), e.ifMine(end))
	}()
	res, err = run(ctx)
	switch {
	case mayRunAgain(req, err):
		end = e.erase
	case core.CodeOf(err) != core.ErrCanceled:
		end = e.finish(outcomeOf(e.digest, res, err))
	}
	return res, err
}

func (j journal) Peek(ctx context.Context, req core.Request) (*core.Outcome, error) {
	e := &entry{db: j.db, req: req, digest: records.Digest(req.Call), peeking: true}
	old, err := e.await(ctx)
	if old == nil {
		return nil, err
	}
	res, err := old.replay()
	return &core.Outcome{Result: res, Err: err}, nil
}

// mayRunAgain reports whether a failure may pass, and a second run doubles nothing.
func mayRunAgain(req core.Request, err error) bool {
	resumable := caller.IsResumable(req.Call, err)
	switch core.CodeOf(err) {
	case core.ErrCanceled, core.ErrTimeout, core.ErrUnavailable, core.ErrRateLimited:
		return req.Effects.ReplaySafe || req.Effects.ReadOnly || resumable
	case core.ErrDenied: // of a step, which a policy or a person would judge anew if it were called alone
		return resumable
	default:
		return false
	}
}

// An entry is one attempt at a call.
type entry struct {
	db      *records.DB
	req     core.Request
	digest  string
	attempt string
	scope   string // of the call's records, once begin has looked
	wrote   bool
	peeking bool // it records nothing
}

func (e *entry) lock() string { return intents.Lock(e.req.Call.Conversation) + " " + e.req.Call.ID }

var errRunning = core.Errorf(core.ErrTimeout, "an earlier attempt at this call is still running; repeat it later with the same id")

// await returns the call's outcome, or nil once this attempt may run it.
func (e *entry) await(ctx context.Context) (old *outcome, err error) {
	deadline := time.Now().Add(maxWait)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, maxPoll) {
		err = e.db.Update(ctx, e.lock(), func(tx *records.Tx) (err error) {
			old, err = e.begin(tx)
			return err
		})
		if err != nil && e.wrote { // the commit may have gone through
			_ = e.db.UpdateUntilDone(ctx, e.lock(), e.ifMine(e.erase))
		}
		if !errors.Is(err, errRunning) || time.Now().After(deadline) {
			return old, err
		}
		if err := records.Sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
}

func (e *entry) begin(tx *records.Tx) (*outcome, error) {
	call := e.req.Call
	done, _, err := outcomes.OfCall(tx, call)
	if done != nil && done.Digest != e.digest {
		return nil, records.Reused(call)
	}
	if done != nil || err != nil {
		return done, err
	}
	if err := e.mayTakeOver(tx); err != nil || e.peeking {
		return nil, err
	}
	effects := e.req.Effects
	err = e.put(tx, &intent{Digest: e.digest, Owner: tx.Owner(), Attempt: e.attempt, Call: InterruptedCall{
		Conversation: call.Conversation, ID: call.ID, Tool: call.Tool, Started: tx.Now, ReplaySafe: effects.ReplaySafe,
		Resources: effects.Resources[:min(len(effects.Resources), maxResources)],
	}})
	e.wrote = err == nil
	return nil, err
}

// mayTakeOver refuses unless there was no earlier attempt, or one that is over
// and safe to repeat.
func (e *entry) mayTakeOver(tx *records.Tx) error {
	earlier, scope, err := intents.OfCall(tx, e.req.Call)
	e.scope = scope
	if earlier == nil {
		return err
	}
	alive, err := tx.Alive(earlier.Owner)
	if err != nil {
		return err
	}
	switch {
	case earlier.Digest != e.digest:
		return records.Reused(e.req.Call)
	case alive:
		return errRunning
	case earlier.Call.ReplaySafe && e.req.Effects.ReplaySafe:
		return nil
	}
	var named []string
	for _, r := range earlier.Call.Resources {
		named = append(named, "the "+r.Kind+" "+core.Clip(r.Name, 200))
	}
	return core.Errorf(core.ErrInterrupted, "this call of %s began at %s and was cut off, so its outcome is unknown, and it was not run again. Check %s; if it is still needed, make a new call",
		earlier.Call.Tool, earlier.Call.Started.Format(time.RFC3339), cmp.Or(strings.Join(named, ", "), "what it would have changed"))
}

func (e *entry) put(tx *records.Tx, in *intent) error {
	return intents.Put(tx, e.scope, e.req.Call.ID, *in, records.Marks{Expires: tx.Expiry()})
}

// An ending says what to do with the record of a begun call (its intent) once an
// attempt is over.
type ending func(*records.Tx, *intent) error

// ifMine applies an ending only if this attempt still owns the call. Another may have
// taken it over.
func (e *entry) ifMine(end ending) func(*records.Tx) error {
	return func(tx *records.Tx) error {
		in, err := intents.Get(tx, e.scope, e.req.Call.ID)
		if in == nil || in.Attempt != e.attempt {
			return err
		}
		return end(tx, in)
	}
}

func (e *entry) abandon(tx *records.Tx, in *intent) error {
	in.Owner = ""
	return e.put(tx, in)
}

func (e *entry) erase(tx *records.Tx, _ *intent) error {
	_, err := intents.Delete(tx, e.scope, e.req.Call.ID)
	return err
}

func (e *entry) finish(out outcome) ending {
	return func(tx *records.Tx, in *intent) error {
		if err := e.erase(tx, in); err != nil {
			return err
		}
		return outcomes.Put(tx, e.scope, e.req.Call.ID, out, records.Marks{Expires: tx.Expiry()})
	}
}
