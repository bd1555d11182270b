package child

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/records"
	"example.com/toolports.git/tools-agent/internal/text"
)

const defaultWaitSeconds = 50 // within the minute that many MCP clients allow

type jobArgs struct {
	Action  string `json:"action" enum:"list,wait,cancel,resume"`
	ID      string `json:"id,omitempty"`
	Timeout int    `json:"timeout_seconds,omitempty" min:"0" max:"3600" desc:"How long to wait."`
}

// Tools returns agent and job. Their effects are their own: each call that a
// child makes is judged by itself.
func (c *Children) Tools() []core.ToolDefinition {
	agent := core.NewTool(core.Spec[Spec]{
		Name: agentTool, Description: "Give a task to a child agent, and get its answer.",
		Effects: records.Write(), Run: c.runAgent,
		EffectsOf: func(in Spec) core.Effects {
			// Even an inspecting child is a record and a cost, so it is not read-only.
			effects := records.Write()
			effects.ParallelSafe = in.mode() == Inspect || in.Worktree || in.Background
			return effects
		},
	})
	job := core.NewTool(core.Spec[jobArgs]{
		Name: jobTool, Description: "List, wait for, cancel or resume this conversation's child agents.",
		Effects: records.Write(), Run: c.runJob,
		EffectsOf: func(in jobArgs) core.Effects {
			if in.Action == "list" || in.Action == "wait" {
				return core.LocalRead()
			}
			return records.Write()
		},
	})
	// A replay from the journal runs no code of ours, so its effects carry the taint.
	return []core.ToolDefinition{
		entries.Showing(c.db, agent, func(ctx context.Context, call core.Call) (string, string) {
			id, err := c.jobID(ctx, call)
			if err != nil {
				return call.Conversation, "" // every job counts
			}
			return call.Conversation, id
		}),
		entries.Showing(c.db, job, func(_ context.Context, call core.Call) (string, string) {
			var in struct{ ID string }
			_ = json.Unmarshal(call.Input, &in) // with no id, every job counts
			return call.Conversation, in.ID
		}),
	}
}

func (c *Children) runAgent(ctx context.Context, in Spec) (core.Result, error) {
	job, err := c.start(ctx, core.CallFrom(ctx), in)
	if err != nil {
		return core.Result{}, err
	}
	if job.State != Done && !in.Background {
		code := core.ErrCanceled
		if job.State == Stopped {
			code = core.ErrFailed
		}
		err = core.Errorf(code, "the child did not finish, and what it did is not undone; job can resume it if it has budget left")
	}
	return c.show(ctx, job), err
}

func (c *Children) runJob(ctx context.Context, in jobArgs) (_ core.Result, err error) {
	call := core.CallFrom(ctx)
	var job Job
	switch {
	case in.Action == "list":
		jobs, err := c.List(ctx, call.Conversation)
		line := func(job Job) string {
			c.passTaint(ctx, job)
			return job.headline() + "; " + string(job.Mode) + ": " + text.Line(job.Prompt, 80)
		}
		return text.Result(text.List(ctx, jobs, line, "there are no jobs", "they are older"), jobs, err)
	case in.ID == "":
		err = core.Errorf(core.ErrInvalidInput, "%s needs a job's id", in.Action)
	case in.Action == "cancel":
		job, err = c.cancel(ctx, call, in.ID)
	case in.Action == "resume":
		if job, err = c.resume(ctx, call, in.ID); err == nil && in.Timeout > 0 {
			job, err = c.waitFor(ctx, call.Conversation, in.ID, time.Duration(in.Timeout)*time.Second)
		}
	default:
		job, err = c.waitFor(ctx, call.Conversation, in.ID, time.Duration(cmp.Or(in.Timeout, defaultWaitSeconds))*time.Second)
	}
	if err != nil {
		return core.Result{}, err
	}
	return c.show(ctx, job), nil
}

func (c *Children) show(ctx context.Context, job Job) core.Result {
	c.passTaint(ctx, job)
	shown := job.headline()
	if job.State == Done {
		shown += "\n" + job.Text
	} else if job.Text != "" {
		shown += "\nIts last words: " + job.Text
	}
	return core.Result{Text: shown, Data: job}
}

// headline describes a job in one line. It leaves out Dir, which is a path of the
// host's.
func (job Job) headline() string {
	line := fmt.Sprintf("%s: %s", job.ID, job.State)
	if job.State == Running {
		line += " (its owner is alive)"
	} else if job.Reason != "" {
		line += " (" + job.Reason + ")"
	}
	line += fmt.Sprintf(", steps %d, time %v", job.Steps, job.Elapsed.Round(time.Second))
	if job.Branch != "" {
		line += ", branch " + job.Branch
	}
	return line
}
