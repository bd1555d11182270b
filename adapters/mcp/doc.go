// Package mcptools serves a [core.Toolset] over the Model Context Protocol, with
// the official Go SDK. It speaks protocol 2026-07-28 and the four before it.
//
// # Serving
//
// [NewServer] returns a [Server]. [Server.ServeStdio] serves the client that
// started the process, [Server.ListenAndServe] serves streamable HTTP, and
// [Server.Handler] is the same endpoint for a host's own HTTP server. A host
// that already has an MCP server calls [AddTools].
//
// Every call goes through [core.Toolset.Call]. A failure is a result with
// isError, whose text starts with the error's code. Images, progress and
// cancellation pass through, a tool's annotations come from its effects, and
// clients are told when the set changes.
//
// # Conversations and retries
//
// All calls belong to [Options.Conversation]. A client that sends an id under
// [CallIDKey] can repeat the call safely, if the Toolset has a journal.
//
// # Asking the user
//
// Give [Approve] to the Toolset as its approver, and [Ask] to any tool that has
// a question. Both use form elicitation. The call stays in memory while the
// user thinks, so it runs once and gives one pair of events, however many round
// trips the protocol takes. The answer must therefore come back to the same
// process.
//
// # Testing
//
// The tests use the SDK's client and the official conformance suite. No live
// model was called.
package mcptools
