package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Check runs the suite. A failed vector is in the report.
// An error means that there is no report: the binding is wrong, the subject
// never started, the suite could not build a fixture, or ctx ended.
func Check(ctx context.Context, subject Subject) (*Report, error) {
	r, err := newRun(subject)
	if err != nil {
		return nil, err
	}
	defer r.close()
	results := make([]*Result, len(r.catalog.vectors))
	err = r.tryAll(ctx, func(ctx context.Context, v *vector) error {
		result, err := r.try(ctx, v)
		results[slices.Index(r.catalog.vectors, v)] = &result
		return err
	})
	if err != nil {
		return nil, err
	}
	name, version, _ := r.program.identity()
	report := &Report{Subject: cmp.Or(subject.Name, name), Version: cmp.Or(subject.Version, version)}
	for _, result := range results {
		if result != nil {
			report.Results = append(report.Results, *result)
		}
	}
	return report, nil
}

// Run runs the suite with a subtest for each vector, named by its id.
func Run(t *testing.T, subject Subject) {
	t.Helper()
	r, err := newRun(subject)
	if err != nil {
		t.Fatal(err)
	}
	defer r.close()
	err = r.tryAll(t.Context(), func(ctx context.Context, v *vector) (err error) {
		t.Run(v.ID, func(t *testing.T) {
			var result Result
			result, err = r.try(ctx, v)
			switch {
			case err != nil:
				t.Fail() // the run ends, and gives the reason once
			case result.Status == Failed:
				t.Error(result.explain())
			case result.Status != Passed:
				t.Skipf("%s: %s", result.Status, result.Reason)
			}
		})
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// A run is one subject's pass through the suite.
type run struct {
	subject Subject
	catalog *catalog
	vectors []*vector
	started atomic.Bool // whether the subject has ever started
	program *programLog
	closing cleanups

	sharing sync.Mutex
	shared  map[string]any

	defining sync.Mutex
	defined  map[*set]map[string][]string // the placeholders of each set's fixture

	announcing sync.Mutex
	done       int
}

func newRun(subject Subject) (*run, error) {
	r := &run{subject: subject, catalog: builtin(), shared: map[string]any{}, defined: map[*set]map[string][]string{}}
	r.program = &programLog{run: r}
	switch {
	case subject.Start == nil:
		return nil, errors.New("the subject has no Start function")
	case subject.Timeout < 0:
		return nil, errors.New("the subject's timeout is negative")
	case subject.Parallel < 0:
		return nil, errors.New("the number of vectors to run at once is negative")
	}
	if err := subject.Binding.check(r.catalog); err != nil {
		return nil, err
	}
	var err error
	r.vectors, err = r.catalog.selected(subject.Select)
	return r, err
}

func (r *run) close() { _ = r.closing.run() } // the verdicts stand either way

func (r *run) timeout() time.Duration { return cmp.Or(r.subject.Timeout, defaultTimeout) }

func (r *run) try(ctx context.Context, v *vector) (Result, error) {
	began := time.Now()
	t := &trial{ctx: ctx, run: r, vector: v}
	execute := t.execute
	if v.ID == strayOutputID && r.program.strayOutput() != nil {
		execute = t.recordStrayOutput // another start would add nothing
	}
	err := execute()
	if ctx.Err() != nil {
		return Result{}, ctx.Err()
	}
	if errors.Is(err, errNoStart) && !r.started.Load() {
		return Result{}, errors.Join(err, r.program.strayOutput())
	}
	if errors.Is(err, errUnsafeSkip) || errors.Is(err, errNoFixture) || errors.Is(err, errPlaceholder) {
		return Result{}, err
	}
	if errors.Is(err, errNoStart) && v.set.demanding {
		err = skip("%v", err)
	}
	result := Result{Vector: v.Vector, Status: Passed, Findings: t.findings, Duration: time.Since(began)}
	if idle, ok := errors.AsType[*notRun](err); ok && len(t.findings) == 0 {
		result.Status, result.Reason = idle.status, idle.reason
	} else if err != nil && !errors.Is(err, errDecided) && !ok {
		result.Findings = append(result.Findings, unfinished(err))
	}
	for _, f := range result.Findings {
		if result.Status == Passed || f.Severity.graverThan(result.Severity) {
			result.Status, result.Severity = Failed, f.Severity
		}
	}
	excuse, known := r.subject.Binding.KnownFailures[v.ID]
	switch {
	case known && result.Status == Failed && result.Severity.graverThan(excuse.Severity):
		result.Reason = fmt.Sprintf("it is a known failure of the severity %s, but this is graver", excuse.Severity)
	case known && result.Status == Failed:
		result.Status, result.Reason = KnownFailure, excuse.Reason
	case known && result.Status == Passed && !v.Racy:
		result.Status, result.Reason = Failed, "it passes now; remove it from the known failures"
	case result.Status == Skipped && r.forbidsSkipping(v):
		result.Status, result.Reason = Failed, "it may not be skipped, but "+result.Reason
	}
	r.announce(result)
	return result, nil
}
