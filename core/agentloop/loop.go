package agentloop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"example.com/toolports.git/core"
)

// DefaultMaxSteps is enough for a small coding task.
const DefaultMaxSteps = 25

// Options configures a run whose messages have the type M. Every field is optional.
type Options[M any] struct {
	// MaxSteps is how many replies this run may ask the model for. The calls of
	// the last one are still run. The default is [DefaultMaxSteps].
	MaxSteps int
	// TokenBudget, if positive, ends the run once its input and output tokens add up to
	// this. It is checked between steps, so the last reply may pass it, and its calls still run.
	TokenBudget int64
	// Conversation is set on every call. With a journal, give each transcript
	// its own: some model servers number their calls from zero each time.
	Conversation string
	// Tainted says that the prompt holds untrusted content. Set it too when the
	// provider runs tools of its own, such as a web search, which no Toolset sees.
	Tainted bool
	// TextOnly replaces each image with a note, for a model that cannot see.
	TextOnly bool
	// Save gets the run so far whenever the transcript has changed. Its Stop is
	// empty unless the model has finished or the run has paused. Its context is not canceled with the
	// run's, so the results of a canceled step are kept. An error ends the run.
	Save func(ctx context.Context, soFar Result[M]) error
	// Decisions resumes a run that has paused. It has a person's answers, by the Key of each
	// of [Result.Pending]. A call that has none is put to the approver again.
	Decisions map[string]bool
	// OnEvent is told of text and calls as they happen, one at a time. With it, the
	// adapters ask for each reply as a stream.
	OnEvent func(ctx context.Context, event Event)
	// Checkpoints gives the model the tools checkpoint and rewind, unless the Toolset
	// has one of those names. Set it again when the transcript is resumed.
	Checkpoints bool
	// OnRewind gets the messages that a rewind is about to drop. After a crash it may
	// get them again. An error ends the run, and nothing is dropped.
	OnRewind func(ctx context.Context, dropped []M) error
}

// A Stop is why a run ended.
type Stop string

// The reasons. A run returns an error with the last two, and only with those.
const (
	Done       Stop = "done"        // the model gave its answer
	MaxSteps   Stop = "max_steps"   // the step limit was reached
	MaxTokens  Stop = "max_tokens"  // a token limit cut the reply short
	OverBudget Stop = "over_budget" // the token budget is spent
	Paused     Stop = "paused"      // calls wait for approval
	Refused    Stop = "refused"     // the model or its provider declined
	Canceled   Stop = "canceled"    // the context was done
	Failed     Stop = "failed"      // a request to the model, or Save, failed
)

// A Result is what a run did. It is filled in on an error too.
type Result[M any] struct {
	Stop Stop
	// Text is the text of the model's last reply.
	Text string
	// Messages is the whole transcript, the prompt included. Pass it to another
	// run to go on.
	Messages []M
	// Steps and Usage count this run's replies and tokens.
	Steps int
	Usage Usage
	// Pending are the calls that a paused run waits on.
	Pending []core.Pending
}

// Usage counts tokens, cached and reasoning ones included.
type Usage struct {
	InputTokens  int64
	OutputTokens int64
}

// Run takes the transcript forward until the model stops or a limit is reached.
// A failed call does not end the run: the model reads the error.
func Run[M any](ctx context.Context, model Model[M], set *core.Toolset, transcript []M, opts Options[M]) (Result[M], error) {
	r := &run[M]{model: model, set: set, opts: opts, ids: map[string]bool{}, failures: map[string]error{}, within: map[string][]string{}}
	r.Messages = slices.Clone(transcript)
	err := r.loop(ctx)
	if err != nil {
		r.Stop = Failed
		if ctx.Err() != nil {
			r.Stop = Canceled
		}
	}
	return r.Result, err
}

type run[M any] struct {
	Result[M]
	model Model[M]
	set   *core.Toolset
	opts  Options[M]
	ids   map[string]bool // of every call in the transcript
	// failures holds the error, or nil, of each call that this run made.
	failures map[string]error
	// own holds checkpoint and rewind, if they are offered.
	own *core.Toolset
	// rewinds is how many the transcript has had.
	rewinds int
	// within describes, by a call's id, the changes that were made by its tool's own calls.
	within map[string][]string
	// telling guards within, and lets OnEvent be called by one goroutine at a time.
	telling sync.Mutex
}

func (r *run[M]) loop(ctx context.Context) error {
	if r.opts.MaxSteps < 0 || r.opts.TokenBudget < 0 {
		return core.Errorf(core.ErrInvalidInput, "MaxSteps or TokenBudget is negative")
	}
	if err := r.offerCheckpoints(); err != nil {
		return err
	}
	calls, at := r.review(ctx)
	for r.Stop == "" {
		if err := r.answer(ctx, calls, at); err != nil {
			return err
		}
		r.Stop = cmp.Or(r.Stop, r.limitReached())
		if r.Stop != "" {
			break
		}
		var err error
		if calls, err = r.ask(ctx); err != nil {
			return err
		}
		at = len(r.Messages)
	}
	return nil
}

func (r *run[M]) limitReached() Stop {
	switch {
	case r.Steps == cmp.Or(r.opts.MaxSteps, DefaultMaxSteps):
		return MaxSteps
	case r.opts.TokenBudget > 0 && r.Usage.InputTokens+r.Usage.OutputTokens >= r.opts.TokenBudget:
		return OverBudget
	}
	return ""
}

// ask adds the model's next reply, and returns the calls to run.
func (r *run[M]) ask(ctx context.Context) ([]core.Call, error) {
	reply, err := r.request(ctx)
	if err != nil {
		return nil, fmt.Errorf("asking the model: %w", err)
	}
	r.Steps++
	r.Text, r.Stop = reply.Text, reply.Stop
	r.Messages = append(r.Messages, reply.Messages...)

	calls := r.model.callsIn(reply.Messages)
	if len(calls) > 0 && r.Stop == Done {
		r.Stop = ""
	} else if len(calls) > 0 && reply.endedEarly() {
		r.Messages = append(r.Messages, r.model.decline(calls, r.Stop)...)
	}
	return calls, r.save(ctx)
}

// answer runs calls, and puts their results at the given place in the transcript.
func (r *run[M]) answer(ctx context.Context, calls []core.Call, at int) error {
	if len(calls) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	if len(calls) == 1 && calls[0].Tool == rewindTool && r.own != nil {
		return r.rewind(ctx, calls[0], at)
	}
	return r.record(ctx, calls, r.call(ctx, calls), at)
}

// call runs a reply's calls, each in the set that serves it.
func (r *run[M]) call(ctx context.Context, calls []core.Call) []core.Outcome {
	outcomes := make([]core.Outcome, len(calls))
	var hosts []core.Call
	var places []int
	for i, call := range calls {
		if r.setFor(call) == r.own {
			r.tell(ctx, Event{Kind: CallStarted, Call: call})
			outcomes[i].Result, outcomes[i].Err = r.own.Call(ctx, call)
			r.tell(ctx, Event{Kind: CallEnded, Call: call, Outcome: outcomes[i]})
			continue
		}
		call.ID, call.CanWait, call.Decisions = r.journalID(call.ID), true, r.opts.Decisions
		hosts, places = append(hosts, call), append(places, i)
	}
	opts := CallOptions{Conversation: r.opts.Conversation, Tainted: r.opts.Tainted, TextOnly: r.opts.TextOnly}
	watcher := r.watcher(ctx, func(i int) core.Call { return calls[places[i]] })
	for i, outcome := range callAll(ctx, r.set, hosts, opts, watcher) {
		outcomes[places[i]] = outcome
	}
	return outcomes
}

// record puts the calls' results at the given place in the transcript, and saves it.
// A call that waits is left without one, so that the next run makes it.
func (r *run[M]) record(ctx context.Context, calls []core.Call, outcomes []core.Outcome, at int) error {
	var ended []core.Call
	var results []core.Outcome
	for i, outcome := range outcomes {
		if pending, ok := errors.AsType[*core.Pending](outcome.Err); ok {
			r.Pending = append(r.Pending, *pending)
		}
		if errors.Is(outcome.Err, core.ErrPending) {
			r.Stop = Paused
			continue
		}
		r.failures[calls[i].ID] = outcome.Err
		ended, results = append(ended, calls[i]), append(results, outcome)
	}
	if len(ended) > 0 {
		r.Messages = slices.Concat(r.Messages[:at], r.model.Results(ended, results), r.Messages[at:])
		r.orderResults(at)
	}
	return cmp.Or(r.save(ctx), ctx.Err())
}

func (r *run[M]) save(ctx context.Context) error {
	if r.opts.Save == nil {
		return nil
	}
	soFar := r.Result
	soFar.Messages = slices.Clone(r.Messages)
	if err := r.opts.Save(context.WithoutCancel(ctx), soFar); err != nil {
		return fmt.Errorf("saving the transcript: %w", err)
	}
	return nil
}
