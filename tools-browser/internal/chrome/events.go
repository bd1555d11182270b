package chrome

import (
	"encoding/json"
	"fmt"
	"slices"

	"example.com/toolports.git/tools-browser/internal/cdp"
)

// News is what has happened beside the page's text. The page wrote much of it.
type News struct {
	Lines []string
	// More counts the lines that there was no room for.
	More int
}

const maxNews = 12

func (n *News) add(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	switch {
	case slices.Contains(n.Lines, line):
	case len(n.Lines) < maxNews:
		n.Lines = append(n.Lines, line)
	default:
		n.More++
	}
}

// TakeNews returns what has happened since it was last called.
func (b *Browser) TakeNews() News {
	b.mu.Lock()
	defer b.mu.Unlock()
	news := b.news
	b.news = News{}
	return news
}

// decode leaves out what does not fit the type.
func decode[T any](e cdp.Event) (params T) {
	_ = json.Unmarshal(e.Params, &params)
	return params
}

func (b *Browser) handle(e cdp.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if t := b.find(func(t *Tab) bool { return t.session == e.Session }); t != nil {
		t.handle(e)
		return
	}
	type target struct {
		SessionID  string
		TargetInfo struct{ TargetID, BrowserContextID string }
	}
	switch e.Method {
	case "Target.attachedToTarget":
		p := decode[target](e)
		b.attach(p.SessionID, p.TargetInfo.TargetID, p.TargetInfo.BrowserContextID)
	case "Target.detachedFromTarget":
		session := decode[target](e).SessionID
		if t := b.find(func(t *Tab) bool { return t.session == session }); t != nil {
			b.drop(t, ErrGone)
		}
	case "Browser.downloadWillBegin":
		b.beginDownload(e)
	case "Browser.downloadProgress":
		b.followDownload(e)
	}
}

func (t *Tab) handle(e cdp.Event) {
	b := t.browser
	switch e.Method {
	case "Inspector.targetCrashed":
		b.drop(t, ErrCrashed)
		b.conn.Send("", "Target.closeTarget", cdp.Params{"targetId": t.target})
		b.news.add("Tab %d crashed, and is closed.", t.Number)
	case "Page.javascriptDialogOpening":
		t.openDialog(decode[Dialog](e))
	case "Page.javascriptDialogClosed":
		if b.dialog != nil && b.dialog.tab == t && t.answered == 0 {
			b.clearDialog()
		}
		t.answered = max(t.answered-1, 0)
	case "Page.fileChooserOpened":
		t.chooser = decode[struct{ BackendNodeID int }](e).BackendNodeID
	case "Input.dragIntercepted":
		t.drag = decode[struct{ Data json.RawMessage }](e).Data
	case "Runtime.consoleAPICalled", "Runtime.exceptionThrown", "Log.entryAdded":
		t.log(message(e))
	case "Network.requestWillBeSent", "Network.webSocketCreated", "Network.responseReceived",
		"Network.webSocketHandshakeResponseReceived", "Network.loadingFinished", "Network.loadingFailed":
		t.followRequest(e)
	default:
		t.followNavigation(e)
	}
}
