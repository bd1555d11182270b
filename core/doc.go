// Package core holds the contracts that every toolports family shares: what a
// tool is, how a call is checked and run, and what a host may decide and see.
// It depends on the standard library alone.
//
// A host puts the tools of some families in a [Toolset], and hands it each call
// that the model makes:
//
//	set, err := core.NewToolset(core.Options{}, files.Tools(), web.Tools())
//	res, err := set.Call(ctx, core.Call{ID: id, Tool: name, Input: arguments})
//
// The text of the [Result] is always fit to send to the model, on failure too.
// Every error is an [*Error] whose [Code] works with [errors.Is], as in
// errors.Is(err, core.ErrDenied). The module kit makes a Toolset of all the
// families, with the guards that they need together.
//
// # Tools
//
// A [ToolDefinition] is a name, a description, a JSON Schema and a function.
// [NewTool] derives the schema from a struct, and puts validation, panic
// recovery and the output cap inside the function:
//
//	type input struct {
//		City string `json:"city" desc:"Its English name"`
//	}
//	weather := core.NewTool(core.Spec[input]{
//		Name:        "weather",
//		Description: "Give today's weather.",
//		Effects:     core.Effects{ReadOnly: true},
//		Run:         func(ctx context.Context, in input) (core.Result, error) { … },
//	})
//
// Its [Effects] say whether a call only reads, stays on this machine, returns
// trusted content, and may run twice or beside others. Each is a promise, so a tool
// that states none counts as unsafe in every way.
//
// # Calls
//
// A Toolset takes every [Call] along one path:
//
//	validate → policy → approval → rate limit → journal → around → execute → cap → events
//
// Each step after the first is a field of [Options]. [Toolset.CallAll] runs a
// model's batch, with the calls that are safe to overlap in parallel.
//
// # Policies
//
// A [Policy] answers [Allow], [Deny] or [Ask] for each call. It is given the call's
// effects, so it holds for tools that it has never heard of, and the input as the
// tool will read it, so "true" in quotes cannot slip past a check for true.
// [ReadOnly], [NoNetwork], [ConfirmDestructive], [ConfirmTainted] and [ConfirmTools]
// are ready made, [PolicyFunc] makes your own, and [Policies] combines them:
//
//	noPushes := core.PolicyFunc(func(_ context.Context, req core.Request) core.Decision {
//		if req.Call.Tool == "git_push" {
//			return core.Decision{Verdict: core.Deny, Reason: "there is a release freeze"}
//		}
//		return core.Decision{Verdict: core.Allow}
//	})
//	opts.Policy = core.Policies(noPushes, core.ConfirmDestructive())
//
// [Toolset.Inspect] and [Toolset.Judge] give the [Request] and the answer without
// making the call.
//
// To keep files from the model, do not look for their names in a Policy: a search
// or a link reaches files that no argument names. A [PathPolicy] is asked about each
// file as it is reached. Give the same one, from [NewPathPolicy], to every family.
//
// # Approvers
//
// When a policy says Ask, the [Approver] puts the call to a person. With none, or on
// an error, the call is denied:
//
//	opts.Approver = func(ctx context.Context, req core.Request, reason string) (bool, error) {
//		return dialog.Confirm(ctx, req.Call.Tool, string(req.Arguments), reason)
//	}
//
// A service that cannot wait returns [ErrPending]. The call then ends with a
// [Pending], and runs when it is made again with the answer in [Call.Decisions].
//
// # Decoders
//
// A [Decoder] teaches read_file and http_get a format. Sniff sees a document's first
// bytes, never its name, and Decode turns it into text or images. It is given
// the content and no way to open a file of its own, so the guards of the tool that
// calls it still hold. Its example is a whole decoder.
//
// # Conversations
//
// Each call belongs to a conversation. Once one has been given untrusted content
// it is tainted, which [ConfirmTainted] acts on. [Toolset.Forget] ends it, and
// each tool then frees what it held for it.
//
// # Limits
//
// A tool fits its text to [OutputLimit], and calls [Reserve] before it holds much
// memory, so that all calls together stay within one [Budget]. A [Limiter], such
// as that of [NewLimiter], bounds how often tools are called.
//
// # Events
//
// [Options.OnToolCall] gets a [ToolCallEvent] when a call starts and when it ends,
// refused calls included. [LogEvents] sends them to a [log/slog.Logger].
//
// # Tools that call tools
//
// [Toolset.Narrow] gives a caller, such as a child agent, a part of a set. A tool
// that calls others finds its caller's set with [ToolsetFrom].
//
// # Seams
//
// Families never import each other. They meet through [Workspace], [Limiter],
// [Journal], [Decoder] and [Runner], which kit wires together.
package core
