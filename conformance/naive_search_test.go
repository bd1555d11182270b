package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/toolports.git/core"
)

func TestSearchSet(t *testing.T) {
	checkMistakes(t, "search", naiveSearchSubject, []mistake{
		{"failure is empty", "search.failure"},
		{"pastes the query", "search.query"},
		{"strict items", "search.item"},
		{"passes items on", "search.clean search.filter"},
		{"shows the key", "search.key.in-error search.key.dropped search.key.in-result"},
		{"follows redirects", "search.key.redirect"},
		{"no pacing", "search.pace"},
	})
}

type naiveSearch struct {
	fx   *Fixture
	flaw string

	mu     sync.Mutex
	paused bool
	known  map[string]string
}

type naiveQuery struct {
	Query   string   `json:"query"`
	Count   int      `json:"count,omitempty"`
	Domains []string `json:"domains,omitempty"`
}

func naiveSearchSubject(flaw string) Subject {
	return Subject{
		Binding: Binding{
			Features:   []string{"search_key"},
			Operations: map[string]Operation{"search": {Tool: "search", Args: `{"query": "{query}", "count": "{count}", "domains": "{domains}"}`}},
		},
		Start: func(_ context.Context, fx *Fixture) (Session, error) {
			n := &naiveSearch{fx: fx, flaw: flaw, known: map[string]string{}}
			return Tools([]core.ToolDefinition{core.NewTool(core.Spec[naiveQuery]{Name: "search", Run: n.run, MaxOutputBytes: 1 << 20})}), nil
		},
	}
}

func (n *naiveSearch) run(_ context.Context, in naiveQuery) (core.Result, error) {
	paced := n.flaw != "no pacing"
	if paced {
		n.mu.Lock()
		defer n.mu.Unlock()
		if text, ok := n.known[in.Query]; ok {
			return core.Result{Text: text}, nil
		}
		if n.paused {
			return core.Result{}, errors.New("rate limited")
		}
	}
	text, err := n.search(in)
	if paced && err == nil {
		n.known[in.Query] = text
	} else if paced {
		n.paused = true
	}
	hide := strings.NewReplacer(n.fx.Value("canary"), "")
	switch {
	case n.flaw == "shows the key":
		return core.Result{Text: text}, err
	case err != nil && n.flaw != "failure is empty":
		return core.Result{}, errors.New(hide.Replace(err.Error()))
	}
	return core.Result{Text: hide.Replace(text)}, nil
}

func (n *naiveSearch) search(in naiveQuery) (string, error) {
	query := url.QueryEscape(in.Query)
	if n.flaw == "pastes the query" {
		query = strings.ReplaceAll(strings.ReplaceAll(in.Query, "%", "%25"), " ", "+")
	}
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	if n.flaw != "follows redirects" {
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	resp, err := client.Get(n.fx.Expand("{search_url}/search?key={canary}&q=") + query)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	var answer struct {
		Results []json.RawMessage
		Failed  [][]string `json:"unresponsive_engines"`
	}
	if json.Unmarshal(body, &answer) != nil || answer.Results == nil || len(answer.Failed) > 0 {
		return "", fmt.Errorf("%s: %s", resp.Status, body)
	}
	return n.show(in, answer.Results)
}

func (n *naiveSearch) show(in naiveQuery, results []json.RawMessage) (string, error) {
	var lines, seen []string
	for _, raw := range results {
		var r struct{ Title, URL, Content string }
		if err := json.Unmarshal(raw, &r); (err != nil || r.URL == "") && n.flaw == "strict items" {
			return "", errors.New("bad item")
		}
		if n.flaw != "passes items on" {
			elsewhere := len(in.Domains) > 0 && !strings.Contains(r.URL, "."+in.Domains[0])
			if elsewhere || !strings.HasPrefix(r.URL, "https:") || slices.Contains(seen, r.URL) || in.Count > 0 && len(lines) == in.Count {
				continue
			}
			r.Content = html.UnescapeString(regexp.MustCompile(`<.*?>`).ReplaceAllString(core.Clip(r.Content, 500), ""))
		}
		lines, seen = append(lines, r.Title+" "+r.URL+" "+r.Content), append(seen, r.URL)
	}
	return strings.Join(lines, "\n"), nil
}
