package httptools

import (
	"fmt"
	"net/http"
	"testing"
)

// cookieSite sets the cookie "set" of each request, and goes on to "next", or else shows the cookies that it got.
func cookieSite(w http.ResponseWriter, r *http.Request) {
	if cookie := r.URL.Query().Get("set"); cookie != "" {
		w.Header().Set("Set-Cookie", cookie)
	}
	if next := r.URL.Query().Get("next"); next != "" {
		http.Redirect(w, r, next, http.StatusFound)
		return
	}
	fmt.Fprintf(w, "cookies(%s)", r.Header.Get("Cookie"))
}

func TestCookiesLastForOneChainAndOrigin(t *testing.T) {
	w, _ := serve(t, Options{}, cookieSite)
	for _, c := range [][2]string{
		{"http://a.test/?set=k=1&next=/", "cookies(k=1)"},
		{"http://a.test/", "cookies()"},
		{"http://a.test/?set=k=1&next=/?set=k=2%26next=/", "cookies(k=2)"},
		{"http://a.test/?set=k=1&next=/?set=k=%253BMax-Age=0%26next=/", "cookies()"},
		{"http://a.test/?set=k=1%3BPath=/x&next=/y", "cookies()"},
		{"http://a.test/?set=k=1&next=http://b.test/", "cookies()"},
		{"http://a.test/?set=k=1&next=http://a.test:8080/", "cookies()"},
		{"http://b.test/?set=k=1%3BDomain=a.test&next=http://a.test/", "cookies()"},
		{"http://a.test/?set=k=1&next=http://b.test/?next=http://a.test/", "cookies(k=1)"},
	} {
		get(t, w, c[0], "", c[1])
	}
	call(t, w, "http_get", `{"url": "http://a.test/?set=k=2&next=/", "headers": ["Cookie: k=1; mine=3"]}`, "", "cookies(k=2; mine=3)")
}

func TestAnotherOriginCannotSpendASignedInCookie(t *testing.T) {
	w, _ := serve(t, Options{Credentials: []Credential{{Origin: "http://a.test", Value: "hunter22hunter22"}}}, cookieSite)
	get(t, w, "http://a.test/?set=k=1&next=/", "", "cookies(k=1)")
	get(t, w, "http://a.test/?set=k=1&next=http://b.test/?next=http://a.test/", "", "cookies()")
}
