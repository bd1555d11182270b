// Package oteltools records a [core.Toolset]'s calls with OpenTelemetry, after
// the conventions for generative AI, which are still in development.
//
// [Trace] returns the two hooks that a Toolset needs. Each attempt, a denied
// or invalid one too, gives a span named "execute_tool NAME" and a point in the
// histogram gen_ai.execute_tool.duration. A failure sets error.type to the
// error's code. Arguments and results are left out unless [Options.Content] is set.
//
// The span is a child of the one in the caller's context. The spans that a tool
// starts are its children. Anthropic's tool runner can emit tool spans of its own; use one or
// the other.
//
// The tests and examples use the OpenTelemetry SDK's in-memory exporters. No live
// model or collector was called.
package oteltools
