package genkittools_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/firebase/genkit/go/ai"
	"github.com/firebase/genkit/go/genkit"
)

// A scripted model makes its calls in one reply, and then repeats their results.
type scripted struct {
	calls   []string // a tool's name and its arguments, for each call
	noIDs   bool
	repeats int // how many more replies make the same calls, with the same ids
	tools   []*ai.ToolDefinition
	results []*ai.ToolResponse
}

func yourModel(g *genkit.Genkit) ai.Model {
	return (&scripted{calls: []string{"buy", `{"item":"tea"}`}}).define(g)
}

func (m *scripted) define(g *genkit.Genkit) ai.Model {
	supports := &ai.ModelSupports{Multiturn: true, Tools: true, Media: true}
	return genkit.DefineModel(g, "test/scripted", &ai.ModelOptions{Supports: supports}, m.generate)
}

func (m *scripted) generate(_ context.Context, req *ai.ModelRequest, _ ai.ModelStreamCallback) (*ai.ModelResponse, error) {
	m.tools, m.results = req.Tools, nil
	for _, part := range req.Messages[len(req.Messages)-1].Content {
		if part.IsToolResponse() {
			m.results = append(m.results, part.ToolResponse)
		}
	}
	if m.results != nil && m.repeats > 0 {
		m.repeats--
	} else if m.results != nil {
		return &ai.ModelResponse{Request: req, Message: ai.NewModelTextMessage("The tool said: " + strings.Join(m.texts(), "; "))}, nil
	}
	reply := ai.NewModelMessage()
	for i := 0; i < len(m.calls); i += 2 {
		request := &ai.ToolRequest{Name: m.calls[i]}
		if !m.noIDs {
			request.Ref = fmt.Sprint("call-", i/2)
		}
		if json.Unmarshal([]byte(m.calls[i+1]), &request.Input) != nil {
			request.Input = m.calls[i+1]
		}
		reply.Content = append(reply.Content, ai.NewToolRequestPart(request))
	}
	return &ai.ModelResponse{Request: req, Message: reply}, nil
}

func (m *scripted) texts() (texts []string) {
	for _, result := range m.results {
		texts = append(texts, fmt.Sprint(result.Output))
	}
	return texts
}
