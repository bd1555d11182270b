package provider

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"time"
)

type exaQuery struct {
	Query    string   `json:"query"`
	Count    int      `json:"numResults"`
	Since    string   `json:"startPublishedDate,omitempty"`
	Domains  []string `json:"includeDomains,omitempty"`
	Contents struct {
		Highlights bool `json:"highlights"`
	} `json:"contents"`
}

type exaItem struct {
	Title, URL, Text, PublishedDate string
	Highlights                      []string
}

func exa() Kind {
	return Kind{
		Name: "exa", BaseURL: "https://api.exa.ai", Path: "/search", KeyVariable: "EXA_API_KEY", PerSecond: 5,
		request: func(q Query, key string) request {
			body := exaQuery{Query: q.Text, Count: q.Count, Domains: q.Domains}
			body.Contents.Highlights = true
			if q.Freshness != "" {
				body.Since = q.Since(time.Now().UTC()).Format(time.RFC3339)
			}
			return request{header: http.Header{"X-Api-Key": {key}}, body: body}
		},
		parse: func(body []byte) (Answer, bool) {
			var reply struct{ Results list[exaItem] }
			err := json.Unmarshal(body, &reply)
			return reply.Results.answer(func(r exaItem) Item {
				return Item{Title: r.Title, URL: r.URL, Snippet: cmp.Or(strings.Join(r.Highlights, " … "), r.Text), Date: r.PublishedDate}
			}), err == nil && reply.Results != nil
		},
	}
}
