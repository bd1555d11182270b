package chrome

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-browser/internal/cdp"
	"example.com/toolports.git/tools-browser/internal/page"
)

// MaxTabs bounds a browser's memory, and what a page can open.
const MaxTabs = 16

// The reasons why a tab does not answer.
var (
	ErrHung    = errors.New("the page does not answer")
	ErrCrashed = errors.New("the page crashed")
	ErrGone    = errors.New("the tab was closed")
	ErrDialog  = errors.New("a dialog is open")
)

// A Tab is one page.
type Tab struct {
	// Number is never that of another tab of this browser.
	Number int
	// Shown is the text that the caller last told of, for it to keep here.
	Shown Shown

	browser         *Browser
	target, session string // the target's id is also that of the main frame
	life            context.Context
	end             context.CancelCauseFunc
	refs            page.Refs
	refsDocument    int
	width, height   int

	// These change with events.
	document           int  // counts the documents that it has had
	loading            bool // from the start of a navigation until its load event
	navigating         bool // from its start until it has a document, or is given up
	parsed             bool
	loadBegan, arrived time.Time
	console            []Message
	requests           []*Request
	answered           int             // dialogs that have their answer, and have not closed yet
	chooser            int             // the input whose file chooser is open
	drag               json.RawMessage // what the mouse has picked up
}

// Shown is the text of one document.
type Shown struct {
	Document int
	URL      string
	Lines    []string
}

// attach is called for each new page, which waits until it is told to run.
func (b *Browser) attach(session, target, inContext string) {
	defer b.conn.Send(session, "Runtime.runIfWaitingForDebugger", nil)
	if inContext != b.context {
		return
	}
	if len(b.tabs) >= MaxTabs {
		b.conn.Send("", "Target.closeTarget", cdp.Params{"targetId": target})
		b.news.add("A pop-up was closed, since there are too many tabs.")
		return
	}
	b.lastTab++
	t := &Tab{Number: b.lastTab, browser: b, target: target, session: session, width: 1280, height: 800}
	t.life, t.end = context.WithCancelCause(context.Background())
	b.tabs = append(b.tabs, t)
	for _, domain := range []string{"Page", "Runtime", "Log", "Inspector"} {
		t.send(domain+".enable", nil)
	}
	t.send("Network.enable", cdp.Params{"maxTotalBufferSize": 1, "maxResourceBufferSize": 1, "maxPostDataSize": 1})
	t.send("Page.setInterceptFileChooserDialog", cdp.Params{"enabled": true})
	t.send("Input.setInterceptDrags", cdp.Params{"enabled": true})
	t.send("Emulation.setFocusEmulationEnabled", cdp.Params{"enabled": true})
	t.send("Emulation.setDeviceMetricsOverride", t.metrics())
}

// drop forgets a tab, and fails the commands that wait for it. It needs the lock.
func (b *Browser) drop(t *Tab, why error) {
	t.end(why)
	b.tabs = slices.DeleteFunc(b.tabs, func(other *Tab) bool { return other == t })
	if b.dialog != nil && b.dialog.tab == t {
		b.clearDialog()
	}
}

// Tabs returns the open tabs, the oldest first.
func (b *Browser) Tabs() []*Tab {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.tabs)
}

// NewTab opens a blank tab.
func (b *Browser) NewTab(ctx context.Context) (*Tab, error) {
	if len(b.Tabs()) >= MaxTabs {
		return nil, core.Errorf(core.ErrTooLarge, "%d tabs are open, which is the most; close one", MaxTabs)
	}
	var made struct{ TargetID string }
	if err := b.call(ctx, "Target.createTarget", cdp.Params{"url": "about:blank", "browserContextId": b.context}, &made); err != nil {
		return nil, err
	}
	var tab *Tab
	b.await(ctx, b.config.Patience, func() bool {
		tab = b.find(func(t *Tab) bool { return t.target == made.TargetID })
		return tab != nil
	})
	if tab == nil {
		return nil, ErrGone
	}
	// Commands keep their order, so once this is answered none of a page's events is missed.
	return tab, tab.call(ctx, "Runtime.evaluate", cdp.Params{"expression": "0"}, nil)
}

func (b *Browser) find(matches func(*Tab) bool) *Tab {
	if i := slices.IndexFunc(b.tabs, matches); i >= 0 {
		return b.tabs[i]
	}
	return nil
}

// A Heading is what the browser knows of a tab without asking its page.
type Heading struct{ Title, URL string }

// Heading works even while the page is blocked.
func (t *Tab) Heading(ctx context.Context) (Heading, error) {
	var answer struct{ TargetInfo Heading }
	err := t.browser.call(ctx, "Target.getTargetInfo", cdp.Params{"targetId": t.target}, &answer)
	return answer.TargetInfo, err
}

// Close closes the tab, whatever its page says.
func (t *Tab) Close() {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	t.browser.drop(t, ErrGone)
	t.browser.conn.Send("", "Target.closeTarget", cdp.Params{"targetId": t.target})
}

// Err says why the tab has ended, or is nil.
func (t *Tab) Err() error { return context.Cause(t.life) }

// Raise brings the tab to the front, where alone it is drawn.
func (t *Tab) Raise() { t.send("Page.bringToFront", nil) }

func (t *Tab) send(method string, params cdp.Params) { t.browser.conn.Send(t.session, method, params) }

// call fails with ErrHung if the page does not answer. While a navigation waits for its
// server, the browser holds all commands back, so the page's time starts after that.
func (t *Tab) call(ctx context.Context, method string, params cdp.Params, result any) error {
	b := t.browser
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	began := time.Now()
	go func() {
		for sleep(ctx, b.config.Patience/10) {
			b.mu.Lock()
			navigating, quietSince := t.navigating, t.arrived
			b.mu.Unlock()
			switch {
			case navigating && time.Since(began) > loadFactor*b.config.Patience:
				cancel(errors.Join(ErrSlow, ErrHung))
			case time.Since(began) > (loadFactor+1)*b.config.Patience,
				!navigating && min(time.Since(began), time.Since(quietSince)) > b.config.Patience:
				cancel(ErrHung)
			}
		}
	}()
	return t.callUnlessBlocked(ctx, method, params, result)
}

// sleep reports whether ctx has lasted.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}

// callUnlessBlocked gives up as soon as it is known that no answer will come.
func (t *Tab) callUnlessBlocked(ctx context.Context, method string, params cdp.Params, result any) error {
	b := t.browser
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	b.mu.Lock()
	unblocked := b.unblocked
	b.mu.Unlock()
	for _, other := range []context.Context{t.life, unblocked} {
		if other.Err() != nil {
			return context.Cause(other)
		}
		defer context.AfterFunc(other, func() { cancel(context.Cause(other)) })()
	}
	err := b.conn.Call(ctx, t.session, method, params, result)
	if err != nil && t.Err() != nil {
		return t.Err()
	}
	return err
}

// await returns once done, which is called with the lock, is true, or nothing more can be expected.
func (b *Browser) await(ctx context.Context, limit time.Duration, done func() bool) bool {
	const pause = 5 * time.Millisecond
	for deadline := time.Now().Add(limit); ; time.Sleep(pause) {
		b.mu.Lock()
		finished, blocked := done(), b.dialog != nil
		b.mu.Unlock()
		if finished || blocked || ctx.Err() != nil || b.Ended() || time.Now().After(deadline) {
			return finished
		}
	}
}

// Recover is called after [ErrHung]. It stops what each tab is loading, closes those
// that still do not answer, and returns them. Several may share the process that hangs.
func (b *Browser) Recover(ctx context.Context) (closed []*Tab) {
	probe, cancel := context.WithTimeoutCause(ctx, b.config.Patience/3, ErrHung)
	defer cancel()
	tabs := b.Tabs()
	answers := make([]chan error, len(tabs))
	for i, t := range tabs {
		answers[i] = make(chan error, 1)
		t.send("Page.stopLoading", nil)
		go func() {
			answers[i] <- t.callUnlessBlocked(probe, "Runtime.evaluate", cdp.Params{"expression": "0"}, nil)
		}()
	}
	for i, t := range tabs {
		if errors.Is(<-answers[i], ErrHung) {
			t.Close()
			closed = append(closed, t)
		}
	}
	_ = b.call(ctx, "Browser.getVersion", nil, nil) // it ends a browser that hangs itself
	return closed
}

// A View is a page, as one tab showed it.
type View struct {
	*page.Page
	// Document tells it from the tab's other documents.
	Document int
	tab      *Tab
}

// Look returns what the tab shows now.
func (t *Tab) Look(ctx context.Context) (*View, error) {
	for {
		document := t.currentDocument()
		var snapshot json.RawMessage
		err := t.call(ctx, "DOMSnapshot.captureSnapshot", cdp.Params{"computedStyles": page.Styles}, &snapshot)
		if t.currentDocument() != document && ctx.Err() == nil {
			continue // it cannot be told which of the two the snapshot has
		}
		if err != nil {
			return nil, err
		}
		return t.view(ctx, snapshot, document)
	}
}

func (t *Tab) view(ctx context.Context, snapshot []byte, document int) (*View, error) {
	const growth = 10 // of a snapshot, as it becomes a tree and text
	release, err := core.Reserve(ctx, growth*int64(len(snapshot)))
	if err != nil {
		return nil, err
	}
	defer release()
	p, err := page.Parse(snapshot)
	if err != nil {
		return nil, err
	}
	if t.refs.Next == nil || t.refsDocument != document {
		t.refs, t.refsDocument = page.Refs{Next: t.browser.config.NextRef}, document
	}
	t.refs.Assign(p)
	return &View{Page: p, Document: document, tab: t}, nil
}

func (t *Tab) currentDocument() int {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	return t.document
}

// Use notes that a control is being acted on.
func (v *View) Use(c *page.Control) { v.tab.refs.Use(c) }

// MayReturn reports whether a ref that is not on the page is that of a hidden control.
func (v *View) MayReturn(ref int) bool { return v.tab.refs.Hidden(v.Page, ref) }
