package provider

import (
	"encoding/json"
	"net/url"
	"strings"
)

type searxngItem struct{ Title, URL, Content, PublishedDate string }

func searxng() Kind {
	return Kind{
		Name: "searxng", Path: "/search", refusalHint: "add json to search.formats in its settings",
		request: func(q Query, _ string) request {
			return request{params: url.Values{"q": {q.withSites(withoutCommands(q.Text))}, "format": {"json"}, "time_range": {q.Freshness}}}
		},
		parse: func(body []byte) (Answer, bool) {
			var reply struct {
				Results      list[searxngItem]
				Unresponsive list[[]string] `json:"unresponsive_engines"`
			}
			err := json.Unmarshal(body, &reply)
			answer := reply.Results.answer(func(r searxngItem) Item {
				return Item{Title: r.Title, URL: r.URL, Snippet: r.Content, Date: r.PublishedDate}
			})
			for _, nameAndReason := range reply.Unresponsive {
				answer.Failures = append(answer.Failures, strings.Join(nameAndReason, ": "))
			}
			return answer, err == nil && reply.Results != nil
		},
	}
}

// withoutCommands quotes the words that would choose an engine, a language, a
// timeout or a redirect, so that they are searched for.
func withoutCommands(text string) string {
	words := strings.Fields(text)
	for i, word := range words {
		if strings.ContainsAny(word[:1], "!:<") {
			words[i] = `"` + word + `"`
		}
	}
	return strings.Join(words, " ")
}
