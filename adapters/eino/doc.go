// Package einotools gives a [core.Toolset] to an agent or a graph of Eino.
//
// [Tools] returns the configuration of a tools node. A refusal, bad arguments and
// an unknown tool are all results that the model reads, and none ends the run.
//
// # Approvals
//
// When the set's approver answers [core.ErrPending], the run is interrupted. The
// Info of each root cause that needs a decision is a *[core.Pending]. Resume with
// true or false as that interrupt's data. The decision holds for the call that was
// shown, and for no other. The calls that follow it in the model's reply wait too,
// as interrupts whose Info is a string, and need no data.
//
// The tests run Eino's own agent loop with a scripted model.
package einotools
