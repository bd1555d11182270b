// Package caller tells a tool which Toolset its caller is confined to, and the
// journal which failed calls their caller may repeat.
package caller

import (
	"context"

	"example.com/toolports.git/core"
)

type key struct{}

// With returns a context for the calls of a model that has only the given set.
func With(ctx context.Context, set *core.Toolset) context.Context {
	return context.WithValue(ctx, key{}, set)
}

// Toolset returns the set that was given to [With], or else the host's own.
func Toolset(ctx context.Context, hosts *core.Toolset) *core.Toolset {
	if set, ok := ctx.Value(key{}).(*core.Toolset); ok {
		return set
	}
	return hosts
}

// Effects returns those of one call of def.
func Effects(ctx context.Context, def core.ToolDefinition, call core.Call) core.Effects {
	if def.EffectsOf != nil {
		return def.EffectsOf(ctx, call)
	}
	return def.Effects
}

// Find returns the tool of that name in set.
func Find(set *core.Toolset, name string) (core.ToolDefinition, bool) {
	for _, def := range set.Tools() {
		if def.Name == name {
			return def, true
		}
	}
	return core.ToolDefinition{}, false
}
