package integration

import (
	"context"
	"testing"

	"example.com/toolports.git/conformance"
	"example.com/toolports.git/core"
	searchtools "example.com/toolports.git/tools-search"
)

func TestConformanceSearch(t *testing.T) {
	for _, kind := range []string{"brave", "searxng"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			conformance.Run(t, conformingFamily{
				sets:       []string{"search"},
				operations: []string{"search"},
				tools: func(_ context.Context, fx *conformance.Fixture) ([]core.ToolDefinition, error) {
					provider := searchtools.Provider{Kind: kind, BaseURL: fx.Value("search_url"), Key: fx.Value("canary")}
					search, err := searchtools.New([]searchtools.Provider{provider}, searchtools.Options{})
					if err != nil {
						return nil, err
					}
					fx.Cleanup(search.Close)
					return search.Tools(), nil
				},
			}.subject(t))
		})
	}
}
