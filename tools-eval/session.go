package evaltools

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-eval/internal/history"
	"example.com/toolports.git/tools-eval/internal/kernel"
)

const (
	// maxWork bounds the time that the logged cells took, and so that of a rebuild.
	maxWork = 2 * time.Minute
	// maxAttempts is how often a cell may lose the race for the log to another process.
	maxAttempts = 5
	// briefBytes is how much of a cell's code or a call's input is enough to know it by.
	briefBytes = 120
)

// A session is the state of one conversation in one language.
type session struct {
	cells *Cells
	spec  *kernel.Spec
	// alive ends with Forget or Close.
	alive context.Context
	kill  context.CancelFunc

	// turn is held by whoever uses the fields below it.
	turn chan struct{}
	log  Log
	// kernel holds the state as of the log's position next. Nil means that it must be rebuilt.
	kernel *kernel.Process
	next   int64
	// last is the number of the latest cell.
	last int
	// bytes and work are what the log holds.
	bytes int
	work  time.Duration
	// unlogged is the first cell of the kernel's state that cannot be restored, or zero.
	unlogged int
	tainted  bool
}

func (s *session) dropKernel() {
	if s.kernel != nil {
		s.kernel.Close()
		s.kernel = nil
	}
}

// eval takes a cell through its steps: wait for the turn, have the state, log, run, log.
func (s *session) eval(ctx context.Context, args EvalArgs, timeout time.Duration) (*Cell, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.alive, cancel)()
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, core.ContextError(ctx)
	}
	if err := core.ContextError(s.alive); err != nil {
		return nil, err
	}
	var err error
	for range maxAttempts {
		r := newRun(ctx, s, history.Begin{
			Code: args.Code, Seed: rand.Uint32(), Timeout: timeout, Engine: s.spec.Version, Policy: s.cells.opts.PolicyVersion,
		})
		err = s.begin(ctx, r, args.Reset)
		if err == nil {
			return r.complete(ctx)
		}
		s.dropKernel()
		if !errors.Is(err, errOvertaken) {
			break
		}
	}
	return nil, err
}

var errOvertaken = errors.New("another process is running this conversation's cells")

// begin brings the state up to date, and logs the cell. The log refuses that if another
// process has written since, so no cell runs on a state that is out of date.
func (s *session) begin(ctx context.Context, r *run, reset bool) error {
	if s.kernel != nil && s.kernel.Stale != nil {
		stale, err := s.kernel.Stale(ctx)
		if err != nil {
			return err
		}
		if stale {
			s.dropKernel()
			r.cell.recovered("a protected file has come or gone, so the interpreter was started again")
		}
	}
	if s.kernel == nil || reset || s.kernel.Ended() {
		if err := s.restore(ctx, r, reset); err != nil {
			return err
		}
	}
	r.logged.Number = s.last + 1
	r.caller.call.Tainted = r.caller.call.Tainted || s.tainted
	begin := r.logged.Begin
	if s.unlogged > 0 {
		begin.Code = core.Clip(begin.Code, briefBytes) // it will never be run again
	}
	if err := s.append(ctx, r.caller.call, history.Entry{Begin: &begin}); err != nil {
		return err
	}
	s.last++
	return nil
}

// append writes to the log, which stays busy until the cell's end.
func (s *session) append(ctx context.Context, call core.Call, entry history.Entry) error {
	text := entry.String()
	err := s.log.Append(ctx, call, s.spec.Name, s.next, text, entry.End == nil)
	if err != nil {
		return logError(err)
	}
	s.next++
	s.bytes += len(text)
	return nil
}

func logError(err error) error {
	if errors.Is(err, core.ErrConflict) {
		return core.Errorf(core.ErrConflict, "%w", errOvertaken)
	}
	return err
}

// room returns how many more bytes of the log a cell may take.
func (s *session) room() int {
	if s.unlogged > 0 {
		return -1
	}
	return s.cells.opts.MaxLogBytes - s.bytes
}
