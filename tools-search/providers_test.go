package searchtools

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
)

// Each service's documented request and answers. The item is the same page in all.
var services = []struct {
	kind, header, request string
	found, empty          string
	dated                 bool
}{
	{
		"brave", "X-Subscription-Token: " + key,
		`GET /res/v1/web/search?count=3&freshness=pw&q=%21go+site%3Aa.test&text_decorations=false `,
		`{"type":"search","web":{"results":[{"title":"T","url":"https://a.test/x","description":"<strong>S</strong>","page_age":"2024-03-10T00:00:00","profile":{"name":"a.test"}}]}}`,
		`{"type":"search","query":{"original":"go"}}`, true,
	},
	{
		"tavily", "Authorization: Bearer " + key,
		`POST /search {"query":"!go","max_results":3,"time_range":"week","include_domains":["a.test"],"include_published_date":true}`,
		`{"results":[{"title":"T","url":"https://a.test/x","content":"S","score":0.9,"published_date":"Sun, 10 Mar 2024 00:00:00 GMT"}]}`,
		`{"results":[]}`, true,
	},
	{
		"serper", "X-Api-Key: " + key,
		`POST /search {"q":"!go site:a.test","num":3,"tbs":"qdr:w"}`,
		`{"organic":[{"title":"T","link":"https://a.test/x","snippet":"S","date":"Mar 10, 2024"}]}`,
		`{"searchParameters":{"q":"go"}}`, true,
	},
	{
		"exa", "X-Api-Key: " + key,
		`POST /search {"query":"!go","numResults":3,"startPublishedDate":"TIME","includeDomains":["a.test"],"contents":{"highlights":true}}`,
		`{"results":[{"title":null,"url":"https://a.test/x","highlights":["S"],"publishedDate":null},{"title":"T","url":"http://www.a.test/x/?utm_source=z#f","publishedDate":"2024-03-10T00:00:00.000Z"}]}`,
		`{"results":[]}`, true,
	},
	{
		"firecrawl", "Authorization: Bearer " + key,
		`POST /v2/search {"query":"!go","limit":3,"tbs":"qdr:w","includeDomains":["a.test"],"highlights":false}`,
		`{"success":true,"data":{"web":[7,{"title":"T","url":"https://a.test/x","description":"S"}]}}`,
		`{"success":true,"data":{}}`, false,
	},
	{
		"searxng", "Authorization: ",
		`GET /search?format=json&q=%22%21go%22+site%3Aa.test&time_range=week `,
		`{"results":[{"title":"T","url":"https://a.test/x","content":"S","publishedDate":"2024-03-10T00:00:00"}],"unresponsive_engines":[["one","timeout"]]}`,
		`{"results":[],"unresponsive_engines":[]}`, true,
	},
	{
		"duckduckgo", "Authorization: ",
		`GET /?format=json&no_html=1&no_redirect=1&q=%22%21go%22&skip_disambig=1&t=toolports `,
		`{"Heading":"Go","AbstractURL":"https://b.test/","RelatedTopics":[{"Name":"More","Topics":[{"FirstURL":"https://a.test/x","Text":"T - S"}]}]}`,
		`{"Heading":"","AbstractURL":"","Results":[],"RelatedTopics":[]}`, false,
	},
}

func TestEachProvider(t *testing.T) {
	if len(services) != len(Kinds()) {
		t.Fatal("a provider has no test")
	}
	for _, c := range services {
		t.Run(c.kind, func(t *testing.T) {
			args := SearchArgs{Query: "!go", Count: 3, Freshness: FreshnessWeek, Domains: Domains{"https://www.A.test/"}}
			m := newMock(t, c.kind, answer(200, c.found))
			got, err := newSearcher(t, Options{}, m).Search(t.Context(), args)
			want := Result{Title: "T", URL: "https://a.test/x", Snippet: "S", Source: "a.test"}
			if c.dated {
				want.PublishedAt = time.Date(2024, 3, 10, 0, 0, 0, 0, time.UTC)
			}
			if err != nil || !reflect.DeepEqual(got.Results, []Result{want}) {
				t.Fatalf("got %v, %v", got, err)
			}
			if says := strings.Contains(got.String(), "freshness was not applied"); says != (c.kind == "duckduckgo") {
				t.Errorf("the notes are %q", got.Notes)
			}
			sent := m.last.Load()
			name, value, _ := strings.Cut(c.header, ": ")
			if line := regexp.MustCompile(`\d{4}-[\d:T-]+Z`).ReplaceAllString(sent.line, "TIME"); line != c.request || sent.header.Get(name) != value {
				t.Errorf("sent %s\n%v", line, sent.header)
			}
			got, err = newSearcher(t, Options{}, newMock(t, c.kind, answer(200, c.empty))).Search(t.Context(), args)
			if err != nil || !strings.HasPrefix(got.String(), "No results") {
				t.Errorf("an empty answer gave %v, %v", got, err)
			}
			for _, body := range []string{"", "{}", "null", `<form id="challenge-form">`, `{"error":"busy"}`, c.found[:40]} {
				if got, err := newSearcher(t, Options{}, newMock(t, c.kind, answer(200, body))).Search(t.Context(), args); !errors.Is(err, core.ErrUnavailable) {
					t.Errorf("%q gave %v, %v", body, got, err)
				}
			}
		})
	}
}

func TestEachProvidersErrors(t *testing.T) {
	const refused, quota, limited, rejected = "refused the key", "quota", "rate limit", "rejected the query"
	for _, c := range []struct {
		kind    string
		handler http.HandlerFunc
		want    string
		rest    time.Duration
	}{
		{"brave", answer(422, `{"error":{"code":"SUBSCRIPTION_TOKEN_INVALID","detail":"bad `+key+`"}}`), refused + " or the access (HTTP 422): bad [redacted]", longRest},
		{"brave", answer(422, `{"error":{"code":"VALIDATION"}}`), rejected, 0},
		{"brave", answer(429, `{"error":{"code":"RATE_LIMITED"}}`, "X-RateLimit-Limit: 1, 0", "X-RateLimit-Remaining: 0, 0", "X-RateLimit-Reset: 1, 5000"), limited, time.Second},
		{"brave", answer(429, `{"error":{"code":"QUOTA_LIMITED"}}`, "X-RateLimit-Remaining: 1, 0", "X-RateLimit-Reset: 1, 5000"), quota, 5000 * time.Second},
		{"tavily", answer(401, `{"detail":{"error":"Unauthorized"}}`), "Unauthorized", longRest},
		{"tavily", answer(432, `{}`), quota, longRest},
		{"tavily", answer(403, `{"detail":{"error":"Account is blocked"}}`), refused + " or the access (HTTP 403): Account is blocked", longRest},
		{"tavily", answer(429, `{"error":{"message":"slow down","retry_after_seconds":40}}`), "slow down", 40 * time.Second},
		{"serper", answer(403, `{"message":"Unauthorized.","statusCode":403}`), refused, longRest},
		{"serper", answer(400, `{"message":"Not enough credits"}`), quota, longRest},
		{"exa", answer(402, `{"error":"pay","tag":"NO_MORE_CREDITS"}`), quota, longRest},
		{"exa", answer(429, ``, "Retry-After: 1e99"), limited, 24 * time.Hour},
		{"firecrawl", answer(408, `{"success":false,"error":"Request timed out"}`), "timed out", shortRest},
		{"searxng", answer(403, `<html>`), "search.formats", longRest},
		{"searxng", answer(429, `Too Many Requests`), "server.limiter to false, or add this host to botdetection.ip_lists.pass_ip in limiter.toml", longRest},
		{"searxng", answer(429, `IP is on BLOCKLIST - x`), "server.limiter", longRest},
		{"searxng", answer(429, `<html>429 Too Many Requests, says a proxy`), limited, shortRest},
		{"searxng", answer(200, `{"results":[],"unresponsive_engines":[["one","Suspended: CAPTCHA"],["two","timeout"]]}`), "two: timeout", shortRest},
		{"searxng", answer(200, `{"results":[{"title":"no link"}]}`), "usable link", shortRest},
		{"searxng", answer(200, strings.Repeat(" ", 5<<20)), "over 4 MiB", shortRest},
		{"duckduckgo", answer(202, `<html>`), limited, shortRest},
	} {
		_, err := newSearcher(t, Options{}, newMock(t, c.kind, c.handler)).Search(t.Context(), SearchArgs{Query: "go"})
		if e, ok := errors.AsType[*core.Error](err); !ok || !strings.Contains(e.Message, c.want) || e.RetryAfter != c.rest || strings.Contains(fmt.Sprintf("%#v", e), key) {
			t.Errorf("%s: got %#v, want %q and %v", c.kind, err, c.want, c.rest)
		}
	}
}

func TestSuspendedEngineIsNoOutage(t *testing.T) {
	s := newSearcher(t, Options{}, newMock(t, "searxng", answer(200, `{"results":[],"unresponsive_engines":[["one","Suspended: CAPTCHA"]]}`)))
	for _, query := range []string{"first", "second, with no rest between"} {
		search(t, s, query, "", "No results from searxng.\n[some engines failed: one: Suspended: CAPTCHA]")
	}
}

func TestBraveQueryFits(t *testing.T) {
	m := newMock(t, "brave", answer(200, services[0].found))
	s := newSearcher(t, Options{}, m)
	search(t, s, strings.Repeat("w ", 51), core.ErrInvalidInput, "at most 50 words")
	if m.last.Load() != nil {
		t.Error("a query that is too long was sent")
	}
	for text, fits := range map[string]bool{
		strings.Repeat("w ", 47): true, strings.Repeat("w ", 48): false,
		strings.Repeat("é", 371): true, strings.Repeat("é", 372): false,
	} {
		got, err := s.Search(t.Context(), SearchArgs{Query: text, Domains: Domains{"a.test", "b.test"}})
		if err != nil || len(got.Results) != 1 || strings.Contains(m.last.Load().line, "site") != fits || strings.Contains(got.String(), "did not fit") == fits {
			t.Errorf("%d bytes: sent %s, got %v, %v", len(text), m.last.Load().line, got, err)
		}
	}
}

func TestDuckDuckGoAnswersWith202(t *testing.T) {
	m := newMock(t, "duckduckgo", answer(202, `{"Heading":"Go","AbstractURL":"https://a.test/","RelatedTopics":[]}`))
	search(t, newSearcher(t, Options{}, m), "go", "", "https://a.test/")
}

func TestOlderFirecrawl(t *testing.T) {
	var m *mock
	m = newMock(t, "firecrawl", func(w http.ResponseWriter, r *http.Request) {
		if m.last.Load().line != `POST /v2/search {"query":"go site:a.test","limit":8}` {
			answer(400, `{"success":false,"error":"Invalid request body","details":[{"code":"unrecognized_keys","keys":["highlights"]}]}`)(w, r)
			return
		}
		answer(200, `{"success":true,"data":{"web":[{"title":"T","url":"https://a.test/x"}]}}`)(w, r)
	})
	s := newSearcher(t, Options{}, m)
	search(t, s, `{"query":"go","domains":["a.test"]}`, "", "https://a.test/x")
	search(t, s, "refused both ways", core.ErrInvalidInput, "Invalid request body")
}

func TestKeylessTiers(t *testing.T) {
	for kind, mode := range map[string]string{"tavily": "keyless", "firecrawl": ""} {
		m := newMock(t, kind, answer(200, `{"success":true,"results":[]}`))
		m.Key = ""
		search(t, newSearcher(t, Options{}, m), "go", "", "No results")
		if h := m.last.Load().header; h["Authorization"] != nil || h.Get("X-Tavily-Access-Mode") != mode {
			t.Errorf("%s got %v", kind, h)
		}
	}
}

// TestLive spends one search of each real account whose key is set, such as
// TOOLPORTS_LIVE_BRAVE_API_KEY. The prefix keeps an everyday key from being used.
func TestLive(t *testing.T) {
	for _, kind := range Kinds() {
		if KeyVariable(kind) == "" {
			continue
		}
		t.Run(kind, func(t *testing.T) {
			variable := "TOOLPORTS_LIVE_" + KeyVariable(kind)
			if os.Getenv(variable) == "" {
				t.Skip(variable, "is not set")
			}
			s, err := New([]Provider{{Kind: kind, Key: os.Getenv(variable)}}, Options{})
			if err != nil {
				t.Fatal(err)
			}
			defer s.Close()
			got, err := s.Search(t.Context(), SearchArgs{Query: "Go language specification", Domains: Domains{"go.dev"}})
			if err != nil || len(got.Results) == 0 || got.Results[0].Snippet == "" {
				t.Errorf("got %v, %v", got, err)
			}
		})
	}
}
