package einotools_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/schema"
)

// A scripted model makes its calls in one reply, and then repeats their results.
type scripted struct {
	calls   []schema.ToolCall
	tools   []*schema.ToolInfo
	results []*schema.Message
}

// script takes a tool's name and its arguments, for each call.
func script(calls ...string) *scripted {
	m := new(scripted)
	for i := 0; i < len(calls); i += 2 {
		m.calls = append(m.calls, schema.ToolCall{
			ID: fmt.Sprint("call-", i/2), Type: "function", Function: schema.FunctionCall{Name: calls[i], Arguments: calls[i+1]},
		})
	}
	return m
}

func yourModel() *scripted { return script("buy", `{"item":"tea"}`) }

func (m *scripted) Generate(_ context.Context, input []*schema.Message, opts ...model.Option) (*schema.Message, error) {
	m.tools = model.GetCommonOptions(nil, opts...).Tools
	m.results = nil
	for _, message := range input {
		if message.Role == schema.Tool {
			m.results = append(m.results, message)
		}
	}
	if m.results == nil {
		return schema.AssistantMessage("", m.calls), nil
	}
	return schema.AssistantMessage("The tool said: "+strings.Join(m.texts(), "; "), nil), nil
}

func (m *scripted) Stream(ctx context.Context, input []*schema.Message, opts ...model.Option) (*schema.StreamReader[*schema.Message], error) {
	reply, err := m.Generate(ctx, input, opts...)
	return schema.StreamReaderFromArray([]*schema.Message{reply}), err
}

func (m *scripted) texts() (texts []string) {
	for _, result := range m.results {
		text := result.Content
		for _, part := range result.UserInputMultiContent {
			text += part.Text
		}
		texts = append(texts, text)
	}
	return texts
}

// checkpoints keeps what Eino has serialised.
type checkpoints map[string][]byte

func yourStore() checkpoints { return checkpoints{} }

func (c checkpoints) Get(_ context.Context, id string) ([]byte, bool, error) {
	data, found := c[id]
	return data, found, nil
}

func (c checkpoints) Set(_ context.Context, id string, data []byte) error {
	c[id] = data
	return nil
}
