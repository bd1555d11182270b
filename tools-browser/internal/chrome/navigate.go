package chrome

import (
	"context"
	"errors"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-browser/internal/cdp"
)

const (
	// loadFactor times the patience is how long a server may take to send a page.
	loadFactor = 3
	// settleLimit is how long a page's images and requests are waited for.
	settleLimit = 3 * time.Second
	// A page has settled once it has not changed for quietTime. One that keeps changing
	// is looked at after restlessTime.
	quietTime    = 50 * time.Millisecond
	restlessTime = 500 * time.Millisecond
)

func (t *Tab) followNavigation(e cdp.Event) {
	p := decode[struct {
		FrameID string
		Frame   struct{ ID string }
	}](e)
	isMain := p.FrameID == t.target || p.Frame.ID == t.target
	switch {
	case e.Method == "Page.domContentEventFired":
		t.parsed = true
	case !isMain:
	case e.Method == "Page.frameStartedLoading":
		t.loading, t.loadBegan = true, time.Now()
	case e.Method == "Page.frameNavigated":
		t.document++
		t.navigating, t.parsed, t.arrived = false, false, time.Now()
		for _, r := range t.requests { // those of the last document get no more events
			r.finished = true
		}
	case e.Method == "Page.frameStoppedLoading":
		t.loading, t.navigating, t.parsed, t.arrived = false, false, true, time.Now()
	}
}

// ErrSlow is the failure of a navigation whose server does not answer.
var ErrSlow = errors.New("the server did not answer in time, so loading was stopped")

// A LoadError is the browser's name for why a page did not load, such as net::ERR_EMPTY_RESPONSE.
type LoadError string

func (e LoadError) Error() string { return string(e) }

// Open starts loading an address, and returns once the server has answered.
func (t *Tab) Open(ctx context.Context, address string) (isDownload bool, _ error) {
	var answer struct {
		ErrorText  string
		IsDownload bool
	}
	err := t.call(ctx, "Page.navigate", cdp.Params{"url": address}, &answer)
	switch {
	case err != nil || answer.ErrorText == "" || answer.IsDownload:
		return answer.IsDownload, err
	case answer.ErrorText == "net::ERR_HTTP_RESPONSE_CODE_FAILURE": // an error status with no body
		return false, nil
	}
	return false, LoadError(answer.ErrorText)
}

// Back goes to the page before.
func (t *Tab) Back(ctx context.Context) error {
	var history struct {
		CurrentIndex int
		Entries      []struct {
			ID  int
			URL string
		}
	}
	if err := t.call(ctx, "Page.getNavigationHistory", nil, &history); err != nil {
		return err
	}
	i := history.CurrentIndex - 1
	if i < 0 || i >= len(history.Entries) || history.Entries[i].URL == "about:blank" {
		return core.Errorf(core.ErrNotFound, "this tab has no earlier page")
	}
	return t.call(ctx, "Page.navigateToHistoryEntry", cdp.Params{"entryId": history.Entries[i].ID}, nil)
}

// Settle waits until the page has dealt with what began since a moment: a navigation,
// its requests and its changes. It returns the complaint of a form that refused to be
// sent, which the browser shows outside the page.
func (t *Tab) Settle(ctx context.Context, since time.Time) (complaint string, _ error) {
	b := t.browser
	idle := func() bool { return !t.navigating && !t.fetching(since) && (!t.loading || t.loadBegan.Before(since)) }
	var end time.Time
	for {
		if err := t.awaitDocument(ctx, since); err != nil {
			return "", err
		}
		if end.IsZero() {
			end = time.Now().Add(settleLimit)
		}
		t.await(ctx, time.Until(end), idle)
		err := t.runInFrame(ctx, t.target, "settle", &complaint, quietTime.Milliseconds(), restlessTime.Milliseconds())
		// The browser refuses if the document goes meanwhile.
		_, replaced := errors.AsType[*cdp.Error](err)
		if err != nil && !replaced {
			return "", err
		}
		if !replaced && b.await(ctx, 0, idle) || time.Now().After(end) {
			return complaint, t.awaitDocument(ctx, since)
		}
	}
}

// awaitDocument waits for a server's answer, and for a while for the rest of its text.
func (t *Tab) awaitDocument(ctx context.Context, since time.Time) error {
	patience := t.browser.config.StepTimeout
	deadline := time.Now().Add(loadFactor * patience)
	arrived := t.await(ctx, time.Until(deadline), func() bool { return !t.navigating })
	if !arrived && time.Now().After(deadline) {
		return errors.Join(ErrSlow, ErrHung)
	}
	t.await(ctx, time.Until(since.Add(patience)), func() bool { return !t.loading || t.parsed || t.loadBegan.Before(since) })
	return nil
}

func (t *Tab) await(ctx context.Context, limit time.Duration, done func() bool) bool {
	return t.browser.await(ctx, limit, func() bool { return done() || t.Err() != nil })
}
