package integration

import (
	"context"
	"io/fs"
	"maps"
	"runtime"
	"slices"
	"testing"

	"example.com/toolports.git/conformance"
	"example.com/toolports.git/core"
)

// A conformingFamily is one family's part in the conformance suite.
type conformingFamily struct {
	// sets are run along with the contract set.
	sets []string
	// operations are the family's own, among those in bindings/toolports.json.
	// The contract set gets the fixtures of the sets that they belong to.
	operations []string
	// features are those that the family takes in this process, beyond events.
	features []string
	tools    func(ctx context.Context, fx *conformance.Fixture) ([]core.ToolDefinition, error)
}

// subject puts the family behind a Toolset, with the binding that we ship.
func (f conformingFamily) subject(t *testing.T) conformance.Subject {
	t.Helper()
	binding := shippedBinding(t)
	maps.DeleteFunc(binding.Operations, func(name string, _ conformance.Operation) bool { return !slices.Contains(f.operations, name) })
	binding.Features = append(binding.Features, f.features...)
	return conformance.Subject{
		Binding:     binding,
		Select:      append([]string{"contract"}, f.sets...),
		ForbidSkips: runtime.GOOS == "linux",
		Start: func(ctx context.Context, fx *conformance.Fixture) (conformance.Session, error) {
			tools, err := f.tools(ctx, fx)
			if err != nil {
				return nil, err
			}
			return core.NewToolset(core.Options{OnToolCall: fx.OnToolCall}, tools)
		},
	}
}

func shippedBinding(t *testing.T) conformance.Binding {
	t.Helper()
	data, err := fs.ReadFile(conformance.Bindings(), "toolports.json")
	if err != nil {
		t.Fatal(err)
	}
	binding, err := conformance.ParseBinding(data)
	if err != nil {
		t.Fatal(err)
	}
	return binding
}
