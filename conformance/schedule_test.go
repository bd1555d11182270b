package conformance

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// meeting makes the second and third sessions wait for each other, which they can
// only do in a parallel run.
func meeting(subject Subject) Subject {
	var starts atomic.Int32
	var both sync.WaitGroup
	both.Add(2)
	start := subject.Start
	subject.Start = func(ctx context.Context, fx *Fixture) (Session, error) {
		if n := starts.Add(1); n == 2 || n == 3 {
			both.Done()
			both.Wait()
		}
		return start(ctx, fx)
	}
	subject.Parallel = 3
	return subject
}

func TestAParallelRunGivesTheSameReport(t *testing.T) {
	needUnix(t)
	subject := selecting(fileSubject("no check"), "path.traversal")
	serial := check(t, subject)
	var counts []int
	subject = meeting(subject)
	subject.OnProgress = func(done, total int) {
		counts = append(counts, done)
		if total != len(serial.Results) {
			t.Errorf("the total is %d", total)
		}
	}
	verdicts := func(report *Report) (all []string) {
		for _, result := range report.Results {
			all = append(all, result.ID+" "+result.label())
		}
		return all
	}
	if diff := cmp.Diff(verdicts(serial), verdicts(check(t, subject))); diff != "" {
		t.Error(diff)
	}
	if len(counts) != len(serial.Results) || !slices.IsSorted(counts) || counts[len(counts)-1] != len(counts) {
		t.Errorf("the progress was %v", counts)
	}
}

func TestRunCanBeParallel(t *testing.T) {
	needUnix(t)
	Run(t, meeting(selecting(fileSubject(""), "path.traversal")))
}
