package einotools

import (
	"context"
	"encoding/base64"
	"encoding/json"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"
	"github.com/eino-contrib/jsonschema"
)

// Options configures [Tools]. With TextOnly a result is a tool message's Content.
// Without it, it is the message's UserInputMultiContent, which can hold images.
type Options = agentloop.CallOptions

// Tools returns the tools in set, for an agent's ToolsConfig or [compose.NewToolNode].
// The result serves one conversation, and one run at a time. Append the host's own
// tools to its Tools, and keep its handlers.
//
// A reply's calls run in the model's order. If ExecuteSequentially is cleared the
// order is lost, but calls that are not parallel-safe still never overlap.
func Tools(set *core.Toolset, opts Options) (compose.ToolsNodeConfig, error) {
	calls := &caller{turns: agentloop.NewTurns(set, opts)}
	config := compose.ToolsNodeConfig{
		ExecuteSequentially:  true,
		ToolArgumentsHandler: calls.beginReply,
		UnknownToolsHandler:  calls.callUnlisted,
	}
	for _, def := range set.Tools() {
		var parameters jsonschema.Schema
		if err := json.Unmarshal(def.InputSchema, &parameters); err != nil {
			return compose.ToolsNodeConfig{}, core.Errorf(core.ErrInvalidInput, "Eino cannot read the schema of %s: %v", def.Name, err)
		}
		base := baseTool{calls: calls, info: &schema.ToolInfo{
			Name: def.Name, Desc: def.Description, ParamsOneOf: schema.NewParamsOneOfByJSONSchema(&parameters),
		}}
		if opts.TextOnly {
			config.Tools = append(config.Tools, textTool{base})
		} else {
			config.Tools = append(config.Tools, imageTool{base})
		}
	}
	return config, nil
}

type baseTool struct {
	calls *caller
	info  *schema.ToolInfo
}

func (t baseTool) Info(context.Context) (*schema.ToolInfo, error) { return t.info, nil }

// Eino's two kinds of tool have a method of the same name, so they take two types.
type (
	textTool  struct{ baseTool }
	imageTool struct{ baseTool }
)

var (
	_ tool.InvokableTool         = textTool{}
	_ tool.EnhancedInvokableTool = imageTool{}
)

func (t textTool) InvokableRun(ctx context.Context, input string, _ ...tool.Option) (string, error) {
	res, err := t.calls.callListed(ctx, t.info.Name, input)
	return res.Text, err
}

func (t imageTool) InvokableRun(ctx context.Context, input *schema.ToolArgument, _ ...tool.Option) (*schema.ToolResult, error) {
	res, err := t.calls.callListed(ctx, t.info.Name, input.Text)
	if err != nil {
		return nil, err
	}
	parts := []schema.ToolOutputPart{{Type: schema.ToolPartTypeText, Text: res.Text}}
	for _, image := range res.Images {
		content := schema.MessagePartCommon{MIMEType: image.MIMEType, Base64Data: new(base64.StdEncoding.EncodeToString(image.Data))}
		parts = append(parts, schema.ToolOutputPart{Type: schema.ToolPartTypeImage, Image: &schema.ToolOutputImage{MessagePartCommon: content}})
	}
	return &schema.ToolResult{Parts: parts}, nil
}
