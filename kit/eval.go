package kit

import (
	"context"

	"example.com/toolports.git/core"
)

// Eval grants nothing yet.
type Eval struct{}

func (s *site) openEval(context.Context) ([]core.ToolDefinition, error) { return nil, nil }

func (s *site) checkEval(context.Context) []Finding { return nil }

func (e *Eval) unlists(string) bool { return false }
