package browsertools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-browser/internal/chrome"
)

// A run is one call's use of its session.
type run struct {
	*session
	report *Report
}

func (r *run) note(format string, args ...any) {
	r.report.Notes = append(r.report.Notes, fmt.Sprintf(format, args...))
}

// Run takes the steps in order, in the browser of the conversation that [core.CallFrom]
// names. If one fails, the report comes with the error and says what the earlier ones did.
func (b *Browser) Run(ctx context.Context, args RunArgs) (*Report, error) {
	if len(args.Steps) == 0 || len(args.Steps) > maxSteps {
		return nil, invalid("steps must have from 1 to %d items", maxSteps)
	}
	actions := make([]action, len(args.Steps))
	for i, step := range args.Steps {
		var err error
		actions[i], err = step.plan()
		if err != nil {
			return nil, core.Errorf(core.CodeOf(err), "step %d (%s): %s. No step was taken", i+1, core.Clip(step.Do, 20), reason(err))
		}
	}
	ctx, s, leave, err := b.enter(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()
	r := &run{s, new(Report)}
	err = r.takeAll(ctx, args.Steps, actions)
	failure := r.explain(ctx, r.showChanges(ctx))
	if err == nil && failure != nil {
		err = core.Errorf(core.CodeOf(failure), "the steps were taken, but then: %s", reason(failure))
	}
	r.collect(ctx)
	r.fitChanges(ctx, err)
	return r.report, err
}

func (r *run) takeAll(ctx context.Context, steps []Step, actions []action) error {
	for i, step := range steps {
		err := r.explain(ctx, r.take(ctx, step, actions[i]))
		if err == nil {
			r.report.Steps++
			continue
		}
		progress := ""
		if len(steps) > 1 {
			progress = fmt.Sprintf(". %d of %d steps were taken", i, len(steps))
		}
		return core.Errorf(core.CodeOf(err), "step %d (%s): %s%s", i+1, step.Do, reason(err), progress)
	}
	return nil
}

var errBlocked = core.Errorf(core.ErrConflict, "a dialog is open; answer it with the step dialog")

func (r *run) take(ctx context.Context, step Step, act action) error {
	began := time.Now()
	var before []*chrome.Tab
	if r.running != nil {
		dialog := r.running.Dialog(ctx, 0)
		if dialog != nil && step.Do == "open" {
			dialog.Answer(false, "")
		} else if dialog != nil && step.Do != "dialog" && step.Do != "close" {
			return errBlocked
		}
		before = r.running.Tabs()
		if r.owner.writes(step) && step.Do != "wait" {
			r.running.WantDownloads(step.Do != "back")
		}
	}
	if err := act(ctx, r); err != nil && !isConsequence(err) {
		return err
	}
	if r.running == nil {
		return nil
	}
	if err := r.settle(ctx, step, began, before); err != nil {
		return err
	}
	if r.owner.writes(step) {
		r.saveDownloads(ctx)
	}
	return core.ContextError(ctx)
}

// isConsequence reports whether a step's own effect cut it short, as when a click opens
// a dialog or closes a pop-up.
func isConsequence(err error) bool {
	return errors.Is(err, chrome.ErrDialog) || errors.Is(err, chrome.ErrGone)
}

// cutShort is for a failure before a step has had its effect, which must not pass for a consequence.
func cutShort(err error) error {
	if isConsequence(err) {
		return core.Errorf(core.ErrConflict, "it was not finished, since %v", err)
	}
	return err
}

// settle waits for the page, and follows it into a tab that it has opened.
func (r *run) settle(ctx context.Context, step Step, began time.Time, before []*chrome.Tab) error {
	var settled *chrome.Tab
	for range chrome.MaxTabs {
		tab, _ := r.current()
		if tab == nil || tab == settled {
			return nil
		}
		complaint, err := tab.Settle(ctx, began)
		if err != nil && !isConsequence(err) {
			return err
		}
		if complaint != "" && (step.Do == "click" || step.Do == "press") {
			r.report.Events = append(r.report.Events, fmt.Sprintf("The focused field is not valid: %q", core.Clip(complaint, 300)))
		}
		if tab.TakeChooser() != 0 {
			r.note("The page asked for a file. To give one, use the step upload on that control.")
		}
		settled, before = tab, append(before, tab)
		for _, other := range r.running.Tabs() {
			if !slices.Contains(before, other) {
				r.note("The page opened tab %d.", other.Number)
				r.switchTo(other)
				before = append(before, other)
			}
		}
	}
	return nil
}

func (r *run) newTab(ctx context.Context) error {
	if err := r.ensureRunning(ctx); err != nil {
		return err
	}
	tab, err := r.running.NewTab(ctx)
	if err == nil {
		r.switchTo(tab)
	}
	return err
}

func (r *run) currentOrNew(ctx context.Context) (*chrome.Tab, error) {
	if tab, err := r.current(); err == nil {
		return tab, nil
	}
	err := r.newTab(ctx)
	return r.tab, err
}

func (r *run) tabNumbered(number int) (*chrome.Tab, error) {
	if r.running == nil {
		return nil, errNoPage
	}
	for _, tab := range r.running.Tabs() {
		if tab.Number == number {
			return tab, nil
		}
	}
	return nil, core.Errorf(core.ErrNotFound, "there is no tab %d; browser_read with the view tabs lists them", number)
}

func (r *run) open(ctx context.Context, u *url.URL) error {
	tab, err := r.currentOrNew(ctx)
	if err != nil {
		return err
	}
	r.running.WantDownloads(true)
	isDownload, err := tab.Open(ctx, u.String())
	if isDownload {
		r.running.AwaitDownload(ctx, time.Second)
	}
	r.running.WantDownloads(false)
	failure, failed := errors.AsType[chrome.LoadError](err)
	if !failed {
		return err
	}
	_, _ = tab.Settle(ctx, time.Now()) // the browser's own error page is on its way
	address := addressOf(cmp.Or(tab.LastDocument().URL, u.String()))
	if refusal := r.running.proxy.TakeFailure(address); refusal != nil {
		return core.Errorf(core.CodeOf(refusal), "%s was not reached: %s", core.Clip(address, 100), reason(refusal))
	}
	return core.Errorf(core.ErrUnavailable, "the page did not load: %s", core.Clip(string(failure), 100))
}

// addressOf returns a URL's host and port, as the proxy is asked for them.
func addressOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]))
}
