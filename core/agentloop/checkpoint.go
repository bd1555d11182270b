package agentloop

import (
	"context"
	"slices"

	"example.com/toolports.git/core"
)

// The loop's own tools. They change only the transcript, so they pass through no
// Toolset of the host's.
const (
	checkpointTool = "checkpoint"
	rewindTool     = "rewind"
)

type checkpointArgs struct {
	Goal string `json:"goal" desc:"What you are about to find out or do."`
}

type rewindArgs struct {
	Report string `json:"report" desc:"All that you will need of what is dropped: findings, paths, what failed."`
}

// newOwnTools returns the set that checks their input. The loop does the rewinding.
func newOwnTools() (*core.Toolset, error) {
	return core.NewToolset(core.Options{}, []core.ToolDefinition{
		core.NewTool(core.Spec[checkpointArgs]{
			Name:        checkpointTool,
			Description: "Mark this point before work that will fill your context, such as exploring. Call rewind when it is done. A new mark replaces the last.",
			Effects:     core.LocalRead(),
			Run: func(context.Context, checkpointArgs) (core.Result, error) {
				return core.Result{Text: "Marked. When you have what you need, call rewind with your report."}, nil
			},
		}),
		core.NewTool(core.Spec[rewindArgs]{
			Name:        rewindTool,
			Description: "Replace everything since the last checkpoint with your report. Changes to files and the like are not undone. Call it alone.",
			Effects:     core.LocalRead(),
			// A reply that has no other call does not get here.
			Run: func(context.Context, rewindArgs) (core.Result, error) {
				return core.Result{}, core.Errorf(core.ErrInvalidInput, "call rewind alone, once you have read the other calls' results")
			},
		}),
	})
}

func isOwnName(name string) bool { return name == checkpointTool || name == rewindTool }

// offerCheckpoints gives the run its own tools, if they are wanted and their names are free.
func (r *run[M]) offerCheckpoints() (err error) {
	if !r.opts.Checkpoints {
		return nil
	}
	taken := slices.ContainsFunc(r.set.AllTools(), func(def core.ToolDefinition) bool { return isOwnName(def.Name) })
	switch {
	case taken:
		return nil
	case r.model.FromUser == nil:
		return core.Errorf(core.ErrInvalidInput, "Checkpoints needs a Model with FromUser")
	}
	r.own, err = newOwnTools()
	return err
}

// setFor returns the set that serves a call.
func (r *run[M]) setFor(call core.Call) *core.Toolset {
	if r.own != nil && isOwnName(call.Tool) {
		return r.own
	}
	return r.set
}

// tools returns what the model is offered. The loop's own come first, so that a
// tool that is added later changes only the end of the list.
func (r *run[M]) tools() []core.ToolDefinition {
	if r.own == nil {
		return r.set.Tools()
	}
	others := slices.DeleteFunc(r.set.Tools(), func(def core.ToolDefinition) bool { return isOwnName(def.Name) })
	return slices.Concat(r.own.Tools(), others)
}
