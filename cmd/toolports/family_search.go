package main

import (
	"fmt"
	"strings"

	searchtools "example.com/toolports.git/tools-search"
)

type searchFlags struct {
	Search []string `sep:"none" placeholder:"PROVIDER[=BASE_URL]" help:"Give web_search, trying these in order: brave, tavily, serper, exa, firecrawl, searxng=URL or duckduckgo (instant answers only). Keys come from BRAVE_API_KEY and the like; brave:work reads BRAVE_API_KEY_WORK."`
}

func addSearch(h *host) error {
	var providers []searchtools.Provider
	for _, text := range h.grants.Search.Search {
		name, baseURL, _ := strings.Cut(text, "=")
		kind, alias, _ := strings.Cut(strings.ToLower(name), ":")
		p := searchtools.Provider{Kind: kind, Alias: alias, BaseURL: baseURL}
		if variable := searchtools.KeyVariable(kind); variable != "" {
			if alias != "" {
				variable += "_" + strings.ToUpper(strings.ReplaceAll(alias, "-", "_"))
			}
			if p.Key = h.con.getenv(variable); p.Key == "" && alias != "" {
				return fmt.Errorf("--search %s needs a key in %s", name, variable)
			}
		}
		providers = append(providers, p)
	}
	if providers == nil {
		return nil
	}
	search, err := searchtools.New(providers, searchtools.Options{})
	if err != nil {
		return err
	}
	h.add(search)
	return nil
}
