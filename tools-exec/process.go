package exectools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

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
)

// ProcessArgs are the arguments of process.
type ProcessArgs struct {
	Action         Action `json:"action" enum:"list,read,write,wait,kill"`
	ID             string `json:"id,omitempty" desc:"From exec. Needed except for list."`
	Input          string `json:"input,omitempty" desc:"For write: sent as it is, so end a line with a newline. Leave it out to close the input."`
	Offset         *int64 `json:"offset,omitempty" min:"0" desc:"For read: the byte to start at. Without it, read gives what is new."`
	TimeoutSeconds int    `json:"timeout_seconds,omitempty" min:"0" desc:"For wait: how long. The process goes on afterwards."`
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
func (c *Commands) Processes(ctx context.Context) *ProcessList {
	list := &ProcessList{Processes: []Process{}}
	for _, p := range c.sandbox.table.of(core.CallFrom(ctx).Conversation) {
		out := Output{ID: p.id, Running: p.running(), TotalBytes: p.output.Len()}
		if !out.Running {
			out.Exit, out.Stopped = p.exit, p.stopped
		}
		list.Processes = append(list.Processes, Process{out, p.commandLine()})
	}
	return list
}

// Process reads, writes to, waits for or kills one process. Unless it is given
// an offset, it returns the output that no earlier call has shown. The action list
// is [Commands.Processes].
func (c *Commands) Process(ctx context.Context, args ProcessArgs) (*Output, error) {
	timeout, err := c.sandbox.seconds(args.TimeoutSeconds)
	if err != nil {
		return nil, err
	}
	p, err := c.find(ctx, args.ID)
	if err != nil {
		return nil, err
	}
	if args.Offset != nil && (*args.Offset < 0 || *args.Offset > p.output.Len()) {
		return nil, core.Errorf(core.ErrInvalidInput, "offset must be from 0 to %d, the length of the output", p.output.Len())
	}
	if args.Input != "" && args.Action != ActionWrite {
		return nil, core.Errorf(core.ErrInvalidInput, "input goes only with the action write")
	}
	switch args.Action {
	case ActionRead:
	case ActionWrite:
		if err := p.write(args.Input); err != nil {
			return nil, err
		}
		p.await(ctx, settling)
	case ActionWait:
		p.await(ctx, cmp.Or(timeout, c.sandbox.opts.Timeout))
		if ctx.Err() != nil {
			return nil, core.ContextError(ctx)
		}
	case ActionKill:
		if p.running() {
			p.kill()
			<-p.done
		}
	default:
		return nil, core.Errorf(core.ErrInvalidInput, "action must be read, write, wait or kill")
	}
	if args.Offset != nil {
		return c.page(ctx, p, *args.Offset), nil
	}
	out := c.unseenOutput(ctx, p)
	if args.Action == ActionRead && out.Text == "" && out.TotalBytes > 0 {
		out.Notes = append(out.Notes, fmt.Sprintf("Nothing new. To read its %d bytes again, give offset=0.", out.TotalBytes))
	}
	return out, nil
}

func (c *Commands) find(ctx context.Context, id string) (*process, error) {
	if id == "" {
		return nil, core.Errorf(core.ErrInvalidInput, "id is needed; the action list shows the ids")
	}
	all := c.sandbox.table.of(core.CallFrom(ctx).Conversation)
	if i := slices.IndexFunc(all, func(p *process) bool { return p.id == id }); i >= 0 {
		return all[i], nil
	}
	return nil, core.Errorf(core.ErrNotFound, "there is no process %q; the action list shows those that are known", core.Clip(id, 40))
}

func (p *process) write(text string) error {
	if !p.running() {
		return core.Errorf(core.ErrConflict, "process %s has ended", p.id)
	}
	if text == "" {
		p.input.close()
		return nil
	}
	return p.input.add(text)
}

// unseenOutput returns what the process has printed since the last call that showed it.
func (c *Commands) unseenOutput(ctx context.Context, p *process) *Output {
	running := p.running()
	return c.sandbox.describe(p, p.output.Ends(p.seen.Load(), textLimit(ctx), running), running)
}

func (c *Commands) page(ctx context.Context, p *process, offset int64) *Output {
	running := p.running()
	view := p.output.Page(offset, textLimit(ctx), running)
	out := c.sandbox.describe(p, view, running)
	if view.End < view.Total {
		out.NextOffset = view.End
		out.Notes = append(out.Notes, fmt.Sprintf("%d more bytes: offset=%d", view.Total-view.End, view.End))
	}
	return out
}
