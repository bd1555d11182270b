package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Options configures a [Toolset]. Every field is optional.
type Options struct {
	// Policy decides each call. Nil allows whatever the tools were granted.
	Policy Policy
	// Approver is asked when the policy says Ask, or the tool requires
	// confirmation. Nil denies those calls.
	Approver Approver
	// Limiter, if set, is charged once for each call that is allowed.
	Limiter Limiter
	// LimitKey chooses the limiter's key. The default is the tool's name.
	LimitKey func(Request) string
	// Journal, if set, sees each call that has an id and is not a plain read.
	Journal Journal
	// Namespace is set on every call, for a store that several tenants share.
	Namespace string
	// Around, if set, is called in place of the tool, which it runs by calling run.
	// It comes after approval and inside the journal, so a replay passes it by.
	Around func(ctx context.Context, req Request, run func(context.Context) (Result, error)) (Result, error)
	// OnToolCall receives every event, on the goroutine of the call.
	OnToolCall func(ctx context.Context, event ToolCallEvent)
	// EventContent adds each call's input and output to its events.
	EventContent bool
	// MaxOutputBytes applies to the tools that set no limit of their own. The
	// default is [DefaultMaxOutputBytes].
	MaxOutputBytes int
	// Budget bounds the memory of the calls in progress. Nil means the budget of
	// [DefaultMaxMemoryBytes] that the whole process shares.
	Budget *Budget
	// TextOnly withholds every image, for a model that cannot see. The text says so.
	TextOnly bool
}

// A Toolset runs calls under a host's policy. It is safe for concurrent use.
type Toolset struct {
	opts     Options
	base     *Toolset // set by Narrow
	catalog  catalog
	attempts atomic.Uint64
	tainted  sync.Map // the set of conversations that received untrusted content
}

// NewToolset returns the set of the given tools, whose names must differ.
func NewToolset(opts Options, tools ...[]ToolDefinition) (*Toolset, error) {
	if opts.MaxOutputBytes < 0 {
		return nil, Errorf(ErrInvalidInput, "MaxOutputBytes is negative")
	}
	opts.MaxOutputBytes = cmp.Or(opts.MaxOutputBytes, DefaultMaxOutputBytes)
	s := &Toolset{opts: opts}
	if err := s.Add(slices.Concat(tools...)...); err != nil {
		return nil, err
	}
	return s, nil
}

// Call runs one call. Any error is an [*Error], and the result's text is what
// the model should see either way.
func (s *Toolset) Call(ctx context.Context, call Call) (Result, error) {
	return s.run(s.prepare(ctx, call, s))
}

// Inspect returns what a call would do, and does not make it. It fails as
// [Toolset.Call] would for an unknown tool or invalid input.
func (s *Toolset) Inspect(ctx context.Context, call Call) (Request, error) {
	a := s.prepare(ctx, call, s)
	if a.invalid != nil {
		return Request{}, asError(a.invalid)
	}
	return a.req, nil
}

// Budget returns [Options.Budget].
func (s *Toolset) Budget() *Budget { return s.opts.Budget }

// Taint marks a conversation as having received untrusted content. It is for a
// tool that learns only while it runs that its result holds some.
func (s *Toolset) Taint(conversation string) { s.tainted.Store(conversation, true) }

// Forget ends a conversation: the set drops its taint, and each tool frees what
// it holds for it.
func (s *Toolset) Forget(conversation string) {
	for _, def := range s.catalog.current() {
		if def.Forget != nil {
			def.Forget(conversation)
		}
	}
	for set := s; set != nil; set = set.base {
		set.tainted.Delete(conversation)
	}
}

// An attempt is one call on its way through the set.
type attempt struct {
	running
	def        *ToolDefinition
	req        Request
	invalid    error
	approved   bool
	authorized bool   // it passed the policy, the approver and the limiter
	reason     string // why a person was asked, or the call was refused
	replayed   bool
	event      ToolCallEvent
	touched    touched
}

// prepare validates a call and works out its effects, and does nothing else.
func (s *Toolset) prepare(ctx context.Context, call Call, caller *Toolset) *attempt {
	call.Namespace = cmp.Or(s.opts.Namespace, call.Namespace)
	if _, tainted := s.tainted.Load(call.Conversation); tainted {
		call.Tainted = true
	}
	a := &attempt{running: running{Context: ctx, call: call, caller: caller, limit: s.opts.MaxOutputBytes}}
	a.def, a.invalid = s.catalog.find(call.Tool)
	if a.invalid != nil {
		return a
	}
	a.limit = cmp.Or(max(call.MaxOutputBytes, 0), a.def.MaxOutputBytes, a.limit)
	a.call.Root = cmp.Or(call.Root, a.def.Root, s.catalog.root())
	effects, err := a.inspect()
	if err != nil {
		a.invalid = err
		return a
	}
	a.req = Request{Call: a.call, Arguments: a.arguments, Effects: effects, Destructive: a.def.Destructive && !effects.ReadOnly}
	return a
}

func (a *attempt) inspect() (effects Effects, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = panicError(p)
		}
	}()
	err = a.validate()
	if err != nil || a.def.EffectsOf == nil {
		return a.def.Effects, err
	}
	return a.def.EffectsOf(&a.running, a.call), nil
}

// validate sets the arguments. A tool that is not from [NewTool] reads its input as it is.
func (a *attempt) validate() (err error) {
	if a.def.Validate == nil {
		a.arguments, err = checkInput(a.call.Input)
		if err == nil {
			a.call.Input = a.arguments
		}
		return err
	}
	a.validating = true
	err = a.def.Validate(&a.running, a.call)
	a.validating = false
	if a.arguments == nil {
		a.arguments = a.call.Input
	}
	return err
}

func (s *Toolset) run(a *attempt) (Result, error) {
	// A host's Hold outlasts the call, so that it covers the result. A call that
	// another tool makes gives its memory back as soon as it ends.
	if a.Context.Value(accountKey{}) == nil || a.Context.Value(runningKey{}) != nil {
		a.account = newAccount(a.Context, s.opts.Budget)
		defer a.account.close()
	}
	s.emitStarted(a)
	res, err := contain(a.limit, func() (Result, error) {
		if err := s.authorize(a); err != nil {
			return Result{}, err
		}
		a.authorized = true
		if !a.req.Effects.Trusted {
			defer s.tainted.Store(a.call.Conversation, true)
		}
		return s.execute(a)
	})
	if s.opts.TextOnly {
		res = withhold(res, 0, a.limit, "this host sends only text")
	}
	s.emitFinal(a, res, err)
	return res, err
}

// authorize takes a call through validation, policy, approval and the rate limit.
func (s *Toolset) authorize(a *attempt) error {
	ctx := &a.running
	if err := cmp.Or(a.invalid, ContextError(ctx)); err != nil {
		return err
	}
	// Whoever judges the call must read what the tool will read.
	req := a.req
	req.Call.Input = req.Arguments
	d := Decision{Verdict: Allow}
	if s.opts.Policy != nil {
		d = s.opts.Policy.Decide(ctx, req)
	}
	if d.Verdict == Allow && a.def.RequiresConfirmation {
		d = Decision{Verdict: Ask, Reason: reasonConfirmTool}
	}
	if d.Verdict == Allow {
		return s.charge(ctx, req)
	}
	a.reason = cmp.Or(d.Reason, "the host's policy does not allow this call")
	if d.Verdict != Ask {
		return Errorf(ErrDenied, "%s", a.reason)
	}
	if err := s.approve(ctx, req, a.reason); err != nil {
		a.reason = asError(err).Message
		return err
	}
	a.approved = true
	return s.charge(ctx, req)
}

func (s *Toolset) approve(ctx context.Context, req Request, reason string) error {
	if s.opts.Approver == nil {
		return Errorf(ErrDenied, "%s, but there is nobody to ask", reason)
	}
	defer stopClocks(ctx)()
	approved, err := s.opts.Approver(ctx, req, reason)
	switch {
	case ctx.Err() != nil:
		return ContextError(ctx)
	case err != nil:
		message := reason + ", but no approval could be obtained"
		if e, ok := errors.AsType[*Error](err); ok { // its message was written for the model
			message += ": " + e.Message
		}
		return &Error{Code: ErrDenied, Message: message, Cause: err}
	case !approved:
		return Errorf(ErrDenied, "the user declined this call; do not try it another way")
	}
	return nil
}

func (s *Toolset) charge(ctx context.Context, req Request) error {
	if s.opts.Limiter == nil {
		return nil
	}
	key := req.Call.Tool
	if s.opts.LimitKey != nil {
		key = s.opts.LimitKey(req)
	}
	wait, err := s.opts.Limiter.Take(ctx, key)
	switch {
	case err != nil:
		return cmp.Or[error](ContextError(ctx), &Error{Code: ErrUnavailable, Message: "the rate limit cannot be checked; try again later", Cause: err})
	case wait > 0:
		shown := (wait + time.Millisecond - 1).Truncate(time.Millisecond)
		return &Error{Code: ErrRateLimited, Message: fmt.Sprintf("too many calls; retry in %v", shown), RetryAfter: wait}
	}
	return nil
}

func (s *Toolset) execute(a *attempt) (Result, error) {
	plainRead := a.req.Effects.ReadOnly && a.req.Effects.ReplaySafe
	if s.opts.Journal == nil || a.call.ID == "" || plainRead {
		return s.around(a, a)
	}
	a.replayed = true
	return s.opts.Journal.Do(a, a.req, func(ctx context.Context) (Result, error) {
		a.replayed = false
		return contain(a.limit, func() (Result, error) { return s.around(ctx, a) })
	})
}

func (s *Toolset) around(ctx context.Context, a *attempt) (Result, error) {
	if s.opts.Around == nil {
		return a.def.Execute(ctx, a.call)
	}
	return s.opts.Around(ctx, a.req, func(ctx context.Context) (Result, error) {
		return contain(a.limit, func() (Result, error) { return a.def.Execute(ctx, a.call) })
	})
}
