package httptools

import (
	"net/http"
	"net/http/cookiejar"
	"slices"
	"strings"

	"example.com/toolports.git/tools-http/internal/weburl"
)

// chainCookies returns what req's own origin set in the redirects that led to req.
// Nothing is stored, so no cookie reaches another call or another origin.
func (t *transport) chainCookies(req *http.Request, leftOrigin bool) []*http.Cookie {
	var chain []*http.Response
	for r := req; previous(r) != nil; r = previous(r) {
		chain = append(chain, r.Response) //nolint:bodyclose // the client has closed it
	}
	if len(chain) == 0 {
		return nil
	}
	slices.Reverse(chain)
	origin := weburl.Origin(req.URL)
	fromOrigin := func(resp *http.Response) bool { return weburl.Origin(resp.Request.URL) == origin }
	if leftOrigin && t.isSignedIn(chain[0].Request) {
		// A cookie that answered a credential is as good as one, and another origin chose this URL.
		for len(chain) > 0 && fromOrigin(chain[0]) {
			chain = chain[1:]
		}
	}
	jar, _ := cookiejar.New(nil) // it has no error to give
	for _, resp := range chain {
		if fromOrigin(resp) {
			jar.SetCookies(resp.Request.URL, resp.Cookies())
		}
	}
	return jar.Cookies(req.URL)
}

// isSignedIn reports whether a chain's first request had a credential, or a header
// of the caller's that may be one.
func (t *transport) isSignedIn(first *http.Request) bool {
	for name := range first.Header {
		if !portableHeader(name) {
			return true
		}
	}
	return t.credentials.byOrigin[weburl.Origin(first.URL)] != nil
}

// addCookies puts cookies in a request's header, in place of any of the same name.
func addCookies(header http.Header, cookies []*http.Cookie) {
	if len(cookies) == 0 {
		return
	}
	var pairs []string
	isNew := map[string]bool{}
	for _, c := range cookies {
		pairs = append(pairs, c.String())
		isNew[c.Name] = true
	}
	for pair := range strings.SplitSeq(strings.Join(header.Values("Cookie"), ";"), ";") {
		pair = strings.TrimSpace(pair)
		if name, _, _ := strings.Cut(pair, "="); pair != "" && !isNew[name] {
			pairs = append(pairs, pair)
		}
	}
	header.Set("Cookie", strings.Join(pairs, "; "))
}
