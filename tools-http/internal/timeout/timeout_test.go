package timeout

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"example.com/toolports.git/core"
)

func TestTheClockStopsOnlyWhileACallWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const all = core.DefaultMaxMemoryBytes
		budget, start := core.NewBudget(all), time.Now()
		other, free := budget.Hold(t.Context())
		if _, err := Reserve(other, all); err != nil {
			t.Fatal(err)
		}
		time.AfterFunc(time.Hour+time.Second, free)

		held, release := budget.Hold(t.Context())
		defer release()
		ctx, stop := Start(held, time.Minute)
		defer stop()
		child, cancel := context.WithCancel(ctx)
		defer cancel()
		time.Sleep(time.Second)
		if _, err := Reserve(child, all); err != nil {
			t.Fatal(err)
		}
		<-child.Done()
		if took := time.Since(start); took != time.Hour+time.Minute || !errors.Is(child.Err(), context.DeadlineExceeded) {
			t.Errorf("it ended after %v with %v", took, child.Err())
		}
	})
}
