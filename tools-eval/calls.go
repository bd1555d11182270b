package evaltools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"reflect"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-eval/internal/history"
	"example.com/toolports.git/tools-eval/internal/kernel"
)

const (
	// maxParallel is as in [core.Toolset.CallAll].
	maxParallel = 8
	// maxQueuedBytes bounds the input of the calls that wait for their turn.
	maxQueuedBytes = 64 << 20
	// maxDataBytes has room for the names of the fields around a result's text.
	maxDataBytes = 8 * maxResultBytes
)

// calls are a cell's. They start in the order in which it made them, as a model's batch
// does: neighbouring parallel-safe calls run together, and any other runs alone.
type calls struct {
	queued      []*pending
	queuedBytes int
	// checked is how many of the cell's calls had been received at the last checkExposure.
	checked  int
	running  int
	finished chan *pending
	// ready have results that the kernel has not asked for yet. Each still takes a place,
	// so a kernel that never asks cannot fill the host's memory.
	ready []*pending
	// alone says that the latest call to start is not parallel-safe.
	alone bool
	// lastValid is the latest call that its tool accepted.
	lastValid *core.Call
}

// A pending call is one on its way from the kernel and back.
type pending struct {
	number  int
	event   kernel.Event
	call    core.Call
	effects core.Effects
	// valid is false for a call that the Toolset will refuse, and so changes nothing.
	valid bool

	// These are set when it has finished.
	result  core.Result
	err     error
	lines   []byte
	answer  history.Answer
	release func()
}

func (r *run) enqueue(ctx context.Context, event kernel.Event) error {
	c := &r.calls
	c.queuedBytes += len(event.Input)
	switch {
	case r.cell.TotalCalls == r.session.cells.opts.MaxCalls:
		return core.Errorf(core.ErrTooLarge, "a cell may make %d tool calls; ask for more in each, or use several cells", r.cell.TotalCalls)
	case c.queuedBytes > maxQueuedBytes:
		return core.Errorf(core.ErrTooLarge, "the calls that wait for their turn have over %d MiB of input; await some first", maxQueuedBytes>>20)
	}
	r.cell.TotalCalls++
	p := &pending{number: r.cell.TotalCalls, event: event, call: r.caller.nested(r.cell.TotalCalls, event)}
	req, err := r.caller.set.Inspect(ctx, p.call)
	p.effects, p.valid = req.Effects, err == nil
	c.queued = append(c.queued, p)
	return nil
}

// startCalls starts those whose turn has come.
func (r *run) startCalls(ctx context.Context) error {
	c := &r.calls
	for len(c.queued) > 0 && c.running+len(c.ready) < maxParallel {
		p := c.queued[0]
		if c.running > 0 && (c.alone || !p.effects.ParallelSafe) {
			break
		}
		if p.number > c.checked {
			if err := r.checkExposure(ctx); err != nil {
				return err
			}
			c.checked = r.cell.TotalCalls
		}
		if c.running == 0 && !p.valid { // an earlier call may have made its tool since
			req, err := r.caller.set.Inspect(ctx, p.call)
			p.effects, p.valid = req.Effects, err == nil
		}
		if err := r.logChange(ctx, p, history.Unknown); err != nil {
			return err
		}
		c.queued[0] = nil
		c.queued = c.queued[1:]
		c.queuedBytes -= len(p.event.Input)
		c.alone = !p.effects.ParallelSafe
		c.running++
		go func() {
			p.run(ctx, r.caller.set)
			c.finished <- p
		}()
	}
	return nil
}

func (p *pending) run(ctx context.Context, set *core.Toolset) {
	p.result, p.err = set.Call(ctx, p.call)
	// The text, the data, and the JSON of both are held until the kernel takes them.
	const copies = 6
	var err error
	p.release, err = core.Reserve(ctx, copies*int64(len(p.result.Text)))
	if err != nil { // the cell has ended
		p.release = func() {}
		return
	}
	p.lines = encode(p.result, p.err)
	p.answer = history.NewAnswer(p.event, p.lines)
	if !p.valid && p.err != nil {
		p.answer.Tool = "" // it holds nothing that depends on a grant
	}
}

// logChange notes a call that is not read-only, so that a crash cannot hide it.
func (r *run) logChange(ctx context.Context, p *pending, outcome string) error {
	if !p.valid || p.effects.ReadOnly {
		return nil
	}
	change := history.Change{Call: p.number, Tool: p.call.Tool, Input: brief(p.event.Input), Outcome: outcome}
	err := r.session.append(ctx, r.caller.call, history.Entry{Change: &change})
	if err == nil || outcome != history.Unknown {
		r.logged.Note(change)
	}
	return err
}

// collect takes in a call that has finished.
func (r *run) collect(ctx context.Context, p *pending) error {
	c := &r.calls
	c.running--
	c.ready = append(c.ready, p)
	if p.valid {
		c.lastValid = &p.call
	}
	r.cell.count(p.call.Tool, p.result, p.err)
	if _, replayed := p.result.Data.(json.RawMessage); p.result.Data != nil && !replayed {
		r.session.cells.seenTypes.Store(p.call.Tool, reflect.TypeOf(p.result.Data))
	}
	code := core.CodeOf(p.err)
	switch code {
	case "":
		return r.logChange(ctx, p, history.Done)
	case core.ErrCanceled, core.ErrTimeout, core.ErrInterrupted:
		return nil // it may have stopped at any point
	default:
		return r.logChange(ctx, p, string(code))
	}
}

// deliverResult gives a kernel that is waiting the oldest result.
func (r *run) deliverResult(ctx context.Context) {
	c := &r.calls
	if r.waitingSince.IsZero() || len(c.ready) == 0 {
		return
	}
	p := c.ready[0]
	c.ready[0] = nil
	c.ready = c.ready[1:]
	r.deliver(ctx, kernel.Request{Kind: kernel.Answer, ID: p.event.ID}, p.lines, p.answer)
	p.result, p.lines = core.Result{}, nil
	p.release()
}

// awaitCalls waits for the calls that a cell left running, which have been canceled.
func (r *run) awaitCalls(ctx context.Context) {
	for r.calls.running > 0 {
		_ = r.collect(ctx, <-r.calls.finished) // a log that fails will refuse the cell's end too
	}
	r.cell.TotalCalls -= len(r.calls.queued)
}

// broughtTaint asks the Toolset and not the calls' effects, since a tool can taint a conversation as it runs.
func (c *calls) broughtTaint(ctx context.Context, caller caller) bool {
	if c.lastValid == nil {
		return false
	}
	// For a cell that was stopped ctx is done, and a store that cannot be asked counts as taint.
	req, err := caller.set.Inspect(context.WithoutCancel(ctx), *c.lastValid)
	return err != nil || req.Call.Tainted
}

// encode returns the two lines that follow a [kernel.Answer].
func encode(res core.Result, err error) []byte {
	data, dataErr := json.Marshal(res.Data)
	if dataErr != nil {
		data = []byte("null")
	}
	result := kernel.Result{Text: res.Text}
	if e, ok := errors.AsType[*core.Error](err); ok {
		result.Code, result.Message = string(e.Code), e.Message
	}
	if len(data) > maxDataBytes {
		data = []byte("null")
		result = kernel.Result{Code: string(core.ErrTooLarge), Message: "the call was made, but its data is over 64 MiB; ask for less at once"}
	}
	var lines bytes.Buffer
	lines.Grow(len(res.Text) + len(res.Text)/8 + len(data) + 100)
	_ = json.NewEncoder(&lines).Encode(result) // strings always encode
	lines.Write(data)
	lines.WriteByte('\n')
	return lines.Bytes()
}
