package bank

import (
	"context"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/records"
	"example.com/toolports.git/tools-agent/internal/text"
)

// Tools returns retain and recall.
func (b *Bank) Tools() []core.ToolDefinition {
	retain := core.NewTool(core.Spec[RetainArgs]{
		Name: "retain", Description: "Keep a note in your own words for later conversations.",
		Effects: records.Write(), Destructive: true,
		Run: func(ctx context.Context, args RetainArgs) (core.Result, error) {
			return core.Present(b.retain(ctx, core.CallFrom(ctx), args))
		},
	})
	return []core.ToolDefinition{retain, b.recallTool()}
}

// recallTool is trusted only for a query that finds no tainted memory. Storing untrusted
// content must not clean it, and one such memory must not taint every search.
func (b *Bank) recallTool() core.ToolDefinition {
	recall := core.NewTool(core.Spec[RecallArgs]{
		Name: "recall", Description: "Find retained notes, the most relevant first.", Effects: core.LocalRead(),
		Run: func(ctx context.Context, args RecallArgs) (core.Result, error) {
			found, err := b.Recall(ctx, args)
			// Another conversation may have stored one since the call was admitted.
			if set := core.ToolsetFrom(ctx); set != nil && anyTainted(found) {
				set.Taint(core.CallFrom(ctx).Conversation)
			}
			return text.Result(text.List(ctx, found, entry, "no memories found; try other words", "narrow the query"), found, err)
		},
	})
	recall.Effects.Trusted = false
	recall.EffectsOf = func(ctx context.Context, call core.Call) core.Effects {
		// A tool made for this one call reads the arguments exactly as recall will.
		return core.NewTool(core.Spec[RecallArgs]{EffectsOf: func(args RecallArgs) core.Effects {
			effects := core.LocalRead()
			effects.Trusted = b.findsOnlyTrusted(ctx, args)
			return effects
		}}).EffectsOf(ctx, call)
	}
	return recall
}

func (b *Bank) findsOnlyTrusted(ctx context.Context, args RecallArgs) bool {
	head, err := b.head(ctx)
	if err != nil || head.Tainted == 0 {
		return err == nil
	}
	found, err := b.Recall(ctx, args)
	return core.CodeOf(err) == core.ErrInvalidInput || err == nil && !anyTainted(found)
}
