package core

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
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
	// Taints, if set, keeps each conversation's taint in place of the set's memory.
	Taints TaintStore
	// Namespace is set on every call, for a store that several tenants share.
	Namespace string
	// Around, if set, is called in place of the tool, which it runs by calling run.
	// It comes after approval and inside the journal, so a replay passes it by.
	Around func(ctx context.Context, req Request, run func(context.Context) (Result, error)) (Result, error)
	// CallContext, if set, comes before all else, and returns the context in which the
	// call is judged, run and reported. It is for a trace's span.
	CallContext func(ctx context.Context, call Call) context.Context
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
	tainted  sync.Map // the conversations that received untrusted content, until Taints has them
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

// Forget ends a conversation: the set drops its taint, and each tool frees what
// it holds for it. The taint in [Options.Taints] stays, since the conversation may
// go on in another process.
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
	nested     bool // another call made it
	held       bool // it comes after a pending call, so it is only judged
	decisions  map[string]bool
	recorded   *Outcome // what the journal had, found in place of asking a person
	onStart    func()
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
	call.Tainted = call.Tainted || s.isTainted(ctx, call.Conversation)
	a := &attempt{nested: s.base != nil || ctx.Value(runningKey{}) != nil}
	// A tool may copy its own call to make others, which must not inherit these.
	if !a.nested {
		a.decisions = call.Decisions
	}
	call.CanWait, call.Decisions = call.CanWait && !a.nested, nil
	a.running = running{Context: ctx, call: call, caller: caller, limit: s.opts.MaxOutputBytes}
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
	if s.opts.CallContext != nil {
		a.Context = s.opts.CallContext(a.Context, a.call)
	}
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
		if a.onStart != nil {
			a.onStart()
		}
		res, err := contain(a.limit, func() (Result, error) { return s.execute(a) })
		return s.passTaint(a, res, notPending(err))
	})
	if s.opts.TextOnly {
		res = withhold(res, 0, a.limit, "this host sends only text")
	}
	s.emitFinal(a, res, err)
	s.tellWithin(a, err)
	return res, err
}

// notPending keeps a tool that has run from passing for one that waits, and so being run again.
func notPending(err error) error {
	if errors.Is(err, ErrPending) {
		return &Error{Code: ErrFailed, Message: asError(err).Message}
	}
	return err
}

func (a *attempt) isJournaled() bool {
	plainRead := a.req.Effects.ReadOnly && a.req.Effects.ReplaySafe
	return a.call.ID != "" && !plainRead
}

func (s *Toolset) execute(a *attempt) (Result, error) {
	if s.opts.Journal == nil || !a.isJournaled() {
		return s.around(a, a)
	}
	a.replayed = true
	if a.recorded != nil {
		return a.recorded.Result, a.recorded.Err
	}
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
