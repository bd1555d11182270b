package searchtools

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-search/internal/provider"
	"example.com/toolports.git/tools-search/internal/tidy"
)

// The limits are those that every provider accepts.
const (
	maxQueryRunes = provider.MaxQueryRunes
	maxCount      = 20
	maxDomains    = 20
	defaultCount  = 8
)

// SearchArgs are the arguments of web_search.
type SearchArgs struct {
	Query     string    `json:"query"`
	Count     int       `json:"count,omitempty" min:"0" desc:"Default 8, at most 20"`
	Freshness Freshness `json:"freshness,omitempty" enum:"day,week,month,year" desc:"Only pages from the last such period"`
	Domains   Domains   `json:"domains,omitempty" desc:"Only these sites and their subdomains"`
	Provider  string    `json:"provider,omitempty" desc:"Ask only this provider"`
}

// A Freshness is how recent the pages must be.
type Freshness string

// The periods, each counted back from now. The zero value admits any age.
const (
	FreshnessDay   Freshness = "day"
	FreshnessWeek  Freshness = "week"
	FreshnessMonth Freshness = "month"
	FreshnessYear  Freshness = "year"
)

// Domains are the names of sites, such as "go.dev".
type Domains []string

// UnmarshalJSON accepts a list, or one string with commas between the names.
func (d *Domains) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*d = strings.Fields(strings.ReplaceAll(text, ",", " "))
	} else if json.Unmarshal(data, (*[]string)(d)) != nil {
		return errors.New(`the argument "domains" must be a list such as ["go.dev"]`)
	}
	return nil
}

func (a SearchArgs) query() (q provider.Query, _ error) {
	text := strings.TrimSpace(a.Query)
	switch {
	case text == "":
		return q, core.Errorf(core.ErrInvalidInput, "the query is empty")
	case utf8.RuneCountInString(text) > maxQueryRunes:
		return q, core.Errorf(core.ErrInvalidInput, "the query is over %d characters; keep only its key words", maxQueryRunes)
	case a.Count < 0:
		return q, core.Errorf(core.ErrInvalidInput, "count cannot be negative")
	case !slices.Contains([]Freshness{"", FreshnessDay, FreshnessWeek, FreshnessMonth, FreshnessYear}, a.Freshness):
		return q, core.Errorf(core.ErrInvalidInput, "freshness must be day, week, month or year")
	case len(a.Domains) > maxDomains:
		return q, core.Errorf(core.ErrInvalidInput, "there are more than %d domains", maxDomains)
	}
	q = provider.Query{Text: strings.Join(strings.Fields(text), " "), Count: min(cmp.Or(a.Count, defaultCount), maxCount), Freshness: string(a.Freshness)}
	for _, given := range a.Domains {
		name := strings.TrimSuffix(strings.TrimSpace(core.Clip(given, 253)), "/")
		for _, prefix := range []string{"site:", "https://", "http://", "*", "."} {
			name = strings.TrimPrefix(name, prefix)
		}
		name = tidy.Host(name)
		if name == "" || name[0] == '-' {
			return q, core.Errorf(core.ErrInvalidInput, "%q is not a domain such as go.dev", core.Clip(given, 80))
		}
		q.Domains = append(q.Domains, name)
	}
	slices.Sort(q.Domains)
	q.Domains = slices.Compact(q.Domains)
	return q, nil
}
