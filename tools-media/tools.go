package mediatools

import (
	"context"

	"example.com/toolports.git/core"
)

// Tools returns the definitions that are granted.
func (m *Media) Tools() (tools []core.ToolDefinition) {
	if m.opts.Diagrams {
		tools = append(tools, core.NewTool(core.Spec[DiagramArgs]{
			Name:        "render_diagram",
			Description: "Draw a Graphviz, Mermaid or SVG diagram, and see it.",
			Run:         showing(m.RenderDiagram),
			EffectsOf: func(a DiagramArgs) core.Effects {
				if a.Path == "" || m.opts.Workspace == nil {
					return core.LocalRead()
				}
				return localWrite(a.Path)
			},
			Effects:     core.Effects{ReadOnly: m.opts.Workspace == nil, Local: true, Trusted: true, ReplaySafe: true},
			Destructive: m.opts.Workspace != nil,
		}))
	}
	if m.opts.ImageModel != "" {
		tools = append(tools, core.NewTool(core.Spec[ImageArgs]{
			Name:        "generate_image",
			Description: "Generate an image from a prompt, save it and see it. Each call costs money.",
			Run:         showing(m.GenerateImage),
			EffectsOf:   func(a ImageArgs) core.Effects { return paidWrite(a.Path) },
			Destructive: true,
		}))
	}
	if m.opts.Speech != "" {
		description, effects := "Save text as speech, in a .wav or .mp3 file. Each call costs money.", paidWrite
		if m.opts.Speech == ESpeak {
			description, effects = "Save text as speech, in a .wav file. A voice is a language such as en-us or de, or en+f3.", localWrite
		}
		tools = append(tools, core.NewTool(core.Spec[SpeakArgs]{
			Name:        "speak",
			Description: description,
			Run:         core.Presenting(m.Speak),
			EffectsOf:   func(a SpeakArgs) core.Effects { return effects(a.Path) },
			Destructive: true,
		}))
	}
	return tools
}

func localWrite(path string) core.Effects {
	return core.Effects{Local: true, Trusted: true, ReplaySafe: true}.On("path", path)
}

// paidWrite is not replay-safe, so a journal never runs such a call twice.
func paidWrite(path string) core.Effects { return core.Effects{Trusted: true}.On("path", path) }

func showing[In any](primitive func(context.Context, In) (*Picture, error)) func(context.Context, In) (core.Result, error) {
	return func(ctx context.Context, in In) (core.Result, error) {
		picture, err := primitive(ctx, in)
		res, err := core.Present(picture, err)
		if picture != nil && picture.Shown != nil {
			res.Images = []core.Image{*picture.Shown}
		}
		return res, err
	}
}
