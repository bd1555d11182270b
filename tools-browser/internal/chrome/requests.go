package chrome

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-browser/internal/cdp"
)

// A Request is one that a tab made.
type Request struct {
	Method, URL string
	// Kind is such as "document", "script" or "fetch".
	Kind string
	// Status is zero until there is an answer.
	Status int
	// Failure is the browser's name for what went wrong, if anything did.
	Failure string

	id, frame string
	began     time.Time
	finished  bool
}

func (r Request) String() string {
	outcome := cmp.Or(r.Failure, "pending")
	if r.Status != 0 {
		outcome = fmt.Sprint(r.Status)
	}
	return fmt.Sprintf("%s %s %s (%s)", outcome, r.Method, r.URL, r.Kind)
}

// Requests returns the tab's latest requests.
func (t *Tab) Requests() (all []Request) {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	for _, r := range t.requests {
		all = append(all, *r)
	}
	return all
}

// LastDocument returns the tab's latest request for a page of its own, after any redirect.
func (t *Tab) LastDocument() Request {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	return *t.lastDocument()
}

func (t *Tab) lastDocument() *Request {
	for _, r := range slices.Backward(t.requests) {
		if r.Kind == "document" && r.frame == t.target {
			return r
		}
	}
	return new(Request)
}

func (t *Tab) followRequest(e cdp.Event) {
	type response struct{ Status int }
	p := decode[struct {
		RequestID, FrameID, Type, ErrorText, URL string
		Request                                  struct{ Method, URL string }
		Response, RedirectResponse               response
	}](e)
	known := new(Request)
	for _, r := range slices.Backward(t.requests) {
		if r.id == p.RequestID {
			known = r
			break
		}
	}
	switch e.Method {
	case "Network.requestWillBeSent", "Network.webSocketCreated":
		known.Status, known.finished = p.RedirectResponse.Status, true
		address := cmp.Or(p.Request.URL, p.URL)
		if !strings.HasPrefix(address, "http") && !strings.HasPrefix(address, "ws") {
			return
		}
		t.navigating = t.navigating || p.Type == "Document" && p.FrameID == t.target
		t.requests = keepLatest(t.requests, &Request{
			Method: core.Clip(cmp.Or(p.Request.Method, "GET"), 20), URL: strings.Clone(core.Clip(address, maxNewsBytes)),
			Kind: strings.ToLower(cmp.Or(p.Type, "websocket")), id: p.RequestID, frame: p.FrameID, began: time.Now(),
		})
	case "Network.loadingFinished", "Network.loadingFailed":
		known.Failure, known.finished = p.ErrorText, true
		if p.ErrorText != "" && known == t.lastDocument() { // as when it turns out to be a download
			t.navigating = false
		}
	default:
		known.Status = p.Response.Status
		// A body that the script never reads is never reported as finished.
		known.finished = known.finished || known.Kind == "fetch"
	}
}

// fetching reports whether the page waits for something that it has asked for since
// then, and that may change its text. An older request is likely to be a long poll.
func (t *Tab) fetching(since time.Time) bool {
	return slices.ContainsFunc(t.requests, func(r *Request) bool {
		return !r.finished && r.began.After(since) && slices.Contains([]string{"document", "script", "stylesheet", "fetch", "xhr"}, r.Kind)
	})
}
