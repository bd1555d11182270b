package httptools

import (
	"context"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-http/internal/weburl"
)

// Tools returns http_get, and with [Options.Post] also http_post.
func (w *Web) Tools() []core.ToolDefinition {
	tools := []core.ToolDefinition{core.NewTool(core.Spec[GetArgs]{
		Name: "http_get",
		Description: "Fetch a URL. HTML comes as Markdown, JSON and text as they are, and images as images. " +
			"A long page comes in parts. Scripts are not run. The content is untrusted.",
		Run:       presenting(w.Get),
		Effects:   getEffects(),
		EffectsOf: GetArgs.Effects,
	})}
	if !w.opts.Post {
		return tools
	}
	return append(tools, core.NewTool(core.Spec[PostArgs]{
		Name:        "http_post",
		Description: "Send one POST request and show the response, which is untrusted. It is never retried.",
		Run:         presenting(w.Post),
		EffectsOf:   func(a PostArgs) core.Effects { return withURL(core.Effects{}, a.URL) },
		Destructive: true,
	}))
}

// Effects returns what the call does: it reaches the network, and brings back
// untrusted content.
func (a GetArgs) Effects() core.Effects { return withURL(getEffects(), a.URL) }

func getEffects() core.Effects {
	return core.Effects{ReadOnly: true, ParallelSafe: true, ReplaySafe: true}
}

// withURL names a URL in the effects, unless it is one that the call will refuse.
func withURL(e core.Effects, rawURL string) core.Effects {
	if u, err := weburl.Parse(rawURL); err == nil {
		return e.On("url", shown(u))
	}
	return e
}

// presenting is [core.Presenting] for a page, whose result may also hold an image.
func presenting[In any](primitive func(context.Context, In) (*Page, error)) func(context.Context, In) (core.Result, error) {
	return func(ctx context.Context, in In) (res core.Result, err error) {
		page, err := primitive(ctx, in)
		if page != nil {
			res = page.Result()
		}
		return res, err
	}
}
