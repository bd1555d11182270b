package child

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/tools-agent/internal/records"
)

const (
	maxTranscript = 32 << 20
	maxAnswer     = 256 << 10
	watchEvery    = 250 * time.Millisecond
	// chargeEvery is the most running time that a crash leaves uncounted.
	chargeEvery = 2 * time.Second
)

const transcripts records.Kind[json.RawMessage] = "transcript"

var errSuperseded = core.Errorf(core.ErrConflict, "another process has taken this child over")

// A run is one attempt at a job, in this process. An interrupted job gets another.
type run struct {
	children   *Children
	claimed    entry // as it was when the run began
	transcript json.RawMessage
	began      time.Time
	tainted    atomic.Bool
	base       *core.Toolset // the host's set for the child's folder
	set        *core.Toolset // the part of it that the child has

	ctx       context.Context
	stop      context.CancelFunc
	offspring sync.WaitGroup
	done      chan struct{}
}

type runKey struct{}

// runOf returns the child whose call ctx belongs to, or nil for the host's model.
func runOf(ctx context.Context) *run {
	r, _ := ctx.Value(runKey{}).(*run)
	return r
}

// launch runs a job that is interrupted. For any other it returns nil.
func (c *Children) launch(ctx context.Context, parent, id string) (*run, error) {
	if c.open.Err() != nil {
		return nil, core.Errorf(core.ErrUnavailable, "the host is shutting down")
	}
	r := &run{children: c, base: c.set, began: time.Now(), done: make(chan struct{})}
	err := c.db.Update(ctx, entries.Lock(id), func(tx *records.Tx) error { return r.claim(ctx, tx, parent, id) })
	if r.claimed.Run == 0 {
		return nil, err
	}
	if err != nil { // the commit may have gone through
		r.end(ctx, true, nil)
		return nil, err
	}
	// A child outlives the call that started it, but not the child that did.
	r.ctx, r.stop = context.WithTimeout(context.WithoutCancel(ctx), c.opts.Timeout-r.claimed.Job.Elapsed)
	life, spawn := c.open, func(f func()) { go f() }
	if above := runOf(ctx); above != nil {
		life, spawn, r.base = above.ctx, above.offspring.Go, above.base
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.runs[r] = true
	spawn(func() {
		defer context.AfterFunc(life, r.stop)()
		r.execute()
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.runs, r)
		close(r.done)
	})
	return r, nil
}

func (r *run) claim(ctx context.Context, tx *records.Tx, parent, id string) error {
	e, err := find(ctx, tx, parent, id)
	if err != nil || e.Job.State != Interrupted {
		return err
	}
	if spent := r.children.spent(e.Job); spent != "" {
		e.Job.State, e.Job.Reason = Stopped, spent
		return e.put(tx)
	}
	saved, err := transcripts.Get(tx, parent, id)
	switch {
	case err != nil:
		return err
	case saved != nil:
		r.transcript = *saved
	case e.Job.Steps > 0: // starting again would repeat its effects
		e.Job.State, e.Job.Reason = Stopped, "its transcript has expired"
		return e.put(tx)
	}
	e.Job.State, e.Job.Reason, e.Owner, e.Run = Running, "", tx.Owner(), e.Run+1
	r.claimed = *e
	return e.put(tx)
}

// wait returns when the run has ended. It stops the run if ctx is done first.
func (r *run) wait(ctx context.Context) {
	defer context.AfterFunc(ctx, r.stop)()
	<-r.done
}

// execute does the work while watch polls the store, and then records how the run
// ended.
func (r *run) execute() {
	var watching sync.WaitGroup
	watching.Go(r.watch)
	interrupted, err := r.work()
	r.stop()
	watching.Wait()
	if report := r.children.opts.OnError; err != nil && !interrupted && report != nil {
		report(r.claimed.Job.ID, err)
	}
	r.end(r.ctx, interrupted, err)
}

func (r *run) work() (interrupted bool, err error) {
	c, job := r.children, r.claimed.Job
	var tree Worktree
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
		}
		interrupted = r.ctx.Err() != nil
		r.stop()
		r.offspring.Wait()
		if tree.Close != nil {
			err = errors.Join(err, tree.Close())
		}
	}()
	if job.Worktree {
		if tree, err = r.checkOut(); err != nil {
			return false, err
		}
		r.base = tree.Tools
	}
	r.set = r.confine(c.parentSet(r.ctx), r.base)
	conversation := "child:" + job.ID
	defer r.base.Forget(conversation)
	if job.Tainted {
		r.set.Taint(conversation)
	}
	return false, c.runner(context.WithValue(r.ctx, runKey{}, r), Task{
		ID: job.ID, Prompt: job.Prompt, Transcript: r.transcript, Tools: r.set, Conversation: conversation,
		Tainted: job.Tainted, MaxSteps: c.opts.MaxSteps - job.Steps, Save: r.save,
	})
}

func (r *run) checkOut() (Worktree, error) {
	if r.children.opts.Worktree == nil {
		return Worktree{}, core.Errorf(core.ErrUnavailable, "this host gives no worktrees")
	}
	tree, err := r.children.opts.Worktree(r.ctx, r.claimed.Job.ID)
	if err != nil {
		return Worktree{}, err
	}
	return tree, r.update(r.ctx, func(_ *records.Tx, e *entry) error {
		e.Job.Dir, e.Job.Branch = tree.Dir, tree.Branch
		return nil
	})
}

// watch stops the run when it is canceled or taken over, from any process, and
// keeps its running time in the store.
func (r *run) watch() {
	job := r.claimed.Job
	for charged := r.began; records.Sleep(r.ctx, watchEvery) == nil; {
		// While the store is away the child can neither save nor cause an effect.
		_ = r.children.db.View(r.ctx, func(tx *records.Tx) error {
			e, err := entries.Get(tx, job.Parent, job.ID)
			if err == nil && (e == nil || e.Cancel || e.Run != r.claimed.Run) {
				r.stop()
			}
			return err
		})
		if time.Since(charged) >= chargeEvery {
			charged = time.Now()
			_ = r.update(r.ctx, func(*records.Tx, *entry) error { return nil })
		}
	}
}

func (r *run) update(ctx context.Context, edit func(*records.Tx, *entry) error) error {
	return r.children.db.Update(ctx, entries.Lock(r.claimed.Job.ID), func(tx *records.Tx) error { return r.write(tx, edit) })
}

func (r *run) write(tx *records.Tx, edit func(*records.Tx, *entry) error) error {
	was := r.claimed.Job
	e, err := entries.Get(tx, was.Parent, was.ID)
	if e == nil || e.Run != r.claimed.Run || e.Owner != r.claimed.Owner {
		return cmp.Or(err, errSuperseded)
	}
	e.Job.Elapsed, e.Job.Tainted = was.Elapsed+time.Since(r.began), was.Tainted || r.tainted.Load()
	if err := edit(tx, e); err != nil {
		return err
	}
	return e.put(tx)
}

func (r *run) save(ctx context.Context, soFar Checkpoint) error {
	if len(soFar.Transcript) > maxTranscript {
		return core.Errorf(core.ErrTooLarge, "its transcript is over %d MiB", maxTranscript>>20)
	}
	return r.update(context.WithoutCancel(ctx), func(tx *records.Tx, e *entry) error {
		e.Job.Steps = r.claimed.Job.Steps + soFar.Steps
		if soFar.Steps > 0 {
			e.Job.Text = core.CapText(soFar.Text, maxAnswer)
		}
		// The answer and the state are one write, so no crash comes between them.
		if soFar.Stop == agentloop.Done {
			e.Job.State = Done
		} else if soFar.Stop != "" {
			e.Job.Reason = "its model stopped: " + string(soFar.Stop)
		}
		return transcripts.Put(tx, e.Job.Parent, e.Job.ID, soFar.Transcript, records.Marks{Expires: tx.Expiry()})
	})
}

// end records why a run stopped short of an answer.
func (r *run) end(ctx context.Context, interrupted bool, failure error) {
	why := ""
	if e, ok := errors.AsType[*core.Error](failure); ok {
		why = e.Message
	} else if failure != nil {
		why = "its run failed"
	}
	// The write is retried, and if the process dies first the job is seen as interrupted.
	_ = r.children.db.UpdateUntilDone(ctx, entries.Lock(r.claimed.Job.ID), func(tx *records.Tx) error {
		err := r.write(tx, func(_ *records.Tx, e *entry) error {
			job, spent := &e.Job, r.children.spent(e.Job)
			switch {
			case job.State != Running:
			case e.Cancel:
				job.State, job.Reason = Canceled, ""
			case interrupted && spent == "":
				job.State, job.Reason = Interrupted, "its caller or its host stopped"
			default:
				job.State, job.Reason = Stopped, cmp.Or(spent, why, job.Reason, "it gave no answer")
			}
			return nil
		})
		if errors.Is(err, errSuperseded) {
			return nil
		}
		return err
	})
}
