package browsertools

import (
	"context"

	"example.com/toolports.git/core"
)

// Tools returns browser and browser_read.
func (b *Browser) Tools() []core.ToolDefinition {
	tools := []core.ToolDefinition{
		core.NewTool(core.Spec[RunArgs]{
			Name: "browser",
			Description: "Use a real web browser. Runs steps in order until one fails, then returns what changed, with console errors and dialogs. " +
				"Pages show controls as [REF role name]. Each step waits for its control.",
			Run:         core.Presenting(b.Run),
			EffectsOf:   b.effects,
			Destructive: true,
		}),
		core.NewTool(core.Spec[ReadArgs]{
			Name:        "browser_read",
			Description: "Look at the browser's current tab.",
			Run: func(ctx context.Context, a ReadArgs) (core.Result, error) {
				report, err := b.Read(ctx, a)
				res, err := core.Present(report, err)
				if report != nil && report.Image != nil {
					res.Images = []core.Image{*report.Image}
				}
				return res, err
			},
			Effects:   core.Effects{ReadOnly: true, ParallelSafe: true, ReplaySafe: true},
			EffectsOf: readEffects,
		}),
	}
	for i := range tools {
		tools[i].Forget = b.Forget
	}
	return tools
}

// readEffects counts a screenshot of one control as sending, since it scrolls there.
func readEffects(a ReadArgs) core.Effects {
	scrolls := a.View == "screenshot" && a.Ref != ""
	return core.Effects{ReadOnly: true, Local: !scrolls, ParallelSafe: true, ReplaySafe: true}
}

// effects counts a step as sending if it tells the page anything. A page can post where
// the mouse is, or how far it was scrolled, and so spell out whatever the model knows.
func (b *Browser) effects(a RunArgs) core.Effects {
	e := core.Effects{ReadOnly: true, Local: true}
	for _, step := range a.Steps {
		e.ReadOnly = e.ReadOnly && !b.writes(step)
		e.Local = e.Local && (step.Do == "wait" || step.Do == "close")
		switch step.Do {
		case "open":
			if u, err := webAddress(step.address()); err == nil { // the query may hold a token
				e = e.On("url", core.Clip(u.Scheme+"://"+u.Host+u.EscapedPath(), 300))
			}
		case "upload":
			e = e.On("path", splitLines(step.Value)...)
		}
	}
	return e
}

// writes reports whether a step can change something on a server or in the workspace.
func (b *Browser) writes(step Step) bool {
	switch step.Do {
	case "hover", "scroll", "tab", "resize", "close":
		return false
	case "wait":
		return step.awaitsDownload() && b.opts.DownloadDir != ""
	case "open": // the address may be that of a download
		return b.opts.DownloadDir != ""
	}
	return true
}
