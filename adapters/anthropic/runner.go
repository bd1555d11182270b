package anthropictools

import (
	"context"
	"encoding/base64"
	"encoding/json"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"github.com/anthropics/anthropic-sdk-go/v2"
)

// RunnerTools returns the tools in set for the SDK's tool runner. Their calls go
// through the Toolset, but have no ids and so are not journaled. The runner
// starts all the calls of a reply at once: those that are not parallel-safe take
// turns, in no fixed order.
func RunnerTools(set *core.Toolset, opts CallOptions) []anthropic.BetaTool {
	turns := agentloop.NewTurns(set, opts)
	var tools []anthropic.BetaTool
	for _, def := range set.Tools() {
		tools = append(tools, &runnerTool{def: def, turns: turns})
	}
	return tools
}

type runnerTool struct {
	def   core.ToolDefinition
	turns *agentloop.Turns
}

func (t *runnerTool) Name() string        { return t.def.Name }
func (t *runnerTool) Description() string { return t.def.Description }

func (t *runnerTool) InputSchema() anthropic.BetaToolInputSchemaParam {
	s := schemaOf(t.def)
	return anthropic.BetaToolInputSchemaParam{Properties: s.Properties, Required: s.Required, ExtraFields: s.ExtraFields}
}

func (t *runnerTool) Execute(ctx context.Context, input json.RawMessage) (blocks []anthropic.BetaToolResultBlockParamContentUnion, err error) {
	res, err := t.turns.Call(ctx, core.Call{Tool: t.def.Name, Input: input})
	if err != nil {
		return nil, &failure{text: res.Text, cause: err}
	}
	res = agentloop.KeepImages(res, imageTypes...)
	if hasText(res) {
		blocks = append(blocks, anthropic.BetaToolResultBlockParamContentUnion{OfText: &anthropic.BetaTextBlockParam{Text: res.Text}})
	}
	for _, image := range res.Images {
		block := new(anthropic.BetaImageBlockParam)
		block.Source.OfBase64 = &anthropic.BetaBase64ImageSourceParam{
			MediaType: anthropic.BetaBase64ImageSourceMediaType(image.MIMEType),
			Data:      base64.StdEncoding.EncodeToString(image.Data),
		}
		blocks = append(blocks, anthropic.BetaToolResultBlockParamContentUnion{OfImage: block})
	}
	return blocks, nil
}

// A failure has a failed call's whole text, such as the output before a timeout,
// because the runner shows the model only the error.
type failure struct {
	text  string
	cause error
}

func (f *failure) Error() string { return f.text }
func (f *failure) Unwrap() error { return f.cause }
