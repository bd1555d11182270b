// Package core holds the contracts that every toolports family shares: what a
// tool is, how a call is checked and run, and what a host may decide and see.
// It depends on the standard library alone.
//
// # Tools
//
// A [ToolDefinition] is a name, a description, a JSON Schema and a function.
// [NewTool] derives the schema from a struct, and puts validation, panic
// recovery and the output cap inside the function, so a definition is safe to
// hand to any agent framework.
//
// # Calls
//
// A [Toolset] takes every [Call] along one path:
//
//	validate → policy → approval → rate limit → journal → around → execute → cap → events
//
// The text of the [Result] is always fit to send to the model, on failure too.
// Every error is an [*Error] whose [Code] works with [errors.Is].
//
// # Effects and policies
//
// Each tool works out the [Effects] of a call from its input. A [Policy] reads
// them and answers allow, deny or ask. A [PathPolicy] says which files exist
// for the model; give the same one to every family.
//
// A policy is given a call's input as the tool will read it, and
// [Toolset.Inspect] returns the same [Request] without making the call.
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
// # Tools that call tools
//
// [Toolset.Narrow] gives a caller, such as a child agent, a part of a set. A tool
// that calls others finds its caller's set with [ToolsetFrom].
//
// # Seams
//
// Families never import each other. They meet through [Workspace], [Limiter],
// [Journal], [Decoder] and [Runner], which the module kit wires together.
package core
