package cron

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/toolports.git/tools-agent/internal/records"
)

const (
	pollEvery  = 500 * time.Millisecond
	maxBackoff = 10 // doublings of a second: about 17 minutes
)

// A Firing is one run of a schedule.
type Firing struct {
	// ID is the same each time that this run is handed over. Use it as the id of
	// the calls that it leads to, or to drop a repeat.
	ID       string    `json:"id"`
	Schedule string    `json:"schedule"`
	Action   string    `json:"action"`
	Due      time.Time `json:"due"`
	// Attempt counts from 1. It is higher after a crash or a failure.
	Attempt int `json:"attempt"`
	// Conversation and Tainted are those of the call that set the schedule.
	Conversation string `json:"conversation"`
	Tainted      bool   `json:"tainted"`
}

// A lease keeps a run from other hosts until its time is up or its owner dies.
// With no owner it is the pause after a failure.
type lease struct {
	Owner   string    `json:"owner,omitempty"`
	Until   time.Time `json:"until"`
	Attempt int       `json:"attempt"`
}

// Run hands each firing to fire when it is due, one at a time, until ctx is done.
// Any number of goroutines and hosts can run it on one store, and each firing
// goes to one of them.
//
// A firing is complete once fire returns nil. If fire fails, outlasts its lease
// or its process dies, the firing is handed over again with the same ID. Runs
// that were missed collapse into one.
func (s *Schedules) Run(ctx context.Context, fire func(context.Context, Firing) error) {
	for {
		if _, err := s.RunDue(ctx, fire); err != nil && ctx.Err() == nil && s.opts.OnError != nil {
			s.opts.OnError(err)
		}
		if records.Sleep(ctx, pollEvery) != nil {
			return
		}
	}
}

// RunDue is one round of [Schedules.Run]: it hands over what is due now, and
// returns how many firings were completed. One that fails does not stop the others.
func (s *Schedules) RunDue(ctx context.Context, fire func(context.Context, Firing) error) (completed int, err error) {
	var due []entry
	err = s.db.View(ctx, func(tx *records.Tx) (err error) {
		due, err = entries.List(tx, s.opts.Namespace)
		due = slices.DeleteFunc(due, func(e entry) bool { return e.Schedule.Next.After(tx.Now) })
		return err
	})
	slices.SortFunc(due, soonest)
	errs := []error{err}
	for _, e := range due {
		claimed, following, err := s.claim(ctx, e.Schedule.ID)
		if err == nil && claimed != nil {
			if err = s.deliver(ctx, claimed, following, fire); err == nil {
				completed++
			}
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("schedule %s: %w", e.Schedule.ID, err))
		}
	}
	return completed, errors.Join(errs...)
}

// claim leases a schedule's next run if it is due and free, and returns the run
// that follows it.
func (s *Schedules) claim(ctx context.Context, id string) (claimed *entry, following time.Time, err error) {
	err = s.db.Update(ctx, s.lock(), func(tx *records.Tx) error {
		e, err := entries.Get(tx, s.opts.Namespace, id)
		if e == nil || e.Schedule.Next.After(tx.Now) {
			return err
		}
		if e.Lease.Until.After(tx.Now) {
			if alive, err := tx.Alive(e.Lease.Owner); alive || e.Lease.Owner == "" || err != nil {
				return err
			}
		}
		next, err := e.Schedule.timing(e.Schedule.Created)
		if err != nil {
			return err
		}
		e.Lease = lease{Owner: tx.Owner(), Until: tx.Now.Add(s.opts.Lease), Attempt: e.Lease.Attempt + 1}
		claimed, following = e, next(tx.Now)
		return s.put(tx, *e)
	})
	return claimed, following, err
}

func (s *Schedules) deliver(ctx context.Context, claimed *entry, following time.Time, fire func(context.Context, Firing) error) error {
	was := claimed.Schedule
	leased, cancel := context.WithTimeout(ctx, s.opts.Lease)
	defer cancel()
	failure := fire(leased, Firing{
		ID: was.ID + "@" + was.Next.Format(time.RFC3339Nano), Schedule: was.ID, Action: was.Action, Due: was.Next,
		Attempt: claimed.Lease.Attempt, Conversation: was.Conversation, Tainted: was.Tainted,
	})
	return errors.Join(failure, s.db.UpdateUntilDone(ctx, s.lock(), func(tx *records.Tx) error {
		e, err := entries.Get(tx, s.opts.Namespace, was.ID)
		switch {
		case e == nil || !e.Schedule.Next.Equal(was.Next): // deleted, or completed by another
			return err
		case failure != nil && e.Lease.Attempt != claimed.Lease.Attempt: // another has it now
			return nil
		case failure != nil:
			e.Lease.Owner, e.Lease.Until = "", tx.Now.Add(time.Second<<min(e.Lease.Attempt-1, maxBackoff))
		case following.IsZero():
			_, err = entries.Delete(tx, s.opts.Namespace, was.ID)
			return err
		default:
			e.Schedule.Next, e.Lease = following.UTC(), lease{}
		}
		return s.put(tx, *e)
	}))
}
