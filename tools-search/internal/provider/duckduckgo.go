package provider

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// A duckTopic is a result, or a heading over some.
type duckTopic struct {
	FirstURL, Text string
	Topics         []struct{ FirstURL, Text string }
}

func duckduckgo() Kind {
	return Kind{
		Name: "duckduckgo", BaseURL: "https://api.duckduckgo.com", Path: "/", PerSecond: 1, NoFreshness: true,
		Caveat: "DuckDuckGo gives instant answers on well-known topics, not web results, and most queries have none",
		request: func(q Query, _ string) request {
			return request{params: url.Values{
				"q": {withoutCommands(q.Text)}, "format": {"json"}, "no_html": {"1"}, "no_redirect": {"1"}, "skip_disambig": {"1"}, "t": {"toolports"},
			}}
		},
		parse: parseDuckDuckGo,
		// 202 comes both with answers and with the page that turns a client away.
		alsoOK: http.StatusAccepted,
		trouble: func(status int, _ string) Trouble {
			if status == http.StatusAccepted {
				return Throttled
			}
			return 0
		},
	}
}

func parseDuckDuckGo(body []byte) (a Answer, ok bool) {
	var reply struct {
		Heading, AbstractText, AbstractURL, AbstractSource string
		Results, RelatedTopics                             list[duckTopic]
	}
	err := json.Unmarshal(body, &reply)
	if reply.AbstractURL != "" {
		a.Items = []Item{{Title: reply.Heading, URL: reply.AbstractURL, Snippet: reply.AbstractText, Source: reply.AbstractSource}}
	}
	add := func(link, text string) {
		if link != "" {
			title, snippet, _ := strings.Cut(text, " - ")
			a.Items = append(a.Items, Item{Title: title, URL: link, Snippet: snippet})
		}
	}
	for _, topic := range slices.Concat(reply.Results, reply.RelatedTopics) {
		add(topic.FirstURL, topic.Text)
		for _, inner := range topic.Topics {
			add(inner.FirstURL, inner.Text)
		}
	}
	return a, err == nil && (reply.RelatedTopics != nil || len(a.Items) > 0)
}
