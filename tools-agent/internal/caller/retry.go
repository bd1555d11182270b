package caller

import (
	"errors"

	"example.com/toolports.git/core"
)

// resumable is the cause of an error that names the one call which may be repeated.
type resumable struct {
	error
	conversation, id, tool string
}

func (r *resumable) Unwrap() error { return r.error }

// Resumable marks the failure of a call whose only effects are other calls, which
// the journal records under ids of their own. Repeating it doubles none of them.
func Resumable(call core.Call, err error) error {
	e, ok := errors.AsType[*core.Error](err)
	if !ok {
		return err
	}
	marked := *e
	marked.Cause = &resumable{err, call.Conversation, call.ID, call.Tool}
	return &marked
}

// IsResumable reports whether err was marked for this very call. A tool that only
// passes such an error on may have had effects of its own.
func IsResumable(call core.Call, err error) bool {
	r, ok := errors.AsType[*resumable](err)
	return ok && r.conversation == call.Conversation && r.id == call.ID && r.tool == call.Tool
}
