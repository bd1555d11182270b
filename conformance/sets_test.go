package conformance

import (
	"context"
	"errors"
	"strings"
	"testing"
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
