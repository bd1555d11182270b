package searchtools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.com/toolports.git/core"
)

const (
	key      = "k3y-CANARY"
	oneFound = `{"results":[{"title":"T","url":"https://a.test/"}]}`
)

// A mock is a provider on loopback.
type mock struct {
	Provider
	last atomic.Pointer[sent]
}

type sent struct {
	line   string
	header http.Header
}

func newMock(t *testing.T, kind string, handler http.HandlerFunc) *mock {
	m := &mock{Provider: Provider{Kind: kind, Key: key}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m.last.Store(&sent{fmt.Sprintf("%s %s %s", r.Method, r.URL, body), r.Header})
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	m.BaseURL = server.URL
	return m
}

func answer(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for _, header := range headers {
			name, value, _ := strings.Cut(header, ": ")
			w.Header().Set(name, value)
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func newSearcher(t *testing.T, opts Options, mocks ...*mock) *Searcher {
	t.Helper()
	var providers []Provider
	for _, m := range mocks {
		providers = append(providers, m.Provider)
	}
	s, err := New(providers, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

// search runs the tool on a query or a JSON input, and checks its code and text.
func search(t *testing.T, s *Searcher, input string, code core.Code, want string) {
	t.Helper()
	if !strings.HasPrefix(input, "{") {
		input = fmt.Sprintf(`{"query": %q}`, input)
	}
	res, err := s.Tools()[0].Execute(t.Context(), core.Call{Input: []byte(input)})
	if core.CodeOf(err) != code || !strings.Contains(res.Text, want) {
		t.Errorf("%.80s: want %q and %q, got:\n%s", input, code, want, res.Text)
	}
}

// A pair is the providers "first" and "second", served with no socket, so that
// tests of timing can run on synctest's clock.
type pair struct {
	*Searcher
	first    http.HandlerFunc
	requests atomic.Int64 // to the first
}

func (p *pair) RoundTrip(r *http.Request) (*http.Response, error) {
	handler, w := answer(200, oneFound), httptest.NewRecorder()
	if r.Host == "first.test" {
		p.requests.Add(1)
		handler = p.first
	}
	handler(w, r)
	if r.Context().Err() != nil {
		return nil, r.Context().Err()
	}
	return w.Result(), nil
}

func withPair(t *testing.T, opts Options, first http.HandlerFunc, test func(*testing.T, *pair)) {
	synctest.Test(t, func(t *testing.T) {
		p := &pair{first: first}
		opts.Transport = p
		named := func(alias string) *mock {
			return &mock{Provider: Provider{Kind: "exa", Alias: alias, Key: key, BaseURL: "http://" + alias + ".test", PerSecond: 1}}
		}
		p.Searcher = newSearcher(t, opts, named("first"), named("second"))
		test(t, p)
	})
}

func (p *pair) expect(t *testing.T, requests int64) {
	t.Helper()
	if got := p.requests.Load(); got != requests {
		t.Errorf("the first provider got %d requests, want %d", got, requests)
	}
}

func slow(d time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(d):
			fmt.Fprint(w, oneFound)
		case <-r.Context().Done():
		}
	}
}

func TestFailoverAndRest(t *testing.T) {
	for rest, failing := range map[time.Duration]http.HandlerFunc{
		shortRest: slow(time.Hour), longRest: answer(401, ""), time.Minute: answer(429, "", "Retry-After: 60"),
	} {
		withPair(t, Options{}, failing, func(t *testing.T, p *pair) {
			search(t, p.Searcher, "a", "", "[first failed")
			time.Sleep(rest - time.Second)
			search(t, p.Searcher, "b", "", "from second")
			if _, err := p.Search(t.Context(), SearchArgs{Query: "b", Provider: "first"}); err == nil || !strings.HasSuffix(err.Error(), "retry in 1s") {
				t.Errorf("a resting provider gave %v", err)
			}
			p.expect(t, 1)
			time.Sleep(time.Second)
			p.first = answer(200, oneFound)
			search(t, p.Searcher, "c", "", "from first")
		})
	}
}

func TestRestGrowsWhileAnOutageLasts(t *testing.T) {
	withPair(t, Options{}, answer(500, ""), func(t *testing.T, p *pair) {
		for _, rest := range []time.Duration{shortRest, 2 * shortRest, 4 * shortRest} {
			search(t, p.Searcher, `{"query": "a", "provider": "first"}`, core.ErrUnavailable, fmt.Sprint("retry in ", rest))
			time.Sleep(rest + 1)
		}
	})
}

func TestWaitingQueriesRespectRetryAfter(t *testing.T) {
	withPair(t, Options{}, answer(429, "", "Retry-After: 60"), func(t *testing.T, p *pair) {
		var all sync.WaitGroup
		for i := range 5 {
			all.Go(func() { search(t, p.Searcher, fmt.Sprint(i), "", "from second") })
		}
		all.Wait()
		p.expect(t, 1)
	})
}

func TestPacingSharingAndCache(t *testing.T) {
	withPair(t, Options{}, slow(time.Second), func(t *testing.T, p *pair) {
		var all sync.WaitGroup
		start := time.Now()
		for i := range 12 {
			all.Go(func() { search(t, p.Searcher, fmt.Sprint(i%4), "", "from first") })
		}
		all.Wait()
		if time.Since(start) != 4*time.Second {
			t.Errorf("four queries at one a second took %v", time.Since(start))
		}
		results, _ := p.Search(t.Context(), SearchArgs{Query: "0"})
		results.Results[0].Title = "changed by a caller"
		search(t, p.Searcher, " 0 ", "", "1. T (a.test)")
		p.expect(t, 4)
		time.Sleep(5 * time.Minute)
		search(t, p.Searcher, "0", "", "from first")
		p.expect(t, 5)
	})
}

func TestOneCallersCancellationIsItsOwn(t *testing.T) {
	withPair(t, Options{}, slow(5*time.Second), func(t *testing.T, p *pair) {
		impatient := func(query string) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			if _, err := p.Search(ctx, SearchArgs{Query: query}); !errors.Is(err, core.ErrTimeout) {
				t.Errorf("got %v", err)
			}
		}
		go impatient("a")
		synctest.Wait()
		search(t, p.Searcher, "a", "", "from first")
		p.expect(t, 1)
		impatient("b")
		search(t, p.Searcher, "b", "", "from first")
		p.Close()
		search(t, p.Searcher, "b", core.ErrUnavailable, "closed")
	})
}

func TestTheHostsPolicy(t *testing.T) {
	policy := func(_ context.Context, args SearchArgs, _ []Status) []string { return strings.Fields(args.Query)[1:] }
	withPair(t, Options{Policy: policy}, answer(200, oneFound), func(t *testing.T, p *pair) {
		search(t, p.Searcher, "ask second first", "", "from second")
		search(t, p.Searcher, "ask", core.ErrDenied, "no provider")
		search(t, p.Searcher, "ask third", core.ErrFailed, "not offered")
		p.expect(t, 0)
	})
}

func TestArguments(t *testing.T) {
	withPair(t, Options{}, answer(200, oneFound), func(t *testing.T, p *pair) {
		for input, want := range map[string]string{
			" ": "empty", strings.Repeat("é", 401): "400 characters", `{"query": "a", "provider": "bing"}`: "first, second",
			`{"query": "a", "domains": ["a.test OR b"]}`: "not a domain", `{"query": "a", "domains": [1]}`: "must be a list",
		} {
			search(t, p.Searcher, input, core.ErrInvalidInput, want)
		}
		p.expect(t, 0)
		search(t, p.Searcher, `{"query": "a", "count": "99", "domains": "b.test, *.a.test"}`, "", "https://a.test/")
		search(t, p.Searcher, `{"query": "a", "domains": ["b.test"]}`, "", "other domains were left out: 1")
	})
}

func TestBadProvidersAreRefused(t *testing.T) {
	for i, providers := range [][]Provider{
		nil, {{Kind: "bing"}}, {{Kind: "brave"}}, {{Kind: "searxng"}}, {{Kind: "tavily"}, {Kind: "tavily"}},
		{{Kind: "exa", Key: key + "\nx"}}, {{Kind: "searxng", BaseURL: "http://a.test/?key=" + key}}, {{Kind: "tavily", Alias: "a b"}},
	} {
		if _, err := New(providers, Options{}); !errors.Is(err, core.ErrInvalidInput) || strings.Contains(err.Error(), key) {
			t.Errorf("providers %d: %v", i, err)
		}
	}
}

func TestAProvidersCapOnTheCountIsReported(t *testing.T) {
	m := newMock(t, "serper", answer(200, `{"organic":[{"title":"T","link":"https://a.test/"}]}`))
	s := newSearcher(t, Options{}, m)
	for count, want := range map[int]string{10: "", 11: "this provider gives at most 10 results"} {
		results, err := s.Search(t.Context(), SearchArgs{Query: "q", Count: count})
		if err != nil || strings.Join(results.Notes, "") != want || !strings.Contains(m.last.Load().line, `"num":10`) {
			t.Errorf("a count of %d gave %v, %v", count, results, err)
		}
	}
}

func TestAnAnswerStaysWithItsConversation(t *testing.T) {
	var requests atomic.Int64
	s := newSearcher(t, Options{}, newMock(t, "searxng", func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, oneFound)
	}))
	for _, conversation := range []string{"a", "a", "b"} {
		if _, err := s.Tools()[0].Execute(t.Context(), core.Call{Conversation: conversation, Input: []byte(`{"query":"q"}`)}); err != nil {
			t.Fatal(err)
		}
	}
	if got := requests.Load(); got != 2 {
		t.Errorf("two conversations made %d requests", got)
	}
}
