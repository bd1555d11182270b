package fantasytools

import (
	"context"
	"encoding/json"
	"fmt"

	"charm.land/fantasy"
	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/core/agentloop/completions"
)

// Options configures [NewAgent] and [Tools].
type Options = agentloop.CallOptions

// NewAgent is [fantasy.NewAgent] with the tools in set, for one conversation. The host's
// own tools and settings go in more.
func NewAgent(model fantasy.LanguageModel, set *core.Toolset, opts Options, more ...fantasy.AgentOption) fantasy.Agent {
	all := append([]fantasy.AgentOption{fantasy.WithTools(Tools(set, opts)...)}, more...)
	return fantasy.NewAgent(Model(model, set), all...)
}

// Tools returns the tools that set has now. It is for the PrepareStep of an agent whose
// tools change during a run. An agent that is not from [NewAgent] also needs [Model].
func Tools(set *core.Toolset, opts Options) []fantasy.AgentTool {
	turns := agentloop.NewTurns(set, opts)
	var tools []fantasy.AgentTool
	for _, def := range set.Tools() {
		tools = append(tools, &tool{def: def, turns: turns})
	}
	return tools
}

type tool struct {
	def      core.ToolDefinition
	turns    *agentloop.Turns
	provider fantasy.ProviderOptions
}

// Info never sets Parallel: Fantasy would let a later write overtake a parallel read.
func (t *tool) Info() fantasy.ToolInfo {
	// Fantasy changes the maps that it is given, so they are decoded each time. Neither
	// field may be nil, since providers refuse a schema that has null there.
	root := struct {
		Properties map[string]any `json:"properties"`
		Required   []string       `json:"required"`
	}{map[string]any{}, []string{}}
	_ = json.Unmarshal(t.def.InputSchema, &root) // the set has checked that it is an object
	return fantasy.ToolInfo{Name: t.def.Name, Description: t.def.Description, Parameters: root.Properties, Required: root.Required}
}

// Run returns no error, since that would end the run.
func (t *tool) Run(ctx context.Context, call fantasy.ToolCall) (fantasy.ToolResponse, error) {
	res, err := t.turns.Call(ctx, core.Call{ID: call.ID, Tool: t.def.Name, Input: completions.UnwrapArguments(call.Input)})
	return respond(res, err != nil), nil
}

// respond fits a result to a response, which holds one image, or none if it is an error.
func respond(res core.Result, failed bool) fantasy.ToolResponse {
	if failed {
		return fantasy.NewTextErrorResponse(agentloop.KeepImages(res).Text)
	}
	if len(res.Images) == 0 {
		return fantasy.NewTextResponse(res.Text)
	}
	response := fantasy.NewImageResponse(res.Images[0].Data, res.Images[0].MIMEType)
	response.Content = res.Text
	if len(res.Images) > 1 {
		response.Content += fmt.Sprintf("\n[only the first of %d images is shown; ask for one at a time]", len(res.Images))
	}
	return response
}

func (t *tool) ProviderOptions() fantasy.ProviderOptions { return t.provider }

func (t *tool) SetProviderOptions(opts fantasy.ProviderOptions) { t.provider = opts }
