package evaltools

// This file is the guard of eval. The code is the model's, so a kernel is taken to be
// hostile, and all that it can do to the world is ask for a call.
//
//  1. A kernel changes and sends nothing by itself. JavaScript has no bindings, and a seccomp
//     filter (internal/jschild/confine_linux.go). Python has a sandbox of its own for each
//     conversation, which the host makes read-only and keeps off the network. It reads
//     the workspace, and so is only for a caller that may (checkReads).
//  2. A call goes through the Toolset that eval was called through (newCaller), in the
//     same conversation. The kernel chooses only the tool and its input.
//  3. A call that can change something is logged before it is made (calls.go), and has an
//     id that follows from the cell's, for the journal.
//  4. A replay is given no Toolset (replay.go).
//  5. Eval promises only what every tool that its caller has promises (effectsOf).
//  6. A sandbox covers the protected files that exist when it starts. If another appears,
//     nothing that the kernel has sent since is acted on or shown (checkExposure).

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-eval/internal/kernel"
)

// maxResultBytes is the output limit of a cell's calls.
const maxResultBytes = 8 << 20

// A caller makes calls with the rights of whoever called eval.
type caller struct {
	set  *core.Toolset
	call core.Call
}

func newCaller(ctx context.Context) caller {
	set := core.ToolsetFrom(ctx)
	if set == nil {
		set, _ = core.NewToolset(core.Options{}) // an empty set cannot fail
	}
	return caller{set, core.CallFrom(ctx)}
}

// tools returns those that a cell can call.
func (c caller) tools() []core.ToolDefinition {
	return slices.DeleteFunc(c.set.AllTools(), func(def core.ToolDefinition) bool { return def.Name == toolName })
}

// nested returns a cell's nth call.
func (c caller) nested(n int, event kernel.Event) core.Call {
	call := c.call
	call.Tool, call.Input, call.MaxOutputBytes = event.Tool, json.RawMessage(event.Input), maxResultBytes
	if call.ID != "" {
		sum := sha256.Sum256([]byte(call.ID))
		call.ID = fmt.Sprintf("cell_%x_%d", sum[:16], n)
	}
	return call
}

// A cellKey marks the context of a running cell's calls.
type cellKey struct{ conversation string }

// enterCell refuses a cell within a cell, even by way of a user tool. It would wait for
// itself, or escape its limits. A child agent has another conversation, and may have cells.
func enterCell(ctx context.Context) (context.Context, error) {
	key := cellKey{core.CallFrom(ctx).Conversation}
	if ctx.Value(key) != nil {
		return nil, core.Errorf(core.ErrDenied, "a cell cannot run another cell")
	}
	return context.WithValue(ctx, key, true), nil
}

// checkReads refuses a language that reads files to a caller that could not read them all
// without asking. Nobody can be asked about each file, and one yes would stand for every file.
// A host that calls [Cells.Eval] outside any Toolset acts with its own rights.
func checkReads(ctx context.Context, spec *kernel.Spec) error {
	set := core.ToolsetFrom(ctx)
	if !spec.ReadsFiles || set == nil {
		return nil
	}
	read := core.CallFrom(ctx)
	read.ID, read.Tool, read.Input = "", "read_file", json.RawMessage(`{"path": "."}`)
	decision := set.Judge(ctx, read)
	if decision.Verdict == core.Allow {
		return nil
	}
	return core.Errorf(core.ErrDenied, "%s reads files by itself, so it runs only where read_file is allowed without asking (%s)", spec.Name, decision.Reason)
}

// checkExposure fails, from then on, once the kernel may have read a protected file. It
// vouches only for the events that were received before it was called.
func (r *run) checkExposure(ctx context.Context) error {
	exposed := r.session.kernel.Exposed
	if exposed == nil || r.exposure != nil {
		return r.exposure
	}
	// The output of a cell that was canceled, or whose time is up, needs the check too.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), startTimeout)
	defer cancel()
	path, err := exposed(ctx)
	switch {
	case err != nil:
		r.exposure = core.Errorf(core.ErrUnavailable, "the cell's output is withheld, since the protected paths cannot be checked: %w", err)
	case path != "":
		r.exposure = core.Errorf(core.ErrConflict, "the protected path %q appeared while the cell ran, so its output is withheld; run again what is not done", core.Clip(path, 200))
	}
	return r.exposure
}

// effectsOf cannot know which tools the code will call, so it assumes all. Only Trusted is
// left to the calls themselves, each of which taints the conversation as it would alone.
func (c *Cells) effectsOf(ctx context.Context, call core.Call, args EvalArgs) core.Effects {
	spec := c.language(languageName(args.Language))
	if spec == nil {
		return core.Effects{ReadOnly: true, Local: true, Trusted: true} // it will be refused
	}
	var effects core.Effects
	if spec.ReadsFiles {
		effects = effects.On("path", ".")
	}
	if !spec.Confined {
		return effects
	}
	effects.ReadOnly, effects.Local, effects.Trusted = true, true, true
	for _, def := range newCaller(ctx).tools() {
		effects.ReadOnly = effects.ReadOnly && def.Effects.ReadOnly
		effects.Local = effects.Local && def.Effects.Local
	}
	// The state may come from a process whose taint this one never saw. A reset drops that
	// state, but a journal may answer its retry with what its code read then.
	startsClean := args.Reset && (call.ID == "" || args.Code == "")
	if c.opts.Log != nil && !startsClean {
		tainted, err := c.opts.Log.Tainted(ctx, call, spec.Name)
		effects.Trusted = err == nil && !tainted
	}
	return effects
}
