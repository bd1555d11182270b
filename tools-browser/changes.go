package browsertools

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-browser/internal/chrome"
	"example.com/toolports.git/tools-browser/internal/page"
)

// maxGlanceBytes bounds the text of a page that comes unasked, after steps. It holds
// a form or a table of fifty rows, and browser_read gives the rest.
const maxGlanceBytes = 8 << 10

// showChanges reports how the current tab differs from what the model last saw of it.
func (r *run) showChanges(ctx context.Context) error {
	view, err := r.look(ctx)
	if errors.Is(err, errNoPage) || isConsequence(err) {
		return nil
	}
	if err != nil {
		return err
	}
	before, report := r.tab.Shown, r.report
	lines := r.remember(view)
	changes, stayed := page.Changes(before.Lines, lines)
	sameDocument := before.Lines != nil && before.Document == view.Document
	report.Lines, report.TotalLines = lines, len(lines)
	if !sameDocument || before.URL != view.URL || len(r.running.Tabs()) > 1 || r.toldTab != r.tab.Number {
		r.showHeading(view)
	}
	switch {
	case sameDocument && len(changes) == 0:
		report.Lines, report.Changes = nil, true
		if len(report.Values) == 0 {
			r.note("The page's text has not changed.")
		}
	case sameDocument && stayed > 0:
		report.Lines, report.Changes = changes, true
		r.note("Lines that are new or changed (+), or gone (-):")
	case len(lines) == 0 && !notLoaded(view):
		r.note("The page has no text.")
	}
	if status := r.tab.LastDocument().Status; !sameDocument && status >= http.StatusBadRequest {
		r.note("The server answered %d %s.", status, http.StatusText(status))
	}
	return nil
}

// remember returns a page's lines, and takes them as what the model has seen.
func (r *run) remember(view *chrome.View) []string {
	lines := append([]string{}, view.Lines()...)
	r.tab.Shown = chrome.Shown{Document: view.Document, URL: view.URL, Lines: lines}
	return lines
}

func (r *run) showHeading(view *chrome.View) {
	r.report.Title, r.report.URL = core.Clip(view.Title, 200), core.Clip(view.URL, 300)
	if notLoaded(view) {
		r.report.Title, r.report.URL = "(not loaded)", r.tab.LastDocument().URL
	}
}

func notLoaded(view *chrome.View) bool { return strings.HasPrefix(view.URL, "chrome-error:") }

// collect adds what has happened beside the page's text.
func (r *run) collect(ctx context.Context) {
	report := r.report
	if r.lost != "" {
		report.Notes, r.lost = slices.Insert(report.Notes, 0, r.lost), ""
	}
	if r.running == nil {
		return
	}
	if tab, err := r.current(); err == nil {
		report.Tab, report.TotalTabs = tab.Number, len(r.running.Tabs())
		r.toldTab = tab.Number
	}
	for _, f := range r.running.proxy.TakeFailures() {
		report.Unreached = append(report.Unreached, Unreached{core.Clip(f.Address, 100), core.CodeOf(f.Err), core.Clip(reason(f.Err), 300)})
	}
	news := r.running.TakeNews()
	report.Events = append(report.Events, news.Lines...)
	if news.More > 0 {
		report.Events = append(report.Events, fmt.Sprintf("and %d more; browser_read has the console", news.More))
	}
	if dialog := r.running.Dialog(ctx, 0); dialog != nil {
		r.note("A dialog is open, and the page waits. Answer it with the step dialog.")
		report.Events = append(report.Events, fmt.Sprintf("%s dialog: %q", dialog.Type, dialog.Message))
	}
	if r.running.AwaitDownload(ctx, 0) {
		r.note("A download is not saved yet. The step wait with the value download saves it.")
	}
}

// fitChanges cuts the report to what fits beside the call's error, which may be nil.
func (r *run) fitChanges(ctx context.Context, failure error) {
	report, limit := r.report, core.OutputLimit(ctx)
	if failure != nil {
		limit -= len(failure.Error()) + 1
	}
	for i, value := range report.Values {
		report.Values[i] = core.CapText(value, max(limit/2/len(report.Values), 100))
	}
	all := report.Lines
	report.Lines = nil
	limit = min(limit, len(report.String())+maxGlanceBytes)
	report.Lines = all
	kept := report.fit(limit)
	switch {
	case kept == len(all):
	case report.Changes:
		r.note("%d more changed lines are left out; browser_read has the page.", len(all)-kept)
	default:
		report.NextOffset = kept + 1
		r.note("Lines 1 to %d of %d. For more, use browser_read with offset %d, or with find.", kept, len(all), report.NextOffset)
	}
}
