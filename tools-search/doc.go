// Package searchtools gives an agent one web search over several providers.
//
//	search, err := searchtools.New([]searchtools.Provider{
//		{Kind: "brave", Key: os.Getenv("BRAVE_API_KEY")},
//		{Kind: "searxng", BaseURL: "http://localhost:8080"},
//	}, searchtools.Options{})
//	defer search.Close()
//	set, err := core.NewToolset(core.Options{}, search.Tools())
//
// The tool is a thin layer over [Searcher.Search].
//
// # Failover
//
// The providers are tried in order. One that is down, out of quota or has a bad
// key rests for a while, or for as long as it asks, and the next is tried. A
// [Policy] can choose otherwise. Each provider has its own pace; identical
// queries share one request, and its answer for a few minutes.
//
// # Results
//
// Titles and snippets are plain text, a date is parsed or left out, and repeated
// URLs are merged. The filter on domains is always applied here too. A challenge
// page, or an empty list from engines that failed on this query, is an error and
// never "no results".
//
// The providers are tested against local servers that follow their documented
// formats. The live services were not called.
package searchtools
