package mcptools

import (
	"context"

	"example.com/toolports.git/core"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// progressBacklog is how many reports wait for a slow client. Later ones are
// dropped, so that the client never holds up the tool.
const progressBacklog = 64

// An exchange is one Toolset call. It has a goroutine of its own because it can
// outlive a request: on the newest protocol, a question ends one request and
// the answer starts the next.
type exchange struct {
	call      core.Call
	cancel    context.CancelFunc
	memory    context.Context // holds what the call reserves, until release
	release   func()
	progress  chan core.Progress
	questions chan *question
	done      chan struct{}
	outcome   core.Outcome // set before done is closed
}

type exchangeKey struct{}

// call serves one tools/call request. Its only protocol error is for a false
// requestState, which is the fault of the client and not of a call.
func (b *binding) call(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	call, err := callOf(req.Params, b.opts.Conversation)
	if err != nil {
		return refusal(err), nil
	}
	if req.Params.RequestState != "" {
		return b.resume(ctx, req, call)
	}
	x, err := b.start(ctx, req, call)
	if err != nil {
		return refusal(err), nil
	}
	return b.relay(ctx, req, x), nil
}

func (b *binding) start(ctx context.Context, req *mcp.CallToolRequest, call core.Call) (*exchange, error) {
	x := &exchange{
		call:      call,
		progress:  make(chan core.Progress, progressBacklog),
		questions: make(chan *question),
		done:      make(chan struct{}),
	}
	if err := core.ContextError(ctx); err != nil {
		return nil, err
	}
	if c, _ := carrierOf(req); c != nil {
		ctx = c.withMemory(ctx)
	}
	x.memory, x.release = b.set.Budget().Hold(context.WithoutCancel(ctx))
	ctx, x.cancel = context.WithCancel(x.memory)
	ctx = core.WithProgress(context.WithValue(ctx, exchangeKey{}, x), func(p core.Progress) {
		select {
		case x.progress <- p:
		default:
		}
	})
	started := b.spawn(func() {
		defer close(x.done)
		defer x.cancel()
		defer context.AfterFunc(b.open, x.cancel)()
		if session, ok := ctx.Value(sessionKey{}).(context.Context); ok {
			defer context.AfterFunc(session, x.cancel)()
		}
		x.outcome.Result, x.outcome.Err = b.set.Call(ctx, call)
	})
	if !started {
		x.cancel()
		x.release()
		return nil, core.Errorf(core.ErrUnavailable, "the server is shutting down, and the call did not run")
	}
	return x, nil
}

// relay passes a running call's progress and questions to the client, and returns the
// reply to this request. That is the call's result, or on the newest protocol a
// question, whose answer comes in a new request.
func (b *binding) relay(ctx context.Context, req *mcp.CallToolRequest, x *exchange) *mcp.CallToolResult {
	defer context.AfterFunc(ctx, x.cancel)()
	c, ended := carrierOf(req)
	if ended {
		x.cancel()
	}
	if c != nil {
		defer context.AfterFunc(c.ctx, x.cancel)()
	}
	report := progressReporter(ctx, req)
	for {
		select {
		case p := <-x.progress:
			report(p)
		case q := <-x.questions:
			if res := b.sendQuestion(ctx, req, x, q); res != nil {
				return res
			}
		case <-x.done:
			for range len(x.progress) {
				report(<-x.progress)
			}
			return b.answer(ctx, c, x)
		}
	}
}

// answer returns the result of a call that has ended, and keeps the call's
// memory until that has been written.
func (b *binding) answer(ctx context.Context, c *carrier, x *exchange) *mcp.CallToolResult {
	res := resultOf(x.outcome, b.opts.StructuredContent)
	if c != nil {
		c.takeImages(res)
		c.keep(x.release)
	} else {
		context.AfterFunc(ctx, x.release) // the SDK ends it after the answer
	}
	waiting, stop := context.WithCancel(x.memory)
	defer stop()
	defer context.AfterFunc(b.open, stop)()
	_, _ = reserveMessage(waiting, encodedSize(res)) // the call has had its effect, so its answer goes out in any case
	return res
}

// progressReporter drops a report that does not advance, as the protocol demands.
func progressReporter(ctx context.Context, req *mcp.CallToolRequest) func(core.Progress) {
	token, last := req.Params.GetProgressToken(), -1.0
	return func(p core.Progress) {
		if token != nil && p.Done > last {
			last = p.Done
			// A client that has gone is noticed through the context.
			_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
				ProgressToken: token, Progress: p.Done, Total: p.Total, Message: p.Message,
			})
		}
	}
}
