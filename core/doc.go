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
//	validate → policy → approval → rate limit → journal → execute → cap → events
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
// # Seams
//
// Families never import each other. They meet through [Limiter], [Journal],
// [Decoder] and [Runner], which the host wires together.
package core
