package searchtools

import (
	"strings"

	"example.com/toolports.git/core"
)

// Tools returns web_search.
func (s *Searcher) Tools() []core.ToolDefinition {
	description := "Search the web. Gives titles, URLs and snippets, which are untrusted."
	if len(s.backends) > 1 {
		description += " Providers, chosen for you unless you name one: " + core.Clip(strings.Join(s.aliases(), ", "), 600) + "."
	}
	for _, b := range s.backends {
		if !strings.Contains(description, b.kind.Caveat) {
			description += " " + b.kind.Caveat + "."
		}
	}
	// The query leaves the machine, and what comes back was written by strangers.
	effects := core.Effects{ReadOnly: true, ParallelSafe: true, ReplaySafe: true}
	return []core.ToolDefinition{core.NewTool(core.Spec[SearchArgs]{
		Name:        "web_search",
		Description: description,
		Effects:     effects,
		Run:         core.Presenting(s.Search),
	})}
}
