// Package agentloop is the loop behind every adapter's RunAgent: ask the model,
// run its calls through a [core.Toolset], give it the results, and repeat. Hosts
// meet its [Options], [CallOptions], [Result] and [Stop]; only the author of an
// adapter needs [Run] and [Model].
//
// # Saving and resuming
//
// [Options.Save] gets the transcript after each reply, before any of its calls
// has run, and again with their results. To resume, start a run with the saved
// transcript and the same conversation. Calls that have no result are run first,
// under their old ids, so a Toolset with a journal does not repeat their effects.
//
// A resumed conversation is tainted if its transcript holds a call of a tool
// whose results are untrusted, or of one that the Toolset does not have.
//
// # Approvals that wait
//
// If the Toolset's approver answers [core.ErrPending], the run is saved and stops as
// [Paused], with the calls in [Result.Pending]. Any process resumes it as above, with
// [Options.Decisions].
//
// # Checkpoint and rewind
//
// With [Options.Checkpoints] the model can mark the transcript, and later replace all
// that followed the mark with a report. The loop adds the calls that changed something,
// since those are not undone. What the user said meanwhile is kept, and so are the
// taint and the count of steps and tokens. After the first rewind, a Toolset sees each
// call's id with "~" and the number of rewinds added.
package agentloop
