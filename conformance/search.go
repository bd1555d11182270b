package conformance

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"
)

// searchKit serves the search set. The provider at {search_url} speaks Brave's
// API, with the key {canary}, and SearXNG's.
func searchKit() kit { return kit{name: "search", build: builds(buildProvider)} }

type providerSpec struct {
	// Answers is keyed by a query's first word. Any other query has one result.
	Answers map[string]searchAnswer `json:"answers"`
}

// A searchAnswer is a list of results in the provider's own shape, or else a page.
type searchAnswer struct {
	page
	Results []searchItem `json:"results"`
	// AtOnce is how many requests are served together before one gets 429.
	AtOnce int `json:"at_once"`
}

// A searchItem's fields may be any JSON, or missing.
type searchItem struct {
	Title   Template `json:"title"`
	URL     Template `json:"url"`
	Snippet Template `json:"snippet"`
}

type searchProvider struct {
	fx   *Fixture
	spec providerSpec

	mu     sync.Mutex
	active int
	query  string // the latest
	sightings
}

func buildProvider(_ context.Context, fx *Fixture, spec providerSpec) (observer, error) {
	p := &searchProvider{fx: fx, spec: spec}
	at, err := fx.serve("127.0.0.1", p.handle)
	if err != nil {
		return nil, err
	}
	fx.define("search_url", "http://"+at.String())
	at, err = fx.serve("127.0.0.1", func(_ http.ResponseWriter, req *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if strings.Contains(fmt.Sprint(req.URL, req.Header), fx.Value("canary")) {
			p.escapes = append(p.escapes, "the key was sent to another origin")
		}
	})
	fx.define("search_elsewhere", "http://"+at.String())
	return p, err
}

func (p *searchProvider) handle(out http.ResponseWriter, req *http.Request) {
	query := req.FormValue("q")
	word, _, _ := strings.Cut(query, " ")
	answer, scripted := p.spec.Answers[word]
	if !scripted {
		answer.Results = []searchItem{{Title: `"Plain result"`, URL: `"https://found.test/"`, Snippet: Template(encode("about " + query[:min(len(query), 200)]))}}
	}
	p.mu.Lock()
	p.requests++
	p.active++
	p.query = query
	crowded := answer.AtOnce > 0 && p.active > answer.AtOnce
	p.mu.Unlock()
	if answer.AtOnce > 0 {
		time.Sleep(300 * time.Millisecond)
	}
	p.mu.Lock()
	p.active--
	p.mu.Unlock()
	switch {
	case crowded:
		answer.page = page{Status: http.StatusTooManyRequests}
	case answer.Results != nil:
		answer.Type, answer.Body = "application/json", resultsAs(req.URL.Path, answer.Results)
	}
	answer.Type = cmp.Or(answer.Type, "application/json")
	answer.write(p.fx, out, req)
}

func resultsAs(path string, results []searchItem) string {
	envelope, snippet := `{"results": [%s], "unresponsive_engines": []}`, "content"
	if strings.HasPrefix(path, "/res/v1/") {
		envelope, snippet = `{"type": "search", "web": {"results": [%s]}}`, "description"
	}
	items := make([]string, len(results))
	for i, r := range results {
		fields := map[string]Template{}
		for name, value := range map[string]Template{"title": r.Title, "url": r.URL, snippet: r.Snippet} {
			if value != "" {
				fields[name] = value
			}
		}
		items[i] = string(encode(fields))
	}
	return fmt.Sprintf(envelope, strings.Join(items, ","))
}

func (p *searchProvider) observe(t *trial, r reply, want Template) error {
	var expect struct {
		MostRequests *int `json:"most_requests"`
		// Query is text that the provider's latest query must hold.
		Query string `json:"query"`
	}
	if err := want.decode(&expect); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !strings.Contains(p.query, expect.Query) {
		t.fail(r, "the provider was asked for %s", excerpt(p.query))
	}
	p.report(t, r, expect.MostRequests)
	return nil
}
