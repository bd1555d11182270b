package fantasytools

import (
	"cmp"
	"context"
	"slices"

	"charm.land/fantasy"
	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop/completions"
)

// Model returns a model whose malformed calls of set's tools never run. Fantasy would close
// JSON that was cut off, and so write half a file or run half a command. [NewAgent] applies
// it. Apply it yourself to any other model that an agent's PrepareStep or ModelProvider returns.
func Model(model fantasy.LanguageModel, set *core.Toolset) fantasy.LanguageModel {
	return guardedModel{model, set}
}

// A guardedModel hides malformed arguments in a valid object, which Fantasy leaves as it is
// and any server accepts in a history. An agent's own repair function would not do,
// since Fantasy ignores it when streaming.
type guardedModel struct {
	fantasy.LanguageModel
	set *core.Toolset
}

func (m guardedModel) Generate(ctx context.Context, call fantasy.Call) (*fantasy.Response, error) {
	reply, err := m.LanguageModel.Generate(ctx, call)
	if err != nil {
		return nil, err
	}
	ids := idsIn(call.Prompt)
	for i, content := range reply.Content {
		if made, ok := fantasy.AsContentType[fantasy.ToolCallContent](content); ok && m.serves(made.ToolName) {
			made.ToolCallID, made.Input = ids.end(made.ToolCallID), completions.WrapArguments(made.Input)
			reply.Content[i] = made
		}
	}
	return reply, nil
}

func (m guardedModel) Stream(ctx context.Context, call fantasy.Call) (fantasy.StreamResponse, error) {
	parts, err := m.LanguageModel.Stream(ctx, call)
	if err != nil {
		return nil, err
	}
	return func(yield func(fantasy.StreamPart) bool) {
		ids := idsIn(call.Prompt)
		for part := range parts {
			if !yield(m.guard(part, ids)) {
				return
			}
		}
	}, nil
}

func (m guardedModel) guard(part fantasy.StreamPart, ids callIDs) fantasy.StreamPart {
	switch {
	case part.Type == fantasy.StreamPartTypeToolInputStart && m.serves(part.ToolCallName):
		part.ID = ids.begin(part.ID)
	case part.Type == fantasy.StreamPartTypeToolInputDelta || part.Type == fantasy.StreamPartTypeToolInputEnd:
		part.ID = cmp.Or(ids.open[part.ID], part.ID)
	case part.Type == fantasy.StreamPartTypeToolCall && m.serves(part.ToolCallName):
		part.ID, part.ToolCallInput = ids.end(part.ID), completions.WrapArguments(part.ToolCallInput)
	}
	return part
}

// serves is false for the host's own tools, whose calls are left as they are.
func (m guardedModel) serves(name string) bool {
	return slices.ContainsFunc(m.set.AllTools(), func(def core.ToolDefinition) bool { return def.Name == name })
}
