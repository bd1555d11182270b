package evaltools

import (
	"context"
	"crypto/sha256"
	"errors"
	"hash"
	"io"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-eval/internal/history"
	"example.com/toolports.git/tools-eval/internal/kernel"
)

// interruptGrace is how long a cell has to end by itself before its interpreter is killed.
const interruptGrace = 2 * time.Second

// A run is one cell on its first and only live run.
type run struct {
	session *session
	caller  caller
	// cell is for the reply, and logged for the log.
	cell   *Cell
	logged history.Cell
	// repeatsCutOff says that a cell with this very code changed something and was cut off.
	repeatsCutOff bool
	// exposure is why nothing more of the kernel's may be used, or nil.
	exposure error

	printed *core.HeadTail
	shown   hash.Hash
	calls   calls
	// answers are kept for as long as answerBytes fits in the log.
	answers     []history.Answer
	answerBytes int

	// waitingSince is zero unless the kernel has asked for an answer, and alarm is its timer.
	waitingSince time.Time
	alarm        <-chan time.Time
	waited       time.Duration
}

func newRun(ctx context.Context, s *session, begin history.Begin) *run {
	limit := core.OutputLimit(ctx)
	return &run{
		session: s, caller: newCaller(ctx), logged: history.Cell{Begin: begin},
		cell: &Cell{Language: s.spec.Name, limit: limit}, printed: core.NewHeadTail(limit), shown: sha256.New(),
	}
}

// complete runs a cell that has been logged, and logs its end.
func (r *run) complete(ctx context.Context) (*Cell, error) {
	s := r.session
	r.cell.Number = r.logged.Number
	end, err := r.execute(ctx)
	r.cell.Printed, r.cell.printedBytes = r.printed.String(), r.printed.Len()
	if err != nil {
		r.cell.Changes = changesOf(&r.logged)
	}
	r.caller.call.Tainted = r.caller.call.Tainted || r.calls.broughtTaint(ctx, r.caller)
	r.cell.Untrusted = r.caller.call.Tainted && !core.CallFrom(ctx).Tainted
	if logErr := s.append(ctx, r.caller.call, history.Entry{End: end}); logErr != nil {
		s.dropKernel()
		r.cell.Changes = changesOf(&r.logged)
		r.cell.note("this cell could not be logged, so what it set is not kept: %v", logErr)
	}
	return r.cell, err
}

// execute returns what the log is to say of the cell.
func (r *run) execute(ctx context.Context) (*history.End, error) {
	s := r.session
	if r.repeatsCutOff {
		return &history.End{Stopped: true}, core.Errorf(core.ErrInterrupted, "this code was cut off after it had begun to change things, and was not run again. Leave out what is done, or send it once more to repeat it all")
	}
	began := time.Now()
	limited, cancel := core.WithWorkLimit(ctx, r.logged.Timeout)
	defer cancel()
	done, err := r.converse(limited)
	if err != nil && ctx.Err() == nil && errors.Is(limited.Err(), context.DeadlineExceeded) {
		err = core.Errorf(core.ErrTimeout, "the cell ran for over %v; timeout_seconds may be up to %.0f", r.logged.Timeout, s.cells.opts.MaxTimeout.Seconds())
	}
	cancel()
	if err != nil && s.spec.Interrupts && r.exposure == nil {
		done = r.interrupt(ctx)
	}
	if exposure := r.checkExposure(ctx); exposure != nil {
		done, err = kernel.Event{}, exposure
		r.printed, r.cell.Images = core.NewHeadTail(r.cell.limit), nil
	}
	if err != nil || done.OutOfMemory {
		err = r.stop(done, err)
		r.awaitCalls(ctx)
		return &history.End{Stopped: true}, err
	}
	r.awaitCalls(ctx)
	r.cell.Value = core.CapText(done.Text, r.cell.limit)
	if done.Error != "" {
		err = core.Errorf(core.ErrFailed, "%s", core.CapText(done.Error, r.cell.limit/4))
	}
	return r.finished(done, time.Since(began)-r.waited), err
}

// finished returns the end of a cell that is now part of the state.
func (r *run) finished(done kernel.Event, work time.Duration) *history.End {
	s := r.session
	s.work += work
	const bytesPerReading = 20
	if r.answerBytes+bytesPerReading*len(done.Clock) <= s.room() && s.work <= maxWork {
		return &history.End{Threw: done.Error != "", Output: digest(r.shown, done), Clock: done.Clock, Answers: r.answers, Work: work}
	}
	if s.unlogged == 0 {
		s.unlogged = r.logged.Number
		r.cell.note("the log has no room for this cell, so its state and that of later cells would not survive a timeout or a restart; reset empties the log")
	}
	return &history.End{Unlogged: true}
}

// converse serves the kernel until the cell is done, or has to be stopped.
func (r *run) converse(ctx context.Context) (kernel.Event, error) {
	k := r.session.kernel
	r.calls.finished = make(chan *pending)
	k.Send(ctx, kernel.Request{Kind: kernel.Run, Cell: r.logged.Number, Code: r.logged.Code, Seed: r.logged.Seed}, nil)
	for {
		var err error
		select {
		case event := <-k.Events:
			if event.Kind == kernel.Done {
				return event, nil
			}
			err = r.handle(ctx, event)
		case call := <-r.calls.finished:
			err = r.collect(ctx, call)
		case <-r.alarm:
			r.deliver(ctx, kernel.Request{Kind: kernel.Wake}, nil, history.Answer{})
		case <-ctx.Done():
		}
		// A call that failed because the cell's time is up is not the cell's to catch.
		if ctx.Err() != nil {
			return kernel.Event{}, core.ContextError(ctx)
		}
		if err == nil {
			r.deliverResult(ctx)
			err = r.startCalls(ctx)
		}
		if err != nil {
			return kernel.Event{}, err
		}
	}
}

func (r *run) handle(ctx context.Context, event kernel.Event) error {
	switch event.Kind {
	case kernel.Print:
		_, _ = io.WriteString(io.MultiWriter(r.printed, r.shown), event.Text) // neither fails
	case kernel.Figure:
		r.addFigure(ctx, event.PNG)
	case kernel.Call:
		return r.enqueue(ctx, event)
	case kernel.Help:
		lines := encode(r.session.cells.help(r.caller, event.Text), nil)
		r.record(history.NewAnswer(event, lines))
		r.session.kernel.Send(ctx, kernel.Request{Kind: kernel.Answer, ID: event.ID}, lines)
	case kernel.Wait:
		r.waitingSince = time.Now()
		if event.Sleep > 0 {
			r.alarm = time.After(time.Duration(event.Sleep) * time.Millisecond)
		}
	default:
		return r.session.kernel.Failure(core.ErrFailed)
	}
	return nil
}

// deliver ends the kernel's wait.
func (r *run) deliver(ctx context.Context, req kernel.Request, lines []byte, answer history.Answer) {
	r.waited += time.Since(r.waitingSince)
	r.waitingSince, r.alarm = time.Time{}, nil
	r.record(answer)
	r.session.kernel.Send(ctx, req, lines)
}

func (r *run) record(answer history.Answer) {
	r.answerBytes += answer.Size()
	r.answers = append(r.answers, answer)
	if r.answerBytes > r.session.room() {
		r.answers = nil
	}
}

func (r *run) addFigure(ctx context.Context, png []byte) {
	figure := core.Image{MIMEType: "image/png", Data: png}
	if len(r.cell.Images) < maxImages {
		_, _, err := figure.Check(ctx)
		if err != nil || len(png) > core.MaxImageBytes {
			r.cell.ImagesLeftOut++
			return
		}
	}
	r.cell.addImage(figure)
}

// stop ends a cell that met a limit or a failure, and says what state is left.
func (r *run) stop(done kernel.Event, cause error) error {
	s := r.session
	if cause == nil {
		cause = core.Errorf(core.ErrTooLarge, "the cell ran out of memory; hold less at once, or reset")
	}
	if s.spec.Interrupts && done.Kind == kernel.Done {
		if done.Error != "" {
			r.cell.note("%s", core.CapText(done.Error, r.cell.limit/8))
		}
		r.cell.note("the cell was interrupted. The state is kept, with whatever it had set so far; that part would not survive a restart")
		return cause
	}
	s.dropKernel()
	switch {
	case !s.spec.Confined:
		r.cell.note("the interpreter was ended, and all its state is lost")
	case s.unlogged > 0:
		r.cell.note("the interpreter was ended. The state goes back to what it was before cell %d, since the log had no room for the later ones", s.unlogged)
	case s.spec.Exact:
		r.cell.note("the state goes back to what it was before this cell")
	default:
		r.cell.note("the interpreter was ended. The earlier cells will be run again to rebuild the state from before this one")
	}
	return cause
}

// interrupt returns the cell's Done, or the zero Event if the kernel did not obey in time.
func (r *run) interrupt(ctx context.Context) kernel.Event {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), interruptGrace)
	defer cancel()
	k := r.session.kernel
	k.Send(ctx, kernel.Request{Kind: kernel.Interrupt}, nil)
	for {
		var event kernel.Event
		select {
		case event = <-k.Events:
		case <-ctx.Done():
		}
		if event.Kind == kernel.Print {
			_, _ = io.WriteString(r.printed, event.Text) // it never fails
		}
		if event.Kind == kernel.Done || event.Kind == "" {
			return event
		}
	}
}
