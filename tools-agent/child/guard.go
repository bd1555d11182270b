package child

import (
	"context"
	"fmt"
	"slices"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/caller"
)

const (
	agentTool = "agent"
	jobTool   = "job"
	// evalTool has the effects of its caller's tools, so it is read-only for a child that is.
	evalTool = "eval"
)

var withheld = []string{"github", "cron_set", "cron_delete", "create_tool", "delete_user_tool"}

// confine returns a child's Toolset: those tools of base, the host's set for the
// child's folder, that the parent has too and that a child may have.
func (r *run) confine(parent, base *core.Toolset) *core.Toolset {
	opts, inspecting := &r.children.opts, r.claimed.Job.Mode == Inspect
	keep := func(def core.ToolDefinition) bool {
		_, inherited := caller.Find(parent, def.Name)
		isWithheld := slices.Contains(withheld, def.Name) || slices.Contains(opts.Withhold, def.Name)
		tooDeep := r.claimed.Depth >= opts.MaxDepth && (def.Name == agentTool || def.Name == jobTool)
		return inherited && !isWithheld && !tooDeep && (!inspecting || def.Effects.ReadOnly || def.Name == evalTool)
	}
	policies := []core.Policy{core.PolicyFunc(r.noteTaint)}
	if inspecting {
		policies = append(policies, core.ReadOnly())
	}
	return base.Narrow(keep, core.Policies(policies...))
}

// parentSet returns the tools of whoever is starting or asking about a child.
func (c *Children) parentSet(ctx context.Context) *core.Toolset {
	if parent := runOf(ctx); parent != nil { // its Runner may be calling outside any tool
		return parent.set
	}
	return caller.Toolset(ctx, c.set)
}

// noteTaint marks the job as tainted when the child makes a call that can bring
// untrusted content. It comes before the call, so no transcript is saved without the
// mark.
func (r *run) noteTaint(_ context.Context, req core.Request) core.Decision {
	if !req.Effects.Trusted {
		r.tainted.Store(true)
	}
	return core.Decision{Verdict: core.Allow}
}

// passTaint taints a conversation that is about to be shown a tainted job.
func (c *Children) passTaint(ctx context.Context, job Job) {
	if !job.Tainted {
		return
	}
	c.parentSet(ctx).Taint(job.Parent)
	if parent := runOf(ctx); parent != nil {
		parent.tainted.Store(true)
	}
}

// spent says which of a job's budgets is used up, if any.
func (c *Children) spent(job Job) string {
	switch {
	case job.Steps >= c.opts.MaxSteps:
		return fmt.Sprintf("its budget of %d steps is spent", c.opts.MaxSteps)
	case job.Elapsed >= c.opts.Timeout:
		return fmt.Sprintf("its budget of %v is spent", c.opts.Timeout)
	}
	return ""
}
