package debug

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/debug/internal/dap"
)

const (
	maxExpressions    = 20
	maxHits           = 500
	maxTimeoutSeconds = 600
	// lookTimeout is for all the questions about one stop.
	lookTimeout = 20 * time.Second
	// pauseTimeout is short, since a program that has not paused by then cannot.
	pauseTimeout = 5 * time.Second
)

// DebugArgs are the arguments of debug.
type DebugArgs struct {
	Action  string   `json:"action" enum:"start,continue,next,step,out,pause,inspect,stop"`
	Program string   `json:"program,omitempty" desc:"For start: a source file, package folder or executable; file::name for one test; -m module"`
	Args    []string `json:"args,omitempty"`
	// Breakpoints and Expressions keep the earlier ones if they are nil.
	Breakpoints    []string `json:"breakpoints,omitempty" desc:"path:line, or path:line if CONDITION. They replace the earlier ones."`
	Expressions    []string `json:"expressions,omitempty" desc:"Shown at each stop"`
	Frame          *int     `json:"frame,omitempty" min:"0" desc:"The stack's frame to show"`
	Hits           int      `json:"hits,omitempty" min:"0" max:"500" desc:"Pass this many stops, and tabulate the expressions"`
	TimeoutSeconds int      `json:"timeout_seconds,omitempty" min:"0" max:"600"`
}

// requests are the protocol's names for the actions that let the program run.
var requests = map[string]string{"start": "continue", "continue": "continue", "next": "next", "step": "stepIn", "out": "stepOut"}

// Debug takes one action in the conversation's session. A program that cannot be built or
// started gives an error, and also a report with the output.
func (d *Debugger) Debug(ctx context.Context, args DebugArgs) (report *Report, err error) {
	if err := cmp.Or(args.check(), d.root.Check()); err != nil {
		return nil, err
	}
	breakpoints, err := d.parseBreakpoints(ctx, args.Breakpoints)
	if err != nil {
		return nil, err
	}
	err = d.owners.Use(ctx, func(ctx context.Context, o *owner) error {
		if args.Action == "start" {
			if err := d.start(ctx, o, args, breakpoints); err != nil {
				return err
			}
			args.Breakpoints = nil // they are set already
		}
		if o.session == nil {
			return core.Errorf(core.ErrConflict, "no program is being debugged; start one")
		}
		report, err = d.guarded(ctx, o, func() (*Report, error) { return o.session.act(ctx, args, breakpoints) })
		return err
	})
	return report, err
}

func (a DebugArgs) check() error {
	switch {
	case requests[a.Action] == "" && !slices.Contains([]string{"pause", "inspect", "stop"}, a.Action):
		return core.Errorf(core.ErrInvalidInput, "there is no action %q", core.Clip(a.Action, 40))
	case a.Action != "start" && (a.Program != "" || len(a.Args) > 0):
		return core.Errorf(core.ErrInvalidInput, "program and args are only for start")
	case a.Hits > 1 && requests[a.Action] == "":
		return core.Errorf(core.ErrInvalidInput, "hits is for an action that lets the program run")
	case a.Hits < 0 || a.Hits > maxHits || a.TimeoutSeconds < 0 || a.TimeoutSeconds > maxTimeoutSeconds || a.Frame != nil && *a.Frame < 0:
		return core.Errorf(core.ErrInvalidInput, "hits may be up to %d and timeout_seconds up to %d, and no number negative", maxHits, maxTimeoutSeconds)
	case len(a.Expressions) > maxExpressions:
		return core.Errorf(core.ErrTooLarge, "there may be %d expressions", maxExpressions)
	}
	for _, expression := range a.Expressions {
		if err := checkExpression(expression); err != nil {
			return err
		}
	}
	return nil
}

// start takes the place of the conversation's earlier session.
func (d *Debugger) start(ctx context.Context, o *owner, args DebugArgs, breakpoints []*breakpoint) error {
	t, err := d.parseTarget(args.Program, args.Args)
	if err != nil {
		return err
	}
	d.release(o)
	o.built = cmp.Or(o.built, d.newTempFile())
	s := d.newSession(t)
	s.built = o.built
	s.denied, err = d.sandbox.Denied(ctx) // before the start, so that the program is denied no less
	if err != nil {
		return err
	}
	slices.Sort(s.denied)
	if d.sessions.Add(1) > int64(d.opts.MaxSessions) {
		d.sessions.Add(-1)
		return core.Errorf(core.ErrRateLimited, "%d programs are being debugged, which is the limit; try again later", d.opts.MaxSessions)
	}
	o.session = s
	s.launch(breakpoints)
	return nil
}

// guarded applies the guard before and after an action, and frees a session that is over.
func (d *Debugger) guarded(ctx context.Context, o *owner, act func() (*Report, error)) (report *Report, err error) {
	s, lasting := o.session, context.WithoutCancel(ctx)
	refusal := s.checkDenied(lasting)
	if refusal == nil {
		report, err = act()
		refusal = s.checkDenied(lasting)
	}
	if refusal != nil {
		report, err = nil, refusal
	}
	if refusal != nil || report != nil && report.State == Ended {
		d.release(o)
	}
	return report, err
}

func (s *session) act(ctx context.Context, args DebugArgs, breakpoints []*breakpoint) (*Report, error) {
	timeout := cmp.Or(time.Duration(args.TimeoutSeconds)*time.Second, s.opts.Timeout)
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if args.Action == "stop" {
		s.cancel()
		<-s.started
		return &Report{State: Ended, Reason: "was ended", Output: s.takeOutput()}, nil
	}
	if args.Expressions != nil && args.Action != "inspect" {
		s.expressions = args.Expressions
	}
	select {
	case <-s.started:
	case <-waiting.Done():
		report := &Report{State: Running, Reason: fmt.Sprintf("it is being built or started, after %v", timeout)}
		if args.Breakpoints != nil {
			report.Notes = []string{"The new breakpoints are not set; give them again."}
		}
		return report, core.ContextError(ctx)
	}
	if s.startErr != nil {
		return &Report{State: Ended, Output: s.takeOutput()}, s.startErr
	}
	report := new(Report)
	err := s.move(ctx, waiting, args, breakpoints, report)
	if err == nil {
		err = s.describe(ctx, args, report)
	}
	if crash := s.client.Err(); err != nil && crash != nil {
		return &Report{State: Ended, Output: s.takeOutput()}, crash
	}
	if errors.Is(err, core.ErrTimeout) && ctx.Err() == nil {
		return nil, core.Errorf(core.ErrTimeout, "%s does not answer; try again, or start anew", s.adapterName())
	}
	if err != nil {
		return nil, err
	}
	if report.State == Running && requests[args.Action] != "" {
		report.Reason = fmt.Sprint("no stop in ", timeout)
	}
	report.Notes = append(report.Notes, s.breakpointNotes(report.State == Ended)...)
	report.Output = s.takeOutput()
	return report, nil
}

// state returns the stop that the program is at, or nil.
func (s *session) state() (stop *dap.Stopped, ended bool) {
	s.client.Update(func() { stop, ended = s.stop, s.ended })
	return stop, ended
}

// move takes the program to where the action leaves it. It stops waiting when waiting ends.
func (s *session) move(ctx, waiting context.Context, args DebugArgs, breakpoints []*breakpoint, report *Report) error {
	stop, ended := s.state()
	if ended {
		return nil
	}
	asking, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	if args.Breakpoints != nil {
		if err := s.setBreakpoints(asking, breakpoints); err != nil {
			return err
		}
	}
	switch {
	case args.Action == "inspect", args.Action == "pause" && stop != nil:
		return nil
	case args.Action == "pause":
		if err := s.pause(asking); err != nil {
			return err
		}
		pausing, cancel := context.WithTimeout(waiting, pauseTimeout)
		defer cancel()
		return s.awaitStop(ctx, pausing)
	case stop == nil && requests[args.Action] != "continue":
		return core.Errorf(core.ErrConflict, "the program is running; pause it, or continue to wait for a stop")
	case stop != nil && stop != s.shown && args.Action != "start":
		report.Notes = append(report.Notes, "It had reached this stop since the last call.")
	}
	return s.pass(ctx, waiting, args, report)
}

// pass lets the program run to its next stop, as often as hits says. A stop that the model
// has not seen counts as the next.
func (s *session) pass(ctx, waiting context.Context, args DebugArgs, report *Report) error {
	for range max(args.Hits, 1) {
		if err := s.resume(ctx, requests[args.Action]); err != nil {
			return err
		}
		if err := s.awaitStop(ctx, waiting); err != nil {
			return err
		}
		stop, ended := s.state()
		if stop == nil || ended || args.Hits <= 1 {
			return nil
		}
		s.shown = stop
		failed, err := s.tabulate(ctx, stop, args.Frame, report)
		if failed || err != nil || waiting.Err() != nil {
			return err
		}
	}
	return nil
}

func (s *session) resume(ctx context.Context, request string) error {
	stop, _ := s.state()
	if stop == nil || stop != s.shown {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	s.client.Update(func() { s.stop = nil })
	err := s.client.Call(ctx, request, dap.Object{"threadId": stop.ThreadID}, nil)
	if _, refused := errors.AsType[*dap.Refusal](err); refused {
		s.client.Update(func() { s.stop = cmp.Or(s.stop, stop) })
	}
	return err
}

// awaitStop does not fail when only waiting has ended.
func (s *session) awaitStop(ctx, waiting context.Context) error {
	err := s.client.Await(waiting, func() bool { return s.stop != nil || s.ended })
	if waiting.Err() != nil {
		return core.ContextError(ctx)
	}
	return err
}
