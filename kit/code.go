package kit

import (
	"context"

	"example.com/toolports.git/core"
)

// Code grants nothing yet.
type Code struct{}

func (s *site) openCode(context.Context) ([]core.ToolDefinition, error) { return nil, nil }

func (s *site) checkCode(context.Context) []Finding { return nil }

type codeTools struct{}

func (s *site) diagnosing(next around) around { return next }
