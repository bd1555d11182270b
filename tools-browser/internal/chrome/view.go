package chrome

import (
	"context"
	"encoding/json"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-browser/internal/cdp"
	"example.com/toolports.git/tools-browser/internal/page"
)

// A View is a page, as one tab showed it.
type View struct {
	*page.Page
	// Document tells it from the tab's other documents.
	Document int
	tab      *Tab
}

// Look returns what the tab shows now.
func (t *Tab) Look(ctx context.Context) (*View, error) {
	view, err := t.snapshot(ctx)
	if err != nil || len(view.LazyFrames) == 0 {
		return view, err
	}
	for _, frame := range view.LazyFrames {
		_ = t.runInFrame(ctx, frame, "layOutAll", nil) // the next snapshot meets the same failure, if it matters
	}
	return t.snapshot(ctx)
}

func (t *Tab) snapshot(ctx context.Context) (*View, error) {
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
