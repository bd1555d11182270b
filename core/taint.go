package core

import "context"

// A TaintStore keeps which conversations have received untrusted content, for all
// the processes that serve them. Each method is given a call with at least its
// Conversation, Namespace and Root. It is called concurrently.
type TaintStore interface {
	// Tainted is asked before each call. An error counts as true.
	Tainted(ctx context.Context, call Call) (bool, error)
	// Taint comes before an untrusted result is returned. An error withholds the result.
	Taint(ctx context.Context, call Call) error
	Clear(ctx context.Context, call Call) error
}

// Taint marks a conversation as having received untrusted content. It is for a
// tool that learns only while it runs that its result holds some.
func (s *Toolset) Taint(conversation string) {
	if s.base != nil {
		s.base.Taint(conversation)
	}
	s.tainted.Store(conversation, true)
	_ = s.storeTaint(context.Background(), s.callIn(conversation)) // the end of each call tries again
}

// Untaint is for a person who knows that the model no longer has the untrusted
// content, as after starting a new chat under the same conversation.
func (s *Toolset) Untaint(ctx context.Context, conversation string) error {
	s.tainted.Delete(conversation)
	switch {
	case s.base != nil:
		return s.base.Untaint(ctx, conversation)
	case s.opts.Taints != nil:
		return s.opts.Taints.Clear(ctx, s.callIn(conversation))
	}
	return nil
}

// callIn names a conversation to the store. Taint belongs to the whole set, so the
// root is the same whichever tool is called.
func (s *Toolset) callIn(conversation string) Call {
	return Call{Conversation: conversation, Namespace: s.opts.Namespace, Root: s.catalog.root()}
}

func (s *Toolset) isTainted(ctx context.Context, conversation string) bool {
	_, tainted := s.tainted.Load(conversation)
	switch {
	case tainted:
		return true
	case s.base != nil: // the conversation may be older than this narrowed set
		return s.base.isTainted(ctx, conversation)
	case s.opts.Taints == nil:
		return false
	}
	tainted, err := s.opts.Taints.Tainted(ctx, s.callIn(conversation))
	return tainted || err != nil
}

// keepTaint gives the conversation the taint that a host has set on a call that now waits.
// Whoever resumes the call may not set it, and the call would then run unasked.
func (s *Toolset) keepTaint(ctx context.Context, call Call) {
	if call.Tainted && !s.isTainted(ctx, call.Conversation) {
		s.Taint(call.Conversation)
	}
}

// storeTaint moves a mark from memory to the store, where a person can clear it for
// every process at once.
func (s *Toolset) storeTaint(ctx context.Context, call Call) error {
	if s.opts.Taints == nil {
		return nil
	}
	if _, unsaved := s.tainted.Load(call.Conversation); !unsaved {
		return nil
	}
	if err := s.opts.Taints.Taint(context.WithoutCancel(ctx), call); err != nil {
		return err
	}
	s.tainted.Delete(call.Conversation)
	return nil
}

// passTaint marks the conversation for a call that has run, and withholds the result
// if another process could not learn of that.
func (s *Toolset) passTaint(a *attempt, res Result, err error) (Result, error) {
	if !a.req.Effects.Trusted {
		s.tainted.Store(a.call.Conversation, true)
	}
	if failure := s.storeTaint(a, s.callIn(a.call.Conversation)); failure != nil {
		const message = "the call ran, but its result is withheld, because the conversation cannot be marked as holding untrusted content"
		return Result{}, &Error{Code: ErrUnavailable, Message: message, Cause: failure}
	}
	return res, err
}
