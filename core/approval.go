package core

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

// A Pending call waits for a person, and has not run. It is the cause of an error
// with the code [ErrPending], where [errors.As] finds it. It can be stored as JSON.
type Pending struct {
	// Key stands for this call and no other, in [Call.Decisions].
	Key          string          `json:"key"`
	ID           string          `json:"id,omitempty"`
	Conversation string          `json:"conversation,omitempty"`
	Tool         string          `json:"tool"`
	Arguments    json.RawMessage `json:"arguments"`
	Effects      Effects         `json:"effects"`
	Reason       string          `json:"reason"`
}

func (p *Pending) Error() string { return "the call of " + p.Tool + " waits for approval" }

// Key returns a digest of the call's namespace, conversation, id, tool and arguments.
func (r Request) Key() string {
	// A host may store a transcript in a way that reorders or respaces its JSON.
	var arguments any
	decoder := json.NewDecoder(strings.NewReader(string(r.Arguments)))
	decoder.UseNumber()
	if decoder.Decode(&arguments) != nil {
		arguments = []byte(r.Arguments)
	}
	canonical, _ := json.Marshal(arguments) // it came from JSON
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %s", []string{r.Call.Namespace, r.Call.Conversation, r.Call.ID, r.Call.Tool}, canonical)
	return fmt.Sprintf("%x", sum.Sum(nil))
}

var (
	errDeclined = Errorf(ErrDenied, "the user declined this call; do not try it another way")
	errHeld     = Errorf(ErrPending, "the call has not run, because an earlier one waits for approval")
)

// decision returns what a person has said about this very call, if anything.
func (a *attempt) decision() (approved, decided bool) {
	if len(a.decisions) == 0 {
		return false, false
	}
	approved, decided = a.decisions[a.req.Key()]
	return approved, decided
}

// consult gets a person's approval, unless their answer could change nothing.
func (s *Toolset) consult(a *attempt, req Request) error {
	ctx := &a.running
	a.approved, _ = a.decision()
	if a.approved {
		return nil
	}
	if err := s.peek(a); a.recorded != nil || err != nil {
		a.reason = ""
		return err
	}
	if s.opts.Approver == nil {
		return a.refuse(Errorf(ErrDenied, "%s, but there is nobody to ask", a.reason))
	}
	if limiter, ok := s.opts.Limiter.(PeekingLimiter); ok {
		if err := s.limit(ctx, req, limiter.Peek); err != nil {
			return err
		}
	}
	return s.ask(a, req)
}

// peek looks in the journal for the outcome of an earlier attempt at the call.
func (s *Toolset) peek(a *attempt) (err error) {
	if journal, ok := s.opts.Journal.(PeekingJournal); ok && a.isJournaled() && a.recorded == nil {
		a.recorded, err = journal.Peek(&a.running, a.req)
	}
	return err
}

func (s *Toolset) ask(a *attempt, req Request) error {
	ctx := &a.running
	defer stopClocks(ctx)()
	approved, err := s.opts.Approver(ctx, req, a.reason)
	switch {
	case ctx.Err() != nil:
		return a.refuse(ContextError(ctx))
	case errors.Is(err, ErrPending) && req.Call.CanWait:
		s.keepTaint(ctx, req.Call)
		return &Error{Code: ErrPending, Message: a.reason + "; the call has not run, and waits for approval", Cause: &Pending{
			Key: req.Key(), ID: req.Call.ID, Conversation: req.Call.Conversation, Tool: req.Call.Tool,
			Arguments: req.Arguments, Effects: req.Effects, Reason: a.reason,
		}}
	case errors.Is(err, ErrPending) && a.nested:
		return a.refuse(Errorf(ErrDenied, "%s, and a call within another cannot wait for that; have the main agent make it by itself", a.reason))
	case errors.Is(err, ErrPending):
		return a.refuse(Errorf(ErrDenied, "%s, and this host cannot wait for that", a.reason))
	case err != nil:
		message := a.reason + ", but no approval could be obtained"
		if e, ok := errors.AsType[*Error](err); ok { // its message was written for the model
			message += ": " + e.Message
		}
		return a.refuse(&Error{Code: ErrDenied, Message: message, Cause: err})
	case !approved:
		return a.refuse(errDeclined)
	}
	a.approved = true
	return nil
}

// refuse makes an error the reason that the call's event gives.
func (a *attempt) refuse(err error) error {
	a.reason = asError(err).Message
	return err
}

// authorize takes a call through validation, policy, approval and the rate limit.
func (s *Toolset) authorize(a *attempt) error {
	ctx := &a.running
	if err := cmp.Or(a.invalid, ContextError(ctx)); err != nil {
		return err
	}
	if approved, decided := a.decision(); decided && !approved {
		// It may have run on an earlier approval, and the model must not be told otherwise.
		if err := s.peek(a); err != nil {
			return err
		}
		if a.recorded == nil {
			return a.refuse(errDeclined) // even if the policy would no longer ask
		}
	}
	req, d := s.decide(a)
	if d.Verdict != Allow {
		a.reason = d.Reason
		if d.Verdict != Ask {
			return Errorf(ErrDenied, "%s", a.reason)
		}
		if err := s.consult(a, req); err != nil {
			return err
		}
	}
	if a.held {
		return errHeld
	}
	if s.opts.Limiter == nil {
		return nil
	}
	return s.limit(ctx, req, s.opts.Limiter.Take)
}

// decide returns the policy's answer to a valid call, and the request as it saw it.
func (s *Toolset) decide(a *attempt) (Request, Decision) {
	// Whoever judges the call must read what the tool will read.
	req := a.req
	req.Call.Input = req.Arguments
	d := Decision{Verdict: Allow}
	if s.opts.Policy != nil {
		d = s.opts.Policy.Decide(&a.running, req)
	}
	if d.Verdict == Allow && a.def.RequiresConfirmation {
		d = Decision{Verdict: Ask, Reason: reasonConfirmTool}
	}
	if d.Verdict != Allow {
		d.Reason = cmp.Or(d.Reason, "the host's policy does not allow this call")
	}
	return req, d
}

// Judge returns the strictest answer that a call would get from the policies of this set
// and of those that it was narrowed from. It asks nobody, and does not make the call. It is
// for a tool that does by itself what another does. An unknown tool or invalid input is denied.
func (s *Toolset) Judge(ctx context.Context, call Call) Decision {
	strictest := Decision{Verdict: Allow}
	for set := s; set != nil; set = set.base {
		a := set.prepare(ctx, call, s)
		if a.invalid != nil {
			return Decision{Verdict: Deny, Reason: asError(a.invalid).Message}
		}
		_, d := set.decide(a)
		if d.Verdict != Allow && d.Verdict != Ask {
			return d
		}
		if d.Verdict < strictest.Verdict {
			strictest = d
		}
		call = a.call // with this set's taint, as Narrow forwards it
	}
	return strictest
}

// limit puts a call to one of the limiter's methods.
func (s *Toolset) limit(ctx context.Context, req Request, method func(context.Context, string) (time.Duration, error)) error {
	key := req.Call.Tool
	if s.opts.LimitKey != nil {
		key = s.opts.LimitKey(req)
	}
	wait, err := method(ctx, key)
	switch {
	case err != nil:
		return cmp.Or[error](ContextError(ctx), &Error{Code: ErrUnavailable, Message: "the rate limit cannot be checked; try again later", Cause: err})
	case wait > 0:
		shown := (wait + time.Millisecond - 1).Truncate(time.Millisecond)
		return &Error{Code: ErrRateLimited, Message: fmt.Sprintf("too many calls; retry in %v", shown), RetryAfter: wait}
	}
	return nil
}
