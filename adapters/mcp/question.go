package mcptools

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"reflect"
	"sync"
	"time"

	"example.com/toolports.git/core"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// sessionlessVersion is the first protocol version without sessions, in
	// which a server cannot send a request.
	sessionlessVersion = "2026-07-28"
	// questionKey names our one entry in inputRequests and inputResponses.
	questionKey = "question"
	// maxWaiting bounds the calls held for clients that may never come back.
	maxWaiting = 128
	// maxWaitingBytes bounds their inputs. They are outside the memory budget,
	// where they could keep out the very requests that bring their answers.
	maxWaitingBytes = 2 * core.MaxInputBytes
	// abandonGrace lets a call whose client is gone end by itself, and so be
	// recorded as denied rather than canceled.
	abandonGrace = 5 * time.Second
)

// A question is a form on its way to the user. It gets one reply.
type question struct {
	ctx     context.Context // of the code that asks
	params  *mcp.ElicitParams
	replies chan reply
}

type reply struct {
	result *mcp.ElicitResult
	err    error
}

// sendQuestion asks the client. On the newest protocol it returns the question as a
// result, which ends this request. Otherwise it gives q its reply, and returns nil.
func (b *binding) sendQuestion(ctx context.Context, req *mcp.CallToolRequest, x *exchange, q *question) *mcp.CallToolResult {
	caps := req.ClientCapabilities()
	switch {
	case caps == nil || caps.Elicitation == nil || caps.Elicitation.Form == nil && caps.Elicitation.URL != nil:
		q.replies <- reply{err: nobodyToAsk("the MCP client does not offer form elicitation")}
	case req.ProtocolVersion() < sessionlessVersion:
		q.replies <- askInSession(ctx, req.Session, q, b.opts.AnswerTimeout)
	default:
		state, err := b.waiting.add(x, q, b.opts.AnswerTimeout)
		if err == nil {
			return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{questionKey: q.params}, RequestState: state}
		}
		q.replies <- reply{err: err}
	}
	return nil
}

// resume gives the answer in req to the call that waits for it.
func (b *binding) resume(ctx context.Context, req *mcp.CallToolRequest, call core.Call) (*mcp.CallToolResult, error) {
	w := b.waiting.take(req.Params.RequestState)
	if w == nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams,
			Message: "no call is waiting for this answer: its question expired, was already answered, or was not asked by this server process"}
	}
	if !sameCall(call, w.exchange.call) {
		const fault = "the answer came with a call other than the one that asked"
		w.abandon(core.Errorf(core.ErrDenied, fault))
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fault}
	}
	if c, _ := carrierOf(req); c != nil {
		c.release() // the call belongs to its first request, and could wait for ever for this one's memory
	}
	if answer, ok := req.Params.InputResponses[questionKey].(*mcp.ElicitResult); ok && answer != nil {
		w.question.replies <- reply{result: answer}
	} else if again := b.sendQuestion(ctx, req, w.exchange, w.question); again != nil {
		return again, nil
	}
	return b.relay(ctx, req, w.exchange), nil
}

func askInSession(ctx context.Context, session *mcp.ServerSession, q *question, timeout time.Duration) reply {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, noAnswer(timeout))
	defer cancel()
	defer context.AfterFunc(q.ctx, cancel)()
	res, err := session.Elicit(ctx, q.params)
	switch {
	case err == nil:
		return reply{result: res}
	case ctx.Err() != nil:
		return reply{err: context.Cause(ctx)}
	}
	return reply{err: &core.Error{Code: core.ErrFailed, Message: "the MCP client gave no usable answer", Cause: err}}
}

func noAnswer(timeout time.Duration) error {
	return core.Errorf(core.ErrTimeout, "the user did not answer within %v", timeout)
}

// A waitingRoom holds the calls that wait for a client to come back with an
// answer. The client gets only a random ticket, so there is nothing to forge,
// and an answer can reach no call but the one that asked for it.
type waitingRoom struct {
	mu      sync.Mutex
	tickets map[string]*waiter
}

type waiter struct {
	exchange *exchange
	question *question
	expiry   *time.Timer
}

// add keeps a call until its question is answered or expires, and returns the ticket
// that the answer must bring.
func (r *waitingRoom) add(x *exchange, q *question, timeout time.Duration) (ticket string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.tickets) >= maxWaiting {
		return "", core.Errorf(core.ErrRateLimited, "%d questions are already waiting for an answer", maxWaiting)
	}
	inputs := len(x.call.Input)
	for _, w := range r.tickets {
		inputs += len(w.exchange.call.Input)
	}
	if inputs > maxWaitingBytes {
		return "", core.Errorf(core.ErrRateLimited, "calls with %d MiB of arguments are already waiting for an answer", inputs>>20)
	}
	if r.tickets == nil {
		r.tickets = map[string]*waiter{}
	}
	ticket = rand.Text()
	r.tickets[ticket] = &waiter{exchange: x, question: q, expiry: time.AfterFunc(timeout, func() {
		if w := r.take(ticket); w != nil {
			w.abandon(noAnswer(timeout))
		}
	})}
	return ticket, nil
}

// take removes and returns the call that a ticket stands for, or nil. A ticket works
// once.
func (r *waitingRoom) take(ticket string) *waiter {
	r.mu.Lock()
	defer r.mu.Unlock()
	w := r.tickets[ticket]
	if w != nil {
		delete(r.tickets, ticket)
		w.expiry.Stop()
	}
	return w
}

// abandon fails the question of a call whose result nobody will collect.
func (w *waiter) abandon(err error) {
	w.question.replies <- reply{err: err}
	time.AfterFunc(abandonGrace, func() {
		w.exchange.cancel()
		<-w.exchange.done
		w.exchange.release()
	})
}

// sameCall reports whether two calls have the same tool, id and arguments. The client
// may have encoded the arguments afresh.
func sameCall(a, b core.Call) bool {
	if a.Tool != b.Tool || a.ID != b.ID {
		return false
	}
	if bytes.Equal(a.Input, b.Input) {
		return true
	}
	x, errX := decodeExact(a.Input)
	y, errY := decodeExact(b.Input)
	return errX == nil && errY == nil && reflect.DeepEqual(x, y)
}

// decodeExact decodes any JSON value without rounding its numbers.
func decodeExact(data []byte) (value any, err error) {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	err = dec.Decode(&value)
	return value, err
}
