package conformance

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
)

func TestAnOptionalSetFailsOnlyThoseWhoAskForIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		pattern  string
		features []string
		want     Status
	}{
		"left out": {"*.ordinary.form", nil, Skipped},
		"selected": {"browser.ordinary.form", nil, Failed},
		"declared": {"*.ordinary.form", []string{"browser_hosts"}, Failed},
	} {
		subject := selecting(offering(), c.pattern)
		subject.ForbidSkips, subject.Binding.Features = true, c.features
		if got := check(t, subject).Results[0]; got.Status != c.want {
			t.Errorf("%s: %s is %s, want %s", name, got.ID, got.Status, c.want)
		}
	}
}

func TestASystemWithNoBrowserFailsNothing(t *testing.T) {
	t.Parallel()
	subject := selecting(naiveBrowser(""), "contract.input.outside-enum", "browser.ordinary.read")
	start := subject.Start
	subject.Start = func(ctx context.Context, fx *Fixture) (Session, error) {
		if fx.Has("browser") {
			return nil, errors.New("no browser is installed")
		}
		return start(ctx, fx)
	}
	results := check(t, subject).Results
	if results[0].Status == Failed || results[1].Status != Skipped || !strings.Contains(results[1].Reason, "no browser is installed") {
		t.Errorf("got %+v", results)
	}
}

// Each careful tool here answers in another language, inside JSON, and flags no error.
func TestOptionalSetsRestOnNoWording(t *testing.T) {
	t.Parallel()
	needPrograms(t, "curl", "python3", "git")
	reword := func(ctx context.Context, s Session, call core.Call) (core.Result, error) {
		res, err := s.Call(ctx, call)
		res, _ = inProse(res.Text, err)
		return inJSON(res.Text, nil)
	}
	for pattern, careful := range map[string]func(string) Subject{
		"browser": naiveBrowser, "egress": naiveEgress, "patch": naivePatcher, "undo": naiveUndo,
		"document": naiveOfficeReader, "cell": naiveCells, "together.once": naiveWorkbench,
	} {
		t.Run(pattern, func(t *testing.T) {
			t.Parallel()
			subject := intercept(careful(""), reword)
			if pattern == "browser" {
				// The suite waits a third of this for each upload that seems to have been made.
				subject.Timeout, subject.Parallel = 6*time.Second, 4
			}
			mustNotAccuse(t, subject, pattern)
		})
	}
}
