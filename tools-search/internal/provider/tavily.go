package provider

import "encoding/json"

type tavilyQuery struct {
	Query      string   `json:"query"`
	MaxResults int      `json:"max_results"`
	TimeRange  string   `json:"time_range,omitempty"`
	Domains    []string `json:"include_domains,omitempty"`
	Dates      bool     `json:"include_published_date"`
}

type tavilyItem struct {
	Title, URL, Content string
	Date                string `json:"published_date"`
}

func tavily() Kind {
	return Kind{
		Name: "tavily", BaseURL: "https://api.tavily.com", Path: "/search", KeyVariable: "TAVILY_API_KEY", KeyOptional: true, PerSecond: 1.5,
		request: func(q Query, key string) request {
			header := bearer(key)
			if key == "" {
				header.Set("X-Tavily-Access-Mode", "keyless")
			}
			return request{header: header, body: tavilyQuery{q.Text, q.Count, q.Freshness, q.Domains, true}}
		},
		parse: func(body []byte) (Answer, bool) {
			var reply struct{ Results list[tavilyItem] }
			err := json.Unmarshal(body, &reply)
			return reply.Results.answer(func(r tavilyItem) Item {
				return Item{Title: r.Title, URL: r.URL, Snippet: r.Content, Date: r.Date}
			}), err == nil && reply.Results != nil
		},
		trouble: func(status int, _ string) Trouble {
			const planLimit, spendingLimit = 432, 433
			if status == planLimit || status == spendingLimit {
				return Quota
			}
			return 0
		},
	}
}
