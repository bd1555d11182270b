// Package genkittools gives a [core.Toolset] to Genkit's Generate.
//
// Make a value with [New], and pass its [Tools.Refs] to ai.WithTools and its
// [Tools.Middleware] to ai.WithMiddleware. A refusal, bad arguments and an unknown
// tool are then all results that the model reads, and none ends the run.
//
// # Approvals
//
// When the set's approver answers [core.ErrPending], Generate returns with interrupts.
// [Pending] lists the calls that need a decision. To go on, in any process, generate
// again with the saved history and with what [Tools.Restart] makes of the decisions.
//
// The tests run Genkit's own loop with a scripted model.
package genkittools
