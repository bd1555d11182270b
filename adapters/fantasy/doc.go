// Package fantasytools gives a [core.Toolset] to an agent of Fantasy.
//
// [NewAgent] makes an agent with them. A refusal, bad arguments and an unknown
// tool are all results that the model reads, and none ends the run.
//
// Fantasy cannot interrupt a run and resume it, so the set's approver must answer
// while the call waits. The answer [core.ErrPending] refuses the call.
//
// The tests run Fantasy's own agent loop with a scripted model.
package fantasytools
