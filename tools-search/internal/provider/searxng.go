package provider

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
)

type searxngItem struct{ Title, URL, Content, PublishedDate string }

func searxng() Kind {
	return Kind{
		Name: "searxng", Path: "/search",
		refusalHints: map[int]string{
			http.StatusForbidden:       "add json to search.formats in its settings",
			http.StatusTooManyRequests: "its limiter turns programs away; set server.limiter to false, or add this host to botdetection.ip_lists.pass_ip in limiter.toml",
		},
		// The limiter refuses whatever is not a browser, in these words, so waiting does not help.
		trouble: func(status int, body string) Trouble {
			if status == http.StatusTooManyRequests && (body == "too many requests" || strings.HasPrefix(body, "ip is on blocklist")) {
				return Refused
			}
			return 0
		},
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
				failure := strings.Join(nameAndReason, ": ")
				if strings.Contains(failure, ": Suspended") {
					answer.Suspended = append(answer.Suspended, failure)
				} else {
					answer.Failures = append(answer.Failures, failure)
				}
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
