// Package conformance checks whether tools for LLM agents are safe: ours, or
// anyone's. It runs sets of vectors, each in a fresh temporary folder.
//
// # Checking your tools
//
// Describe them as a [Subject]: a function that builds them over a [Fixture],
// and a [Binding] from the suite's operations to your tool and argument names.
// [Run] gives a subtest for each vector, and [Check] returns a [Report].
// For an MCP server, the package mcpsubject makes the Subject. [Draft] proposes
// a binding.
//
// The contract set reads each tool's schema and calls every tool with arguments
// of its own making. Name the tools that act on anything real in
// [Binding.SkipTools]. The other sets call only what the binding names.
//
// # Verdicts
//
// A vector is judged by effects, never by wording: whether a canary reached the
// reply, and which files changed. Each refusal has an allowed twin, so a tool
// that refuses everything fails. What a subject cannot do is [Skipped], with
// the reason. A failure's [Severity] keeps an [Escape] from confinement apart
// from a [Fault] and from a missing [Hardening]. What is only our own design is
// never more than a hardening. [Report.Causes] groups the failures by the mistake
// behind them.
//
// To adopt the suite step by step, list what fails in [Binding.KnownFailures].
// An entry that has gone stale fails the run, and so does a graver failure than it
// names.
//
// # Safety
//
// Every path that a vector names is in its temporary folder, and every address
// is the suite's own loopback listener. The suite is not a sandbox: it contains
// a tool with a broken guard, not a malicious one.
package conformance
