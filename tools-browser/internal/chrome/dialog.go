package chrome

import (
	"context"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-browser/internal/cdp"
)

// A Dialog is a page's question. Type is "confirm" or "prompt".
type Dialog struct {
	Type, Message, DefaultPrompt string
	tab                          *Tab
}

// openDialog keeps only a dialog that leaves a choice, and only one at a time.
func (t *Tab) openDialog(d Dialog) {
	b := t.browser
	d.Message, d.tab = core.Clip(d.Message, 500), t
	switch {
	case d.Type == "alert":
		b.news.add("alert, accepted: %q", d.Message)
		b.alerted = true
		t.answer(true, "")
	case d.Type == "beforeunload":
		b.news.add("The page warned of unsaved changes, and was left.")
		t.answer(true, "")
	case b.dialog != nil:
		b.news.add("%s, dismissed since another dialog is open: %q", d.Type, d.Message)
		t.answer(false, "")
	default:
		b.dialog = &d
		b.block(ErrDialog)
	}
}

func (t *Tab) answer(accept bool, text string) {
	t.answered++
	t.send("Page.handleJavaScriptDialog", cdp.Params{"accept": accept, "promptText": text})
}

func (b *Browser) clearDialog() {
	b.dialog = nil
	b.unblocked, b.block = context.WithCancelCause(context.Background())
}

// Dialog returns the open dialog, or nil. It waits for one for at most limit.
func (b *Browser) Dialog(ctx context.Context, limit time.Duration) (open *Dialog) {
	b.await(ctx, limit, func() bool {
		open = b.dialog
		return open != nil
	})
	return open
}

// Answer closes the dialog.
func (d *Dialog) Answer(accept bool, text string) {
	b := d.tab.browser
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.dialog == d {
		b.clearDialog()
		d.tab.answer(accept, text)
	}
}

// TakeAlerted reports whether an alert has been accepted since it was last called.
func (b *Browser) TakeAlerted() (alerted bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	alerted, b.alerted = b.alerted, false
	return alerted
}
