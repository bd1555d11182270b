package cron

import (
	"context"
	"fmt"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/records"
	"example.com/toolports.git/tools-agent/internal/text"
	"example.com/toolports.git/tools-agent/internal/zone"
)

type idArgs struct {
	ID string `json:"id"`
}

// Tools returns the three cron tools.
func (s *Schedules) Tools() []core.ToolDefinition {
	return []core.ToolDefinition{
		core.NewTool(core.Spec[Spec]{
			Name: "cron_set", Description: "Schedule an action for later. Give one of cron, every and at.", Effects: records.Write(),
			Run: func(ctx context.Context, in Spec) (core.Result, error) {
				made, err := s.set(ctx, core.CallFrom(ctx), in)
				return text.Result("scheduled "+made.describe(3), made, err)
			},
		}),
		entries.Showing(s.db, core.NewTool(core.Spec[struct{}]{
			Name: "cron_list", Description: "List the schedules and their next runs.", Effects: core.LocalRead(),
			Run: func(ctx context.Context, _ struct{}) (core.Result, error) {
				all, err := s.List(ctx)
				line := func(s Schedule) string { return s.describe(1) + "; " + text.Line(s.Action, 200) }
				return text.Result(text.List(ctx, all, line, "there are no schedules", "they run later"), all, err)
			},
		}), records.Whole(s.opts.Namespace)),
		core.NewTool(core.Spec[idArgs]{
			Name: "cron_delete", Description: "Delete a schedule.", Effects: records.Write(), Destructive: true,
			Run: func(ctx context.Context, in idArgs) (core.Result, error) {
				return text.Result("deleted "+in.ID, nil, s.delete(ctx, core.CallFrom(ctx), in.ID))
			},
		}),
	}
}

func (s Schedule) describe(runs int) string {
	when := "once"
	if s.Cron != "" {
		when = "cron " + s.Cron
	} else if s.Every != "" {
		when = "every " + s.Every
	}
	var next []string
	for _, run := range s.Runs(runs) {
		next = append(next, run.Format(zone.Layout))
	}
	return fmt.Sprintf("%s: %s (%s); next %s", s.ID, when, s.Timezone, strings.Join(next, ", "))
}
