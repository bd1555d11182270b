// Package cron keeps schedules, gives the tools cron_set, cron_list and
// cron_delete, and hands each action to the host when it is due.
//
// An action is only text. What it makes happen, and with which rights, is for the
// callback of [Schedules.Run] to decide.
//
// Zones come from the system. A program that may run where there are none imports
// time/tzdata.
package cron

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/option"
	"example.com/toolports.git/tools-agent/internal/records"
	"example.com/toolports.git/tools-agent/internal/text"
	"example.com/toolports.git/tools-agent/internal/zone"
	"example.com/toolports.git/tools-agent/store"
)

const (
	maxAction = 4 << 10
	idSize    = 10
)

// Options configures [Schedules]. Every field is optional.
type Options struct {
	// Namespace keeps one user's or project's schedules from another's.
	Namespace string
	// Timezone is the IANA zone of a schedule that names none. The default is UTC.
	Timezone string
	// MaxSchedules is how many the namespace holds before it refuses more. The
	// default is 100.
	MaxSchedules int
	// MinInterval is the shortest that every may be. The default is a minute.
	MinInterval time.Duration
	// Lease is how long the callback has for one firing. The default is five minutes.
	Lease time.Duration
	// OnError is told of each failure that Run goes on from.
	OnError func(error)
}

// Schedules is the schedules of one namespace. It is safe for concurrent use.
type Schedules struct {
	db   *records.DB
	opts Options
}

// A Spec is an action, and exactly one of Cron, Every and At.
type Spec struct {
	Action   string `json:"action" desc:"What to do then, as instructions."`
	Cron     string `json:"cron,omitempty" desc:"Five fields, e.g. 0 9 * * MON."`
	Every    string `json:"every,omitempty" desc:"E.g. 15m, 2h, 1d."`
	At       string `json:"at,omitempty" desc:"Once, e.g. 2030-01-31T09:00."`
	Timezone string `json:"timezone,omitempty" desc:"IANA name."`
}

// A Schedule is a stored [Spec].
type Schedule struct {
	ID string `json:"id"`
	Spec
	// Conversation is the one that set it, and Tainted says that it had read
	// untrusted content.
	Conversation string    `json:"conversation"`
	Tainted      bool      `json:"tainted,omitempty"`
	Created      time.Time `json:"created"`
	// Next is the earliest run that has not been completed. It may be past.
	Next time.Time `json:"next"`
}

// Runs returns up to n of the coming runs, from Next on, in the schedule's zone.
func (s Schedule) Runs(n int) []time.Time {
	next, err := s.timing(s.Created)
	if err != nil {
		return nil
	}
	var runs []time.Time
	for run := next(s.Next.Add(-time.Nanosecond)); !run.IsZero() && len(runs) < n; run = next(run) {
		runs = append(runs, run)
	}
	return runs
}

// An entry is a schedule, and the claim on its next run.
type entry struct {
	Schedule Schedule `json:"schedule"`
	Lease    lease    `json:"lease,omitzero"`
}

const entries records.Kind[entry] = "schedule"

// New returns the schedules in st.
func New(st *store.Store, opts Options) (*Schedules, error) {
	opts.Timezone = cmp.Or(opts.Timezone, "UTC")
	_, badZone := zone.Load(opts.Timezone)
	db, err := records.Of(st)
	err = cmp.Or(err, badZone,
		option.Limit("MaxSchedules", &opts.MaxSchedules, 100),
		option.Limit("MinInterval", &opts.MinInterval, time.Minute),
		option.Limit("Lease", &opts.Lease, 5*time.Minute))
	if err != nil {
		return nil, err
	}
	return &Schedules{db: db, opts: opts}, nil
}

// Set adds a schedule.
func (s *Schedules) Set(ctx context.Context, spec Spec) (Schedule, error) {
	call := core.CallFrom(ctx)
	call.ID = ""
	return s.set(ctx, call, spec)
}

func (s *Schedules) set(ctx context.Context, call core.Call, spec Spec) (Schedule, error) {
	if err := text.Check("action", spec.Action, maxAction); err != nil {
		return Schedule{}, err
	}
	for _, field := range []*string{&spec.Cron, &spec.Every, &spec.At, &spec.Timezone} {
		*field = strings.Join(strings.Fields(*field), " ")
	}
	spec.Timezone = cmp.Or(spec.Timezone, s.opts.Timezone)
	return records.Once(ctx, s.db, call, s.lock(), func(tx *records.Tx) (_ Schedule, err error) {
		made := Schedule{Spec: spec, Conversation: call.Conversation, Tainted: call.Tainted, Created: tx.Now.Truncate(time.Second)}
		if made.Next, err = s.firstRun(made, tx.Now); err != nil {
			return made, err
		}
		all, err := entries.List(tx, s.opts.Namespace)
		if err != nil {
			return made, err
		}
		if len(all) >= s.opts.MaxSchedules {
			return made, core.Errorf(core.ErrTooLarge, "there are %d schedules, which is the limit; delete one first", len(all))
		}
		for n := 0; made.ID == "" || slices.ContainsFunc(all, func(e entry) bool { return e.Schedule.ID == made.ID }); n++ {
			made.ID = "c" + records.ID(call, n, idSize)
		}
		return made, s.put(tx, entry{Schedule: made})
	})
}

func (s *Schedules) firstRun(made Schedule, now time.Time) (time.Time, error) {
	next, err := made.timing(made.Created)
	if err != nil {
		return time.Time{}, err
	}
	first := next(now)
	switch {
	case first.IsZero():
		return first, core.Errorf(core.ErrInvalidInput, "that time is past or never comes; it is now %s", now.Format(time.RFC3339))
	case made.Every != "" && next(first).Sub(first) < s.opts.MinInterval:
		return first, core.Errorf(core.ErrInvalidInput, "every must be at least %v", s.opts.MinInterval)
	default:
		return first.UTC(), nil
	}
}

func (s *Schedules) lock() string { return entries.Lock(s.opts.Namespace) }

func (s *Schedules) put(tx *records.Tx, e entry) error {
	return entries.Put(tx, s.opts.Namespace, e.Schedule.ID, e, records.Marks{Tainted: e.Schedule.Tainted})
}

// List returns the schedules, the soonest first.
func (s *Schedules) List(ctx context.Context) ([]Schedule, error) {
	all, err := entries.Load(ctx, s.db, s.opts.Namespace)
	slices.SortFunc(all, soonest)
	schedules := make([]Schedule, len(all))
	for i, e := range all {
		schedules[i] = e.Schedule
	}
	return schedules, err
}

func soonest(a, b entry) int {
	return cmp.Or(a.Schedule.Next.Compare(b.Schedule.Next), strings.Compare(a.Schedule.ID, b.Schedule.ID))
}

// Delete removes a schedule. A firing that has been handed over goes on.
func (s *Schedules) Delete(ctx context.Context, id string) error {
	return s.delete(ctx, core.Call{}, id)
}

func (s *Schedules) delete(ctx context.Context, call core.Call, id string) error {
	return entries.Remove(ctx, s.db, call, s.opts.Namespace, id, core.Errorf(core.ErrNotFound, "there is no schedule %q; cron_list shows the ids", core.Clip(id, 40)))
}
