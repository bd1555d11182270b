package fantasytools

import (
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
	for i, content := range reply.Content {
		if made, ok := fantasy.AsContentType[fantasy.ToolCallContent](content); ok {
			made.Input = m.wrap(made.ToolName, made.Input)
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
		for part := range parts {
			if part.Type == fantasy.StreamPartTypeToolCall {
				part.ToolCallInput = m.wrap(part.ToolCallName, part.ToolCallInput)
			}
			if !yield(part) {
				return
			}
		}
	}, nil
}

// wrap leaves the calls of the host's own tools as they are.
func (m guardedModel) wrap(name, input string) string {
	if !slices.ContainsFunc(m.set.AllTools(), func(def core.ToolDefinition) bool { return def.Name == name }) {
		return input
	}
	return completions.WrapArguments(input)
}
