package exectools

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/toolports.git/core"
)

// An Action is what the process tool is asked to do.
type Action string

// The actions.
const (
	ActionList  Action = "list"
	ActionRead  Action = "read"
	ActionWrite Action = "write"
	ActionWait  Action = "wait"
	ActionKill  Action = "kill"
	// ActionInterrupt is Ctrl-C.
	ActionInterrupt Action = "interrupt"
	// ActionScreen shows a terminal as a person would see it.
	ActionScreen Action = "screen"
)

// ProcessArgs are the arguments of process.
type ProcessArgs struct {
	Action         Action `json:"action" enum:"list,read,write,wait,kill,interrupt,screen"`
	ID             string `json:"id,omitempty" desc:"From exec. Needed except for list."`
	Input          string `json:"input,omitempty" desc:"For write: sent as it is, so end a line with a newline. Leave it out to close the input."`
	Offset         *int64 `json:"offset,omitempty" min:"0" desc:"For read: the byte to start at. Without it, read gives what is new."`
	TimeoutSeconds int    `json:"timeout_seconds,omitempty" min:"0" desc:"For wait and read: how long to wait. The process goes on afterwards."`
	Until          string `json:"until,omitempty" desc:"For wait: return once the output matches this regular expression."`
	Pattern        string `json:"pattern,omitempty" desc:"For read: only the lines of the whole output that match this regular expression."`
}

// A Process is one line of a [ProcessList].
type Process struct {
	Output
	// Command is the start of its command line.
	Command string `json:"command"`
}

// A ProcessList holds processes, the oldest first, without their text.
type ProcessList struct {
	Processes []Process `json:"processes"`
}

// String returns a line for each process.
func (l *ProcessList) String() string {
	var lines []string
	for _, p := range l.Processes {
		lines = append(lines, fmt.Sprintf("%s, %d bytes of output: %s", p.state(), p.TotalBytes, p.Command))
	}
	return cmp.Or(strings.Join(lines, "\n"), "There are no processes.")
}

// Processes returns the background processes of the call's conversation, and its
// recent commands whose output did not fit.
func (c *Commands) Processes(ctx context.Context) *ProcessList { return c.sandbox.processes(ctx) }

func (s *Sandbox) processes(ctx context.Context) *ProcessList {
	list := &ProcessList{Processes: []Process{}}
	for _, p := range s.table.of(core.CallFrom(ctx).Conversation) {
		list.Processes = append(list.Processes, Process{*p.state(), p.commandLine()})
	}
	return list
}

// Process acts on one process. Unless it is given an offset or a pattern, it returns
// the output that no earlier call has shown. The action list is [Commands.Processes].
func (c *Commands) Process(ctx context.Context, args ProcessArgs) (*Output, error) {
	return c.sandbox.act(ctx, args)
}

func (s *Sandbox) act(ctx context.Context, args ProcessArgs) (*Output, error) {
	timeout, err := s.seconds(args.TimeoutSeconds)
	if err != nil {
		return nil, err
	}
	p, err := s.find(ctx, args.ID)
	if err != nil {
		return nil, err
	}
	pattern, err := args.check(p)
	if err != nil {
		return nil, err
	}
	defer s.network.attend(ctx)()
	missed := false
	switch args.Action {
	case ActionRead:
		p.await(ctx, s.patience(timeout), p.hasUnseen)
	case ActionWrite:
		err = p.write(ctx, args.Input)
	case ActionInterrupt:
		err = p.interrupt(ctx)
	case ActionWait:
		missed = p.waitFor(ctx, s.patience(cmp.Or(timeout, s.opts.Timeout)), pattern)
	case ActionKill:
		p.kill()
		<-p.done
	case ActionScreen:
		return s.showScreen(p)
	default:
		err = core.Errorf(core.ErrInvalidInput, "action must be read, write, wait, interrupt, screen or kill")
	}
	if err = cmp.Or(err, core.ContextError(ctx)); err != nil {
		return nil, err // the output stays unseen
	}
	out := s.show(ctx, p, args, pattern)
	if missed {
		out.Notes = append(out.Notes, "The output has not matched until.")
	}
	return out, nil
}

// check returns the expression in Until or Pattern, or nil.
func (a ProcessArgs) check(p *process) (*regexp.Regexp, error) {
	switch {
	case a.Offset != nil && (*a.Offset < 0 || *a.Offset > p.textBytes()):
		return nil, core.Errorf(core.ErrInvalidInput, "offset must be from 0 to %d, the length of the output", p.textBytes())
	case a.Input != "" && a.Action != ActionWrite:
		return nil, core.Errorf(core.ErrInvalidInput, "input goes only with the action write")
	case a.Until != "" && a.Action != ActionWait:
		return nil, core.Errorf(core.ErrInvalidInput, "until goes only with the action wait")
	case a.Pattern != "" && a.Action != ActionRead:
		return nil, core.Errorf(core.ErrInvalidInput, "pattern goes only with the action read")
	case a.Until+a.Pattern == "":
		return nil, nil
	}
	return compilePattern(a.Until + a.Pattern)
}

func (s *Sandbox) show(ctx context.Context, p *process, args ProcessArgs, pattern *regexp.Regexp) *Output {
	switch {
	case args.Pattern != "":
		return s.matchingLines(ctx, p, *cmp.Or(args.Offset, new(int64)), pattern)
	case args.Offset != nil:
		return s.page(ctx, p, *args.Offset)
	}
	out := s.unseenOutput(ctx, p)
	if args.Action == ActionRead && out.Text == "" && out.TotalBytes > 0 {
		out.Notes = append(out.Notes, fmt.Sprintf("Nothing new. To read its %d bytes again, give offset=0.", out.TotalBytes))
	}
	return out
}

// patience keeps a wait within [SandboxOptions.Yield].
func (s *Sandbox) patience(wanted time.Duration) time.Duration {
	return min(wanted, cmp.Or(s.opts.Yield, wanted))
}

func (s *Sandbox) find(ctx context.Context, id string) (*process, error) {
	if id == "" {
		return nil, core.Errorf(core.ErrInvalidInput, "id is needed; the action list shows the ids")
	}
	all := s.table.of(core.CallFrom(ctx).Conversation)
	if i := slices.IndexFunc(all, func(p *process) bool { return p.id == id }); i >= 0 {
		return all[i], nil
	}
	return nil, core.Errorf(core.ErrNotFound, "there is no process %q; the action list shows those that are known", core.Clip(id, 40))
}

func (s *Sandbox) showScreen(p *process) (*Output, error) {
	if p.screen == nil {
		return nil, core.Errorf(core.ErrInvalidInput, "process %s has no terminal; use read, or start it again with terminal", p.id)
	}
	out, view := p.state(), p.screen.View()
	out.Text = view.Text
	out.Notes = []string{fmt.Sprintf("%d rows of %d columns; the cursor is at row %d, column %d.", screenRows, screenColumns, view.Row, view.Column)}
	return out, nil
}
