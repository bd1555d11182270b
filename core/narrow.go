package core

import (
	"cmp"
	"context"
)

// Narrow returns a set for a caller with fewer rights, such as a child agent. It
// has the tools that s has now and keep accepts. A call must pass policy, which
// may be nil, and then goes through s, with its policy, approver, limiter, journal
// and events. [ToolsetFrom] gives the tool the narrow set.
func (s *Toolset) Narrow(keep func(ToolDefinition) bool, policy Policy) *Toolset {
	narrow := &Toolset{base: s, opts: Options{Policy: policy, MaxOutputBytes: s.opts.MaxOutputBytes, Budget: s.opts.Budget, Namespace: s.opts.Namespace}}
	forward := func(ctx context.Context, call Call) (Result, error) {
		return s.run(s.prepare(ctx, call, cmp.Or(ToolsetFrom(ctx), narrow)))
	}
	for _, def := range s.AllTools() {
		if keep(def) {
			def.Execute = forward
			def.RequiresConfirmation = false // s asks
			narrow.catalog.tools = append(narrow.catalog.tools, def)
		}
	}
	return narrow
}

// Base returns the set that this one was narrowed from, or nil.
func (s *Toolset) Base() *Toolset { return s.base }

// ToolsetFrom returns the set through which the current call was made, or nil. A
// tool that calls other tools uses it, so that they have only its caller's rights.
func ToolsetFrom(ctx context.Context) *Toolset {
	if r, ok := ctx.Value(runningKey{}).(*running); ok {
		return r.caller
	}
	return nil
}
