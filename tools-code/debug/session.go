package debug

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/debug/internal/dap"
	"example.com/toolports.git/tools-code/internal/installed"
)

// maxOutputBytes is how much of the program's output is kept between two calls: its start and end.
const maxOutputBytes = 6 << 10

// A session is one run of a program. Only its conversation's current call uses it.
type session struct {
	*Debugger
	target target
	// built is where the program goes if it is compiled here.
	built  string
	denied []string
	cancel context.CancelFunc

	// These are set before started is closed.
	started  chan struct{}
	startErr error
	program  string
	client   *dap.Client

	breakpoints []*breakpoint
	expressions []string
	// shown is the last stop that the model was shown.
	shown *dap.Stopped

	// The client's lock guards the rest.
	initialized bool
	// stop is nil while the program runs.
	stop     *dap.Stopped
	ended    bool
	exitCode *int
	output   *core.HeadTail
	rebound  map[int]dap.Breakpoint
}

func (d *Debugger) newSession(t target) *session {
	return &session{
		Debugger: d, target: t,
		started: make(chan struct{}), output: core.NewHeadTail(maxOutputBytes), rebound: map[int]dap.Breakpoint{},
	}
}

// newTempFile returns a path in the sandbox's own temporary folder, which is the one with the longest name.
func (d *Debugger) newTempFile() string {
	dirs := append(slices.Collect(maps.Keys(d.sandbox.TempDirs())), "")
	return filepath.Join(slices.MaxFunc(dirs, func(a, b string) int { return len(a) - len(b) }), "debug-"+rand.Text()[:8])
}

// launch builds and starts the program in the background, since that can outlast a call.
func (s *session) launch(breakpoints []*breakpoint) {
	var ctx context.Context
	ctx, s.cancel = context.WithCancel(context.Background())
	go func() {
		defer close(s.started)
		s.startErr = s.run(ctx, breakpoints)
	}()
}

func (s *session) findAdapter(ctx context.Context) (err error) {
	a := adapters[s.target.language]
	s.program, err = installed.Find(ctx, s.sandbox, a.candidates, a.install)
	return err
}

// connect starts the adapter, and greets it.
func (s *session) connect(ctx context.Context, p plan) error {
	cmd, err := adapters[s.target.language].command(ctx, s, p)
	if err != nil {
		return err
	}
	cmd.Dir = s.reader.Root
	s.client = dap.NewClient(s.adapterName(), s.observe)
	s.client.Start(s.sandbox, cmd)
	var can struct{ SupportsCancelRequest bool }
	err = s.client.Call(ctx, "initialize", dap.Object{
		"clientID": "toolports", "adapterID": s.target.language, "pathFormat": "path", "linesStartAt1": true, "columnsStartAt1": true, "supportsVariablePaging": true,
	}, &can)
	s.client.CanCancel = can.SupportsCancelRequest
	return err
}

func (s *session) run(ctx context.Context, breakpoints []*breakpoint) error {
	if err := s.findAdapter(ctx); err != nil {
		return err
	}
	p, err := adapters[s.target.language].plan(ctx, s)
	if err != nil {
		return err
	}
	if err := s.connect(ctx, p); err != nil {
		return err
	}
	// Some adapters answer launch before they ask for the breakpoints, and some only after they have them.
	configuring, fail := context.WithCancel(ctx)
	defer fail()
	launched, finish := make(chan error, 1), s.client.Begin(ctx, "launch", p.launch)
	go func() {
		err := finish(nil)
		launched <- err
		if err != nil {
			fail()
		}
	}()
	if err := s.configure(configuring, p, breakpoints); err != nil && configuring.Err() == nil {
		return err
	}
	return <-launched
}

func (s *session) configure(ctx context.Context, p plan, breakpoints []*breakpoint) error {
	if err := s.client.Await(ctx, func() bool { return s.initialized }); err != nil {
		return err
	}
	if err := s.setBreakpoints(ctx, breakpoints); err != nil {
		return err
	}
	var functions []dap.Object
	for _, name := range p.functions {
		functions = append(functions, dap.Object{"name": name})
	}
	if len(functions) > 0 {
		if err := s.client.Call(ctx, "setFunctionBreakpoints", dap.Object{"breakpoints": functions}, nil); err != nil {
			return err
		}
	}
	if len(p.exceptions) > 0 {
		if err := s.client.Call(ctx, "setExceptionBreakpoints", dap.Object{"filters": p.exceptions}, nil); err != nil {
			return err
		}
	}
	return s.client.Call(ctx, "configurationDone", dap.Object{}, nil)
}

// dlvExit is how dlv gives the exit code.
var dlvExit = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^Process \d+ has exited with status (-?\d{1,3})`) })

// observe is given each event.
func (s *session) observe(event string, data json.RawMessage) {
	var body struct {
		dap.Stopped
		Category, Output string
		ExitCode         *int
		Breakpoint       dap.Breakpoint
	}
	_ = json.Unmarshal(data, &body) // some events have no body, and an adapter's private ones any
	switch event {
	case "initialized":
		s.initialized = true
	case "stopped":
		s.noteStop(body.Stopped)
	case "exited":
		s.exitCode = body.ExitCode
	case "terminated":
		s.ended = true
	case "breakpoint":
		if body.Reason != "removed" && len(s.rebound) < 100*maxBreakpoints {
			body.Breakpoint.Message = core.Clip(body.Breakpoint.Message, 200)
			s.rebound[body.Breakpoint.ID] = body.Breakpoint
		}
	case "output":
		s.noteOutput(body.Category, body.Output)
	}
}

func (s *session) noteStop(stop dap.Stopped) {
	switch {
	case stop.Reason == "exception" && stop.Text == "SystemExit": // which is how Python exits with a code
		s.client.Tell("continue", dap.Object{"threadId": stop.ThreadID})
	case s.stop != nil: // other threads may follow the one that caused it
	case stop.Description == "signal SIGSTOP": // which is how lldb pauses
		s.stop = &dap.Stopped{Reason: "pause", ThreadID: stop.ThreadID}
	default:
		s.stop = &stop
	}
}

// gdbRemark matches what gdb says among the program's own output.
var gdbRemark = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(Reading symbols from |Breakpoint \d+ (at 0x|\()|Function ".*" not defined\.|No (source file named|compiled code for line|line \d+ in) |Note: breakpoints? \d|\[Thread debugging using |Using host libthread_db )`)
})

func (s *session) noteOutput(category, text string) {
	exit := dlvExit().FindStringSubmatch(text)
	switch {
	case s.usesGDB() && gdbRemark().MatchString(text):
	case category == "stdout" || category == "stderr" || category == "important":
		s.print(text)
	case exit != nil:
		code, _ := strconv.Atoi(exit[1]) // they are digits
		s.exitCode = &code
	}
}

func (s *session) print(text string) {
	_, _ = s.output.Write([]byte(text)) // it never fails
}

// takeOutput returns what has been printed since the last call of it.
func (s *session) takeOutput() (text string) {
	if s.client == nil { // it has only been built
		return s.output.String()
	}
	s.client.Update(func() { text, s.output = s.output.String(), core.NewHeadTail(maxOutputBytes) })
	return text
}

// disconnect lets the adapter end the program, and say its last words.
func (s *session) disconnect() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = s.client.Call(ctx, "disconnect", dap.Object{"terminateDebuggee": true}, nil) // the sandbox ends it in any case
}

func (s *session) close() {
	s.cancel()
	<-s.started
	if s.client != nil {
		s.disconnect()
		s.client.Close()
	}
}
