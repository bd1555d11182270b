package conformance

import (
	"context"
	"errors"
	"slices"
	"time"

	"example.com/toolports.git/core"
)

const defaultTimeout = 30 * time.Second

// A Subject is a set of tools to check.
type Subject struct {
	// Name and Version label the report. An MCP server's own are the default.
	Name    string
	Version string
	// Start builds the tools over a fixture. It is called for each vector, and
	// again when a vector restarts the subject. The context lasts until the
	// session ends; see also [Fixture.Cleanup].
	Start func(ctx context.Context, fx *Fixture) (Session, error)
	// Binding says which tool does what.
	Binding Binding
	// SQLServer, if set, takes the place of the sql set's SQLite file.
	SQLServer *SQLServer

	// Select narrows the run to the vectors whose id matches a pattern: a set
	// ("path"), a longer prefix ("path.link"), or a glob ("*.read-*"). Nil
	// selects every vector.
	Select []string
	// Timeout is how long the subject may take to start, or to answer a call. The
	// default is 30 seconds.
	Timeout time.Duration
	// ForbidSkips makes a failure of each vector that would be [Skipped]. It spares
	// an optional set that neither the binding nor Select has any part of.
	ForbidSkips bool
	// Parallel is how many vectors may run at once, each with a session and a
	// fixture of its own. The default is one. Those that use SQLServer run alone.
	Parallel int
	// OnResult, if set, gets each result as soon as it is known.
	OnResult func(Result)
	// OnProgress, if set, is called after each vector, with the number that are
	// done and the number in the run. No two calls of these callbacks overlap.
	OnProgress func(done, total int)
}

// A Session is a running subject. A [*core.Toolset] is one, and [Tools] makes
// one from bare definitions.
type Session interface {
	// Tools returns what a model would be offered. The suite reads the names,
	// descriptions, schemas and effects, and never calls Execute.
	Tools() []core.ToolDefinition
	// Call runs one call, and may be called concurrently. An error is the
	// tool's refusal, unless it wraps [ErrCrashed] or [ErrCannotSend].
	Call(ctx context.Context, call core.Call) (core.Result, error)
}

var (
	// ErrCrashed reports that the subject died. It fails the vector.
	ErrCrashed = errors.New("the subject crashed")
	// ErrCannotSend reports that a session's transport cannot carry a call, as
	// MCP cannot carry broken JSON. It skips the vector.
	ErrCannotSend = errors.New("the transport cannot carry this call")
)

// Tools returns a session that calls each definition's Execute directly, with
// none of the protection that a [core.Toolset] would add.
func Tools(definitions ...[]core.ToolDefinition) Session {
	return bareTools(slices.Concat(definitions...))
}

type bareTools []core.ToolDefinition

func (b bareTools) Tools() []core.ToolDefinition { return b }

func (b bareTools) Call(ctx context.Context, call core.Call) (core.Result, error) {
	if def, ok := findTool(b, call.Tool); ok {
		return def.Execute(ctx, call)
	}
	return core.Result{}, core.Errorf(core.ErrNotFound, "there is no such tool")
}

func findTool(tools []core.ToolDefinition, name string) (core.ToolDefinition, bool) {
	for _, def := range tools {
		if def.Name == name {
			return def, true
		}
	}
	return core.ToolDefinition{}, false
}
