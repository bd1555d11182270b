package child

import (
	"cmp"
	"context"
	"slices"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/records"
	"example.com/toolports.git/tools-agent/internal/text"
)

const (
	maxPrompt   = 64 << 10
	idSize      = 16
	countWindow = 24 * time.Hour
	pollEvery   = 100 * time.Millisecond
	// cancelGrace is how long Cancel waits for the child's owner to stop it.
	cancelGrace = 10 * time.Second
)

// A Mode says what a child may do.
type Mode string

// The modes.
const (
	Inspect Mode = "inspect" // only the tools that change nothing
	Work    Mode = "work"    // the parent's tools
)

// A Spec asks for a child.
type Spec struct {
	Prompt string `json:"prompt" desc:"The whole task: the child sees nothing else."`
	// Mode is Inspect by default, or with a worktree Work.
	Mode       Mode `json:"mode,omitempty" enum:"inspect,work" desc:"inspect (default) is read-only."`
	Worktree   bool `json:"worktree,omitempty" desc:"Work on its own git branch and checkout."`
	Background bool `json:"background,omitempty" desc:"Return at once; see job."`
}

func (s Spec) mode() Mode {
	if s.Worktree {
		return cmp.Or(s.Mode, Work)
	}
	return cmp.Or(s.Mode, Inspect)
}

// A State is where a child stands. One that is neither Running nor Done can be
// resumed while it has budget left.
type State string

// The states.
const (
	Running     State = "running"     // and its owner, a process, is alive
	Done        State = "done"        // it has answered
	Interrupted State = "interrupted" // its owner died or shut down, or its caller left
	Canceled    State = "canceled"    // by [Children.Cancel]
	Stopped     State = "stopped"     // by a budget or a failure
)

// A Job is a child, as the store knows it.
type Job struct {
	ID string `json:"id"`
	Spec
	// Parent is the conversation that started it, and the only one that sees it.
	Parent  string    `json:"parent"`
	Created time.Time `json:"created"`
	State   State     `json:"state"`
	// Reason says why it is Interrupted or Stopped.
	Reason string `json:"reason,omitempty"`
	// Text is its last reply, and once it is Done its answer.
	Text string `json:"text,omitempty"`
	// Steps and Elapsed count over all its runs.
	Steps   int           `json:"steps"`
	Elapsed time.Duration `json:"elapsed_ns"`
	// Tainted says that it has read untrusted content, or its parent had.
	Tainted bool `json:"tainted,omitempty"`
	// Dir and Branch are those of its worktree.
	Dir    string `json:"dir,omitempty"`
	Branch string `json:"branch,omitempty"`
}

// An entry is a job and who is running it.
type entry struct {
	Job    Job    `json:"job"`
	Digest string `json:"digest"`
	Root   string `json:"root"` // the scope of the conversation at the top of its family
	Depth  int    `json:"depth"`
	// Workspace keeps a child of the default conversation from being shown to,
	// and resumed in, another folder than its own.
	Workspace string `json:"workspace,omitempty"`
	Owner     string `json:"owner,omitempty"`
	Run       int    `json:"run"` // only the latest run may write
	Cancel    bool   `json:"cancel,omitempty"`
}

// A tally holds the start times of a conversation's recent children, at any depth.
type tally struct {
	Starts []time.Time `json:"starts"`
}

const (
	entries records.Kind[entry] = "job"
	tallies records.Kind[tally] = "tally"
)

func (e *entry) put(tx *records.Tx) error {
	return entries.Put(tx, e.Job.Parent, e.Job.ID, *e, records.Marks{Tainted: e.Job.Tainted, Expires: tx.Expiry()})
}

// markIfOrphaned changes the state of a job that is recorded as running, if the process
// that ran it is gone.
func (e *entry) markIfOrphaned(tx *records.Tx) error {
	if e.Job.State != Running {
		return nil
	}
	alive, err := tx.Alive(e.Owner)
	if !alive && e.Cancel {
		e.Job.State = Canceled
	} else if !alive {
		e.Job.State, e.Job.Reason = Interrupted, "its owner is gone"
	}
	return err
}

// visible reports whether the call that ctx serves, if any, may see the job.
func (e *entry) visible(ctx context.Context) bool {
	return records.InWorkspace(core.CallFrom(ctx), e.Workspace)
}

func find(ctx context.Context, tx *records.Tx, parent, id string) (*entry, error) {
	e, err := entries.Get(tx, parent, id)
	if e == nil || !e.visible(ctx) {
		return nil, cmp.Or(err, core.Errorf(core.ErrNotFound, "this conversation has no job %q; the action list shows the ids", core.Clip(id, 40)))
	}
	return e, e.markIfOrphaned(tx)
}

// jobID returns the id of the child that a call starts, or has started. One that
// was stored with no workspace keeps the id that it was given then.
func (c *Children) jobID(ctx context.Context, call core.Call) (id string, err error) {
	id = "j" + records.ID(call, 0, idSize)
	if call.ID == "" || records.Workspace(call) == "" {
		return id, nil
	}
	err = c.db.View(ctx, func(tx *records.Tx) error {
		old, err := entries.Get(tx, call.Conversation, id)
		if old == nil {
			id = "j" + records.ScopedID(call, 0, idSize)
		}
		return err
	})
	return id, err
}

// Start starts a child of a conversation. Unless it is in the background, Start
// waits for it to end, and interrupts it if ctx is done first.
func (c *Children) Start(ctx context.Context, conversation string, spec Spec) (Job, error) {
	return c.start(ctx, core.Call{Conversation: conversation, Tainted: core.CallFrom(ctx).Tainted}, spec)
}

func (c *Children) start(ctx context.Context, call core.Call, spec Spec) (Job, error) {
	id, err := c.jobID(ctx, call)
	if err != nil {
		return Job{}, err
	}
	if err := c.create(ctx, call, id, spec); err != nil {
		return Job{}, err
	}
	for {
		r, err := c.launch(ctx, call.Conversation, id)
		if err != nil {
			return Job{}, err
		}
		if spec.Background {
			return c.get(ctx, call.Conversation, id)
		}
		if r != nil {
			r.wait(ctx)
		}
		// If another process has the child and dies, this one takes over.
		if job, err := c.Wait(ctx, call.Conversation, id); err != nil || r != nil || job.State != Interrupted {
			return job, err
		}
	}
}

// create records a job that is ready to launch, unless this call already has.
func (c *Children) create(ctx context.Context, call core.Call, id string, spec Spec) error {
	spec.Mode = spec.mode()
	e := entry{Digest: records.Digest(call), Root: records.Scope(call), Depth: 1, Workspace: records.Workspace(call), Job: Job{
		ID: id, Spec: spec, Parent: call.Conversation, Tainted: call.Tainted, State: Interrupted, Reason: "it has not begun",
	}}
	if parent := runOf(ctx); parent != nil {
		e.Root, e.Depth = parent.claimed.Root, parent.claimed.Depth+1
	}
	if err := c.checkSpec(e); err != nil {
		return err
	}
	return c.db.Update(ctx, tallies.Lock(e.Root), func(tx *records.Tx) error {
		old, err := entries.Get(tx, e.Job.Parent, id)
		if old != nil && old.Digest != e.Digest {
			return records.Reused(call)
		}
		if old != nil || err != nil {
			return err
		}
		if err := c.countStart(tx, e.Root); err != nil {
			return err
		}
		e.Job.Created = tx.Now
		return e.put(tx)
	})
}

// checkSpec refuses a job that is malformed, nested too deep, or needs a worktree that
// the host does not give.
func (c *Children) checkSpec(e entry) error {
	spec := e.Job.Spec
	switch {
	case spec.Mode != Inspect && spec.Mode != Work:
		return core.Errorf(core.ErrInvalidInput, "mode must be inspect or work")
	case spec.Worktree && spec.Mode == Inspect:
		return core.Errorf(core.ErrInvalidInput, "a child that only inspects needs no worktree; leave out one of the two")
	case spec.Worktree && c.opts.Worktree == nil:
		return core.Errorf(core.ErrUnavailable, "this host gives no worktrees, which need a git repository and the right to write")
	case e.Depth > c.opts.MaxDepth:
		return core.Errorf(core.ErrDenied, "children nest %d deep at most; do the task yourself", c.opts.MaxDepth)
	}
	return text.Check("prompt", e.Job.Prompt, maxPrompt)
}

// countStart records the start of one more child under a conversation, or refuses it if
// too many began within countWindow. Children of children count too.
func (c *Children) countStart(tx *records.Tx, root string) error {
	old, err := tallies.Get(tx, root, "")
	if err != nil {
		return err
	}
	starts := slices.DeleteFunc(cmp.Or(old, &tally{}).Starts, func(t time.Time) bool { return tx.Now.Sub(t) >= countWindow })
	if len(starts) >= c.opts.MaxChildren {
		return core.Errorf(core.ErrDenied, "the budget of %d children in 24 hours is spent; do the task yourself", c.opts.MaxChildren)
	}
	return tallies.Put(tx, root, "", tally{append(starts, tx.Now)}, records.Marks{Expires: tx.Now.Add(countWindow)})
}

// List returns a conversation's jobs, the newest first.
func (c *Children) List(ctx context.Context, conversation string) ([]Job, error) {
	jobs := []Job{}
	err := c.db.View(ctx, func(tx *records.Tx) error {
		all, err := entries.List(tx, conversation)
		for _, e := range all {
			if e.visible(ctx) {
				err = cmp.Or(err, e.markIfOrphaned(tx))
				jobs = append(jobs, e.Job)
			}
		}
		return err
	})
	slices.SortFunc(jobs, func(a, b Job) int { return cmp.Or(b.Created.Compare(a.Created), cmp.Compare(a.ID, b.ID)) })
	return jobs, err
}

func (c *Children) get(ctx context.Context, parent, id string) (job Job, err error) {
	err = c.db.View(ctx, func(tx *records.Tx) error {
		e, err := find(ctx, tx, parent, id)
		if err == nil {
			job = e.Job
		}
		return err
	})
	return job, err
}

// Wait returns a job once it is not running, whichever process has it.
func (c *Children) Wait(ctx context.Context, conversation, id string) (Job, error) {
	for {
		job, err := c.get(ctx, conversation, id)
		if err != nil || job.State != Running {
			return job, err
		}
		if err := records.Sleep(ctx, pollEvery); err != nil {
			return job, err
		}
	}
}

// waitFor is Wait that gives up after limit, and returns the job as it is then.
func (c *Children) waitFor(ctx context.Context, parent, id string, limit time.Duration) (Job, error) {
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	job, err := c.Wait(bounded, parent, id)
	if bounded.Err() == nil {
		return job, err
	}
	return c.get(ctx, parent, id)
}

// Cancel stops a job, whichever process has it, and returns it once that process
// has recorded its end. A job that has already ended is returned as it is.
func (c *Children) Cancel(ctx context.Context, conversation, id string) (Job, error) {
	return c.cancel(ctx, core.Call{Conversation: conversation}, id)
}

func (c *Children) cancel(ctx context.Context, call core.Call, id string) (Job, error) {
	err := c.change(ctx, call, id, func(e *entry) error {
		e.Cancel = true
		if e.Job.State == Interrupted {
			e.Job.State, e.Job.Reason = Canceled, ""
		}
		return nil
	})
	if err != nil {
		return Job{}, err
	}
	job, err := c.waitFor(ctx, call.Conversation, id, cancelGrace)
	if err == nil && job.State == Running {
		err = core.Errorf(core.ErrTimeout, "%s was told to stop and is still running; wait for it", id)
	}
	return job, err
}

// Resume runs a job on from its transcript, in the background of this process. A
// job that is running or done is returned as it is.
func (c *Children) Resume(ctx context.Context, conversation, id string) (Job, error) {
	return c.resume(ctx, core.Call{Conversation: conversation}, id)
}

func (c *Children) resume(ctx context.Context, call core.Call, id string) (Job, error) {
	err := c.change(ctx, call, id, func(e *entry) error {
		if e.Job.State == Running || e.Job.State == Done {
			return nil
		}
		if spent := c.spent(e.Job); spent != "" {
			return core.Errorf(core.ErrDenied, "%s cannot be resumed: %s", id, spent)
		}
		e.Job.State, e.Job.Reason, e.Cancel = Interrupted, "it is about to resume", false
		return nil
	})
	if err == nil {
		_, err = c.launch(ctx, call.Conversation, id)
	}
	if err != nil {
		return Job{}, err
	}
	return c.get(ctx, call.Conversation, id)
}

func (c *Children) change(ctx context.Context, call core.Call, id string, edit func(*entry) error) error {
	_, err := records.Once(ctx, c.db, call, entries.Lock(id), func(tx *records.Tx) (bool, error) {
		e, err := find(ctx, tx, call.Conversation, id)
		if err == nil {
			err = edit(e)
		}
		if err != nil || e.Job.State == Done {
			return false, err
		}
		return true, e.put(tx)
	})
	return err
}
