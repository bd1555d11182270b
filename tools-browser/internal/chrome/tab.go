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
	navigating         bool // from its request until it has a document, or is given up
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
	b.await(ctx, b.config.StepTimeout, func() bool {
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
