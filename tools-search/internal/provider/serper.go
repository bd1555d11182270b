package provider

import (
	"encoding/json"
	"net/http"
	"strings"
)

type serperQuery struct {
	Q   string `json:"q"`
	Num int    `json:"num"`
	TBS string `json:"tbs,omitempty"`
}

type serperItem struct{ Title, Link, Snippet, Date string }

func serper() Kind {
	const dependable = 10 // free accounts are refused more
	return Kind{
		Name: "serper", BaseURL: "https://google.serper.dev", Path: "/search", KeyVariable: "SERPER_API_KEY", PerSecond: 5, MaxCount: dependable,
		request: func(q Query, key string) request {
			return request{header: http.Header{"X-Api-Key": {key}}, body: serperQuery{q.withSites(q.Text), min(q.Count, dependable), q.period("qdr:")}}
		},
		parse: func(body []byte) (Answer, bool) {
			var reply struct {
				SearchParameters *struct{}
				Organic          list[serperItem]
			}
			err := json.Unmarshal(body, &reply)
			return reply.Organic.answer(func(r serperItem) Item {
				return Item{Title: r.Title, URL: r.Link, Snippet: r.Snippet, Date: r.Date}
			}), err == nil && (reply.Organic != nil || reply.SearchParameters != nil)
		},
		trouble: func(status int, body string) Trouble {
			if status == http.StatusBadRequest && strings.Contains(body, "credits") {
				return Quota
			}
			return 0
		},
	}
}
