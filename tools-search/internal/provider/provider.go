// Package provider speaks the search services' APIs. Each is one file that
// returns a [Kind], and one line in [Kinds].
package provider

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"
)

// Kinds returns every service.
func Kinds() []Kind {
	return []Kind{brave(), tavily(), serper(), exa(), firecrawl(), searxng(), duckduckgo()}
}

// A Kind is one service's API.
type Kind struct {
	Name string
	// BaseURL is the hosted service, if there is one, and Path is added to it.
	BaseURL, Path string
	// KeyVariable is where the key is usually kept, or "" if none is taken.
	KeyVariable string
	KeyOptional bool
	// PerSecond is a rate that the hosted service's smallest plan should bear.
	PerSecond   float64
	NoFreshness bool
	// MaxCount, if not zero, is the most results that the service is asked for.
	MaxCount int
	// MaxWords, if not zero, limits a query with its site: operators, as MaxQueryRunes then does too.
	MaxWords int
	// Caveat says how the service falls short of a web search.
	Caveat string

	request func(q Query, key string) request
	// olderRequest, if set, may return the request for an older server, given its refusal.
	olderRequest func(q Query, key string, status int, body string) (request, bool)
	// alsoOK is a status besides 200 that may come with an answer.
	alsoOK int
	// parse reports false for JSON that is not an answer.
	parse func(body []byte) (Answer, bool)
	// trouble, if set, overrides what a status usually means. It may return zero.
	trouble func(status int, body string) Trouble
	// refusalHints explain, by its status, a refusal that comes with no message.
	refusalHints map[int]string
}

// MaxQueryRunes is the longest query that every service accepts.
const MaxQueryRunes = 400

// fits reports whether the service accepts a query's text.
func (k Kind) fits(text string) bool {
	return k.MaxWords == 0 || len(strings.Fields(text)) <= k.MaxWords && utf8.RuneCountInString(text) <= MaxQueryRunes
}

// SendsDomains reports whether the query has room for its domains.
func (k Kind) SendsDomains(q Query) bool { return k.fits(q.withSites(q.Text)) }

// A Query is what to search for.
type Query struct {
	Text      string
	Count     int
	Freshness string // "", "day", "week", "month" or "year"
	Domains   []string
}

// Since returns the earliest date that the query's freshness admits.
func (q Query) Since(now time.Time) time.Time {
	days := map[string]int{"day": 1, "week": 7, "month": 31, "year": 366}[q.Freshness]
	return now.AddDate(0, 0, -days)
}

// withSites returns text with the domains as site: operators.
func (q Query) withSites(text string) string {
	switch len(q.Domains) {
	case 0:
		return text
	case 1:
		return text + " site:" + q.Domains[0]
	}
	return text + " (site:" + strings.Join(q.Domains, " OR site:") + ")"
}

// period returns the freshness as a prefix and its first letter, or "".
func (q Query) period(prefix string) string {
	if q.Freshness == "" {
		return ""
	}
	return prefix + q.Freshness[:1]
}

// A request is a GET with params, or a POST of body as JSON.
type request struct {
	header http.Header
	params url.Values
	body   any
}

func bearer(key string) http.Header {
	if key == "" {
		return http.Header{}
	}
	return http.Header{"Authorization": {"Bearer " + key}}
}

// An Answer is a service's results, as it wrote them.
type Answer struct {
	Items []Item
	// Failures names the engines behind the service that did not answer.
	Failures []string
	// Suspended names the engines that were not asked, since they failed earlier.
	Suspended []string
}

// An Item is one result. Any field may be empty.
type Item struct {
	Title, URL, Snippet, Date, Source string
}

// list is a JSON array in which a field of the wrong type is left empty, so
// that one bad item does not lose the rest. It is nil if the array is absent.
type list[T any] []T

func (l *list[T]) UnmarshalJSON(data []byte) error {
	var raw []json.RawMessage
	if err := json.Unmarshal(data, &raw); err != nil || raw == nil {
		return err
	}
	*l = make(list[T], len(raw))
	for i := range raw {
		_ = json.Unmarshal(raw[i], &(*l)[i])
	}
	return nil
}

func (l list[T]) answer(item func(T) Item) Answer {
	var a Answer
	for _, raw := range l {
		a.Items = append(a.Items, item(raw))
	}
	return a
}
