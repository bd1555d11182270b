package core_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"example.com/toolports.git/core"
)

const mib = 1 << 20

type reserveArgs struct {
	MiB []float64 `json:"mib"`
}

// A gauge counts what the calls of its tool hold at once.
type gauge struct {
	mu         sync.Mutex
	held, peak int64
}

func (g *gauge) add(bytes int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.held += bytes
	g.peak = max(g.peak, g.held)
}

// tool reserves each amount in turn, and works for a second after each.
func (g *gauge) tool() core.ToolDefinition {
	return core.NewTool(core.Spec[reserveArgs]{Name: "use", Effects: core.LocalRead(), Run: func(ctx context.Context, a reserveArgs) (core.Result, error) {
		for _, amount := range a.MiB {
			bytes := int64(amount * mib)
			if _, err := core.Reserve(ctx, bytes); err != nil {
				return core.Result{}, err
			}
			g.add(bytes)
			defer g.add(-bytes)
			time.Sleep(time.Second)
		}
		return core.Result{}, nil
	}})
}

func budgetedSet(t *testing.T, maxBytes int64, tools ...core.ToolDefinition) *core.Toolset {
	t.Helper()
	set, err := core.NewToolset(core.Options{Budget: core.NewBudget(maxBytes)}, tools)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func use(amounts string) core.Call {
	return core.Call{Tool: "use", Input: []byte(`{"mib": [` + amounts + `]}`)}
}

func inParallel(t *testing.T, n int, run func(context.Context, core.Call) (core.Result, error), call core.Call) (wait func()) {
	var group sync.WaitGroup
	for range n {
		group.Go(func() {
			if _, err := run(t.Context(), call); err != nil {
				t.Error(err)
			}
		})
	}
	return group.Wait
}

func TestCallsTakeTurnsWithinTheBudget(t *testing.T) {
	for _, c := range []struct {
		name, amounts string
		budget        int64
		least, most   int64
	}{
		{"a control with room for all", "40", 1 << 40, 64 * 40, 64 * 40},
		{"heavy calls", "40", 0, 80, 256},
		{"calls that ask for more while they hold some", "10, 30, 20", 0, 60, 256},
		{"calls that are light and heavy by turns", "0.9, 100, 0.9", 0, 100, 256},
		{"calls that are larger than the budget", "900", 0, 900, 900},
		{"light calls", "0.1, 0.1", 64 * mib, 1, 5},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var g gauge
				inParallel(t, 64, budgetedSet(t, c.budget, g.tool()).Call, use(c.amounts))()
				if peak := g.peak / mib; peak < c.least || peak > c.most {
					t.Errorf("the peak was %d MiB, want %d to %d", peak, c.least, c.most)
				}
			})
		})
	}
}

func TestAToolWithNoToolsetUsesTheProcessBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g gauge
		inParallel(t, 64, g.tool().Execute, use("40"))()
		if g.peak > core.DefaultMaxMemoryBytes/2 {
			t.Errorf("the peak was %d MiB", g.peak/mib)
		}
	})
}

func TestALightCallPassesTheQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set := budgetedSet(t, 0, new(gauge).tool())
		defer inParallel(t, 64, set.Call, use("100"))()
		synctest.Wait()
		start := time.Now()
		if _, err := set.Call(t.Context(), use("0.5")); err != nil || time.Since(start) != time.Second {
			t.Errorf("it took %v: %v", time.Since(start), err)
		}

		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		if _, err := set.Call(ctx, use("100")); !errors.Is(err, core.ErrTimeout) || !strings.Contains(err.Error(), "memory") {
			t.Errorf("a heavy call past its deadline: %v", err)
		}
	})
}

func TestAHoldKeepsTheMemoryAfterTheCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set := budgetedSet(t, 0, new(gauge).tool())
		held, release := set.Budget().Hold(t.Context())
		if _, err := set.Call(held, use("140")); err != nil {
			t.Fatal(err)
		}
		time.AfterFunc(time.Minute, release)
		start := time.Now()
		if _, err := set.Call(t.Context(), use("140")); err != nil || time.Since(start) < time.Minute {
			t.Errorf("the second call took %v: %v", time.Since(start), err)
		}
	})
}

func TestACallThatHoldsMemoryCanCallOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g gauge
		var set *core.Toolset
		parent := core.NewTool(core.Spec[struct{}]{Name: "parent", Run: func(ctx context.Context, _ struct{}) (core.Result, error) {
			_, err := core.Reserve(ctx, 90*mib)
			for i := 0; i < 3 && err == nil; i++ {
				_, err = set.Call(ctx, use("90"))
			}
			return core.Result{}, err
		}})
		set = budgetedSet(t, 0, g.tool(), parent)
		inParallel(t, 8, set.Call, core.Call{Tool: "parent"})()
		if g.peak != 90*mib {
			t.Errorf("the inner calls held %d MiB at once", g.peak/mib)
		}
	})
}

func TestWaitingForMemoryIsNotWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := core.NewBudget(0)
		other, release := budget.Hold(t.Context())
		if _, err := core.Reserve(other, 140*mib); err != nil {
			t.Fatal(err)
		}
		time.AfterFunc(time.Hour, release)

		held, release := budget.Hold(t.Context())
		defer release()
		outer, cancel := core.WithWorkLimit(held, 2*time.Minute)
		defer cancel()
		ctx, cancel := core.WithWorkLimit(outer, time.Minute)
		defer cancel()
		ctx, cancel = context.WithCancel(ctx)
		defer cancel()
		start := time.Now()
		time.Sleep(time.Second) // work, which counts
		if _, err := core.Reserve(ctx, 140*mib); err != nil {
			t.Fatal(err)
		}
		<-ctx.Done()
		if took := time.Since(start); took != time.Hour+59*time.Second || !errors.Is(core.ContextError(ctx), core.ErrTimeout) {
			t.Errorf("it ended after %v: %v", took, ctx.Err())
		}
	})
}

func TestWaitingForAPersonIsNotWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slowPerson := func(context.Context, core.Request, string) (bool, error) {
			time.Sleep(time.Hour)
			return true, nil
		}
		tool := new(gauge).tool()
		tool.RequiresConfirmation = true
		set, err := core.NewToolset(core.Options{Approver: slowPerson}, []core.ToolDefinition{tool})
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := core.WithWorkLimit(t.Context(), time.Minute)
		defer cancel()
		if _, err := set.Call(ctx, use("1")); err != nil {
			t.Errorf("under a limit on work: %v", err)
		}
		ctx, cancel = context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if _, err := set.Call(ctx, use("1")); !errors.Is(err, core.ErrTimeout) {
			t.Errorf("under the caller's deadline: %v", err)
		}
	})
}
