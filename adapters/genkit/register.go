package genkittools

import (
	"context"
	"encoding/json"

	"example.com/toolports.git/core"
	"github.com/firebase/genkit/go/ai"
	"github.com/firebase/genkit/go/core/api"
)

// inputKey is the context's key for a call's input, before Genkit has adjusted it.
type inputKey struct{}

// A tool shows the model its schema, and has none for Genkit to check. A failed check
// would end the run, while the set explains the mistake, and takes "5" for 5.
type tool struct {
	ai.Tool
	tools  *Tools
	schema map[string]any
}

func (t *Tools) newTool(def core.ToolDefinition) *tool {
	run := func(ctx *ai.ToolContext, input any) (*ai.MultipartToolResponse, error) {
		return t.run(ctx, def.Name, input)
	}
	made := &tool{Tool: ai.NewMultipartTool(def.Name, def.Description, run), tools: t}
	_ = json.Unmarshal(def.InputSchema, &made.schema) // the set has checked it, and an unknown tool has none
	return made
}

func (t *tool) Definition() *ai.ToolDefinition {
	def := t.Tool.Definition()
	def.InputSchema, def.OutputSchema = t.schema, nil
	return def
}

// Register is called by each Generate, with a registry that lasts as long as it does.
func (t *tool) Register(registry api.Registry) {
	tools := t.tools
	tools.mu.Lock()
	defer tools.mu.Unlock()
	if tools.registry != registry {
		tools.registry, tools.ours = registry, map[string]bool{}
	}
	tools.register(t)
	if tools.batch == nil || tools.batch.reply != nil {
		tools.batch = nil // an earlier Generate stopped before it made these calls
		return
	}
	for _, call := range tools.batch.restarts {
		tools.registerName(call.Tool)
	}
}

// register adds a tool to the current registry, unless its name is taken. The caller holds mu.
func (t *Tools) register(added *tool) {
	if ai.LookupTool(t.registry, added.Name()) == nil {
		t.ours[added.Name()] = true
		added.Tool.Register(describingRegistry{t.registry, added.schema})
	}
}

// registerName leads a name to the set, which may have such a tool though it was not
// listed, and otherwise says which names are close. The caller holds mu.
func (t *Tools) registerName(name string) {
	def := core.ToolDefinition{Name: name}
	for _, known := range t.set.AllTools() {
		if known.Name == name {
			def = known
		}
	}
	t.register(t.newTool(def))
}

// A describingRegistry registers each action as a [describedAction].
type describingRegistry struct {
	api.Registry
	schema map[string]any
}

func (r describingRegistry) RegisterAction(key string, action api.Action) {
	r.Registry.RegisterAction(key, describedAction{action, r.schema})
}

// A describedAction has a schema in its description, which is what the model is sent.
type describedAction struct {
	api.Action
	schema map[string]any
}

func (a describedAction) Desc() api.ActionDesc {
	desc := a.Action.Desc()
	desc.InputSchema, desc.OutputSchema = a.schema, nil
	return desc
}

func (a describedAction) RunJSON(ctx context.Context, input json.RawMessage, stream func(context.Context, json.RawMessage) error) (json.RawMessage, error) {
	return a.Action.RunJSON(context.WithValue(ctx, inputKey{}, input), input, stream)
}
