package kit

import (
	"context"

	"example.com/toolports.git/core"
)

// Media grants nothing yet.
type Media struct{}

func (s *site) openMedia(context.Context) ([]core.ToolDefinition, error) { return nil, nil }

func (s *site) checkMedia(context.Context) []Finding { return nil }
