package sqlite

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-db/internal/engine"
)

func TestWorkThatCannotBeInterrupted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slots, commits := engine.NewSlots(), make(chan bool, 10)
		try := func(before, after time.Duration) error {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			_, err := detached(ctx, slots, func(commit func() bool) (int, error) {
				time.Sleep(before)
				commits <- commit()
				time.Sleep(after)
				return 0, nil
			})
			return err
		}
		if err := try(0, time.Hour); err != nil || !<-commits {
			t.Errorf("a commit that has begun must be waited for: %v", err)
		}
		for range cap(slots) {
			if err := try(time.Hour, 0); !errors.Is(err, core.ErrTimeout) {
				t.Errorf("got %v", err)
			}
		}
		if err := try(0, 0); !errors.Is(err, core.ErrUnavailable) {
			t.Errorf("with every slot taken, got %v", err)
		}
		for range cap(slots) {
			if <-commits {
				t.Error("work may commit after its caller was told of a timeout")
			}
		}
	})
}
