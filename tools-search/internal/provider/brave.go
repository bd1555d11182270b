package provider

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

type braveItem struct {
	Title, URL, Description string
	PageAge                 string `json:"page_age"`
	Profile                 struct{ Name string }
}

func brave() Kind {
	return Kind{
		Name: "brave", BaseURL: "https://api.search.brave.com", Path: "/res/v1/web/search", KeyVariable: "BRAVE_API_KEY", PerSecond: 1, MaxWords: 50,
		request: func(q Query, key string) request {
			return request{header: http.Header{"X-Subscription-Token": {key}}, params: url.Values{
				"q": {q.withSites(q.Text)}, "count": {strconv.Itoa(q.Count)}, "freshness": {q.period("p")}, "text_decorations": {"false"},
			}}
		},
		parse: func(body []byte) (Answer, bool) {
			var reply struct {
				Type string
				Web  struct{ Results list[braveItem] }
			}
			err := json.Unmarshal(body, &reply)
			return reply.Web.Results.answer(func(r braveItem) Item {
				return Item{Title: r.Title, URL: r.URL, Snippet: r.Description, Date: r.PageAge, Source: r.Profile.Name}
			}), err == nil && (reply.Type == "search" || reply.Web.Results != nil)
		},
		trouble: func(_ int, body string) Trouble {
			switch {
			case strings.Contains(body, "subscription_token_invalid"):
				return Refused
			case strings.Contains(body, "quota_limited"):
				return Quota
			}
			return 0
		},
	}
}
