// Package caller tells a tool which Toolset its caller is confined to, and the
// journal which failed calls their caller may repeat.
package caller

import (
	"context"

	"example.com/toolports.git/core"
)

// Toolset returns the narrow set through which a call came, as a child agent's
// does, or else the one that the host gave the tool. A host may offer a tool in
// one set and have it call those of another.
func Toolset(ctx context.Context, hosts *core.Toolset) *core.Toolset {
	if set := core.ToolsetFrom(ctx); set != nil && set.Base() != nil {
		return set
	}
	return hosts
}

// Find returns the tool of that name in set.
func Find(set *core.Toolset, name string) (core.ToolDefinition, bool) {
	for _, def := range set.AllTools() {
		if def.Name == name {
			return def, true
		}
	}
	return core.ToolDefinition{}, false
}
