package provider

import (
	"encoding/json"
	"net/http"
	"strings"
)

type firecrawlQuery struct {
	Query   string   `json:"query"`
	Limit   int      `json:"limit"`
	TBS     string   `json:"tbs,omitempty"`
	Domains []string `json:"includeDomains,omitempty"`
	// Highlights would turn each description into passages of Markdown.
	Highlights *bool `json:"highlights,omitempty"`
}

type firecrawlItem struct{ Title, URL, Description string }

func firecrawl() Kind {
	return Kind{
		Name: "firecrawl", BaseURL: "https://api.firecrawl.dev", Path: "/v2/search", KeyVariable: "FIRECRAWL_API_KEY", KeyOptional: true, PerSecond: 1,
		request: func(q Query, key string) request {
			return request{header: bearer(key), body: firecrawlQuery{Query: q.Text, Limit: q.Count, TBS: q.period("qdr:"), Domains: q.Domains, Highlights: new(false)}}
		},
		// A self-hosted server may be older than highlights and includeDomains, and refuses any key that it does not know.
		olderRequest: func(q Query, key string, status int, body string) (request, bool) {
			older := request{header: bearer(key), body: firecrawlQuery{Query: q.withSites(q.Text), Limit: q.Count, TBS: q.period("qdr:")}}
			return older, status == http.StatusBadRequest && strings.Contains(body, "unrecognized")
		},
		parse: func(body []byte) (Answer, bool) {
			var reply struct {
				Success bool
				Data    struct{ Web list[firecrawlItem] }
			}
			err := json.Unmarshal(body, &reply)
			return reply.Data.Web.answer(func(r firecrawlItem) Item {
				return Item{Title: r.Title, URL: r.URL, Snippet: r.Description}
			}), err == nil && reply.Success
		},
	}
}
