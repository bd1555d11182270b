package httptools

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/toolports.git/core"
)

// shownHeaders are those that a model needs for its next request. The list is
// fixed, since any other header could hold a session, as Set-Cookie does.
var shownHeaders = []struct {
	name     string
	maxBytes int
}{
	{"Location", 2000}, {"Link", 2000}, {"Retry-After", 100}, {"ETag", 200},
	{"Content-Range", 100}, {"Allow", 100}, {"WWW-Authenticate", 300},
}

// shownHeader returns the part of a response's header that a [Page] holds, or nil.
func (w *Web) shownHeader(ctx context.Context, all http.Header) (shown http.Header) {
	for _, h := range shownHeaders {
		value := w.transport.credentials.redact(strings.Join(all.Values(h.name), ", "))
		if h.name == "Link" && value != "" {
			value = withoutLoadingHints(value)
		}
		value = strings.Join(strings.Fields(value), " ")
		if value == "" {
			continue
		}
		if shown == nil {
			shown = http.Header{}
		}
		// Under a small output limit, the body still gets its share.
		shown.Set(h.name, core.Clip(value, min(h.maxBytes, core.OutputLimit(ctx)/16)))
	}
	return shown
}

var (
	oneLink     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<[^>]*>[^<]*`) })
	loadingHint = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)>.*;\s*rel\s*=\s*"?(preload|modulepreload|prefetch|preconnect|dns-prefetch|stylesheet)\b`)
	})
)

// withoutLoadingHints drops the links that only tell a browser what to load early.
// Sites send dozens, which would crowd out a link to the next page.
func withoutLoadingHints(links string) string {
	kept := slices.DeleteFunc(oneLink().FindAllString(links, -1), loadingHint().MatchString)
	return strings.TrimRight(strings.Join(kept, ""), ", ")
}
