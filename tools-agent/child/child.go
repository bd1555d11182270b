// Package child runs child agents, and gives the tools agent and job.
//
// The host supplies the loop, as a [Runner]. A child has a conversation of its
// own, and each of its calls goes through its parent's Toolset, so it meets the
// same policy, approvals, limits and journal. Taint flows from parent to child
// and back. Give that Toolset the store's journal: a child that resumes repeats
// the calls that its transcript has no answer to.
//
// A child's id comes from the call that started it, so a replay of that call
// finds the same child, and resumes it if its process has died.
package child

import (
	"cmp"
	"context"
	"encoding/json"
	"sync"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/tools-agent/internal/option"
	"example.com/toolports.git/tools-agent/internal/records"
	"example.com/toolports.git/tools-agent/store"
)

// A Runner takes a child forward until it stops, and saves it after each step.
// It returns soon after ctx is done. Of its error, the parent's model sees only
// the message of a [*core.Error].
type Runner func(ctx context.Context, task Task) error

// A Task is one run of a child: its first, or a resumption.
type Task struct {
	ID     string
	Prompt string
	// Transcript is the last that was saved, or nil on the first run.
	Transcript json.RawMessage
	// Tools is all that the child may call. Give each call Conversation and
	// Tainted, and the Runner's context.
	Tools        *core.Toolset
	Conversation string
	Tainted      bool
	// MaxSteps is what is left of the child's budget. It is at least 1.
	MaxSteps int
	// Save records the run so far. After an error the Runner must stop.
	Save func(ctx context.Context, soFar Checkpoint) error
}

// A Checkpoint is a run so far, as [agentloop.Options] gives it to Save.
type Checkpoint struct {
	// Transcript is any JSON of up to 32 MiB.
	Transcript json.RawMessage
	// Steps counts the model's replies in this run.
	Steps int
	// Text is the model's last reply. It is the answer once Stop is [agentloop.Done].
	Text string
	Stop agentloop.Stop
}

// A Worktree is a child's own checkout.
type Worktree struct {
	// Tools are rooted there, with the parent's options. The child gets those
	// whose names its parent also has.
	Tools  *core.Toolset
	Dir    string
	Branch string
	// Close, if set, is called when the run ends. It must leave the checkout.
	Close func() error
}

// Options configures [Children]. Every field is optional.
type Options struct {
	// Worktree makes the checkout of the child with this id, or opens it again.
	// With none, a child cannot have a worktree.
	Worktree func(ctx context.Context, id string) (Worktree, error)
	// Withhold names tools that no child gets, besides github and those that
	// leave work for a caller with more rights: cron_set, cron_delete,
	// create_tool and delete_user_tool.
	Withhold []string

	// MaxChildren is how many a conversation and its descendants may start in 24
	// hours. The default is 32.
	MaxChildren int
	// MaxDepth is how many generations there may be. The default is 2.
	MaxDepth int
	// MaxSteps and Timeout bound one child over all its runs. The defaults are 50
	// replies and 30 minutes.
	MaxSteps int
	Timeout  time.Duration

	// OnError is told why a child failed, in words that may hold secrets.
	OnError func(id string, err error)
}

// Children runs and tracks child agents. It is safe for concurrent use.
type Children struct {
	db     *records.DB
	set    *core.Toolset
	runner Runner
	opts   Options

	open  context.Context
	close context.CancelFunc
	mu    sync.Mutex
	runs  map[*run]bool
}

// New returns the children of the conversations that use set. Add the tools of
// [Children.Tools] to that set.
func New(st *store.Store, set *core.Toolset, runner Runner, opts Options) (*Children, error) {
	db, err := records.Of(st)
	err = cmp.Or(err, option.Required("a Toolset", set != nil), option.Required("a Runner", runner != nil),
		option.Limit("MaxChildren", &opts.MaxChildren, 32),
		option.Limit("MaxDepth", &opts.MaxDepth, 2),
		option.Limit("MaxSteps", &opts.MaxSteps, 50),
		option.Limit("Timeout", &opts.Timeout, 30*time.Minute))
	if err != nil {
		return nil, err
	}
	c := &Children{db: db, set: set, runner: runner, opts: opts, runs: map[*run]bool{}}
	c.open, c.close = context.WithCancel(context.Background())
	return c, nil
}

// Drain waits until no child runs in this process.
func (c *Children) Drain(ctx context.Context) error {
	for r := c.anyRun(); r != nil; r = c.anyRun() {
		select {
		case <-r.done:
		case <-ctx.Done():
			return core.ContextError(ctx)
		}
	}
	return nil
}

func (c *Children) anyRun() *run {
	c.mu.Lock()
	defer c.mu.Unlock()
	for r := range c.runs {
		return r
	}
	return nil
}

// Close interrupts the children of this process, and waits for them to record
// that. They can be resumed. Call it before closing the store.
func (c *Children) Close() error {
	c.close()
	return c.Drain(context.Background())
}
