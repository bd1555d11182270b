package kit

import (
	"context"

	"example.com/toolports.git/core"
)

// Browser grants nothing yet.
type Browser struct{}

func (s *site) openBrowser(context.Context) ([]core.ToolDefinition, error) { return nil, nil }

func (s *site) checkBrowser(context.Context) []Finding { return nil }
