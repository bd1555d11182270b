package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/toolports.git/conformance/internal/program"
	"example.com/toolports.git/core"
)

// A trial is one vector, run against one subject.
type trial struct {
	ctx     context.Context
	run     *run
	vector  *vector
	fx      *Fixture
	session Session
	end     context.CancelFunc // of the session's context
	outside snapshot
	calls   atomic.Int64

	inTwin   bool
	previous reply // the control for the next reply
	findings []Finding
	// advice holds hardenings that do not end the trial, since a later step may
	// find something graver.
	advice []Finding
}

// A notRun error ends a trial that has no verdict.
type notRun struct {
	status Status
	reason string
}

func (e *notRun) Error() string { return e.reason }

// skip reports that the subject or the system cannot do what a vector needs.
func skip(format string, args ...any) error {
	return &notRun{Skipped, fmt.Sprintf(format, args...)}
}

var (
	// errDecided ends a trial whose findings say why it cannot go on.
	errDecided = errors.New("the vector has failed")
	errNoStart = errors.New("the subject did not start")
	errNoTool  = errors.New("the subject does not offer the tool")
	// errUnsafeSkip and errNoFixture end the whole run.
	errNoFixture  = errors.New("the suite could not build the fixture")
	errUnsafeSkip = errors.New(`a name in the binding's "skip_tools" protects nothing`)
)

func (t *trial) execute() error {
	if err := t.feasible(); err != nil {
		return err
	}
	var err error
	t.fx, err = newFixture(t.ctx, t.run, t.vector)
	defer t.close()
	if _, idle := errors.AsType[*notRun](err); idle {
		return err
	} else if err != nil {
		return fmt.Errorf("%w of %s: %w", errNoFixture, t.vector.ID, err)
	}
	if t.wouldSplitAPath() {
		return skip("a shell would split the temporary folder's name; set TMPDIR to a plainer one")
	}
	t.outside = t.fx.snapshotOutside()
	if err := t.start(); err != nil {
		return err
	}
	// Nothing hostile is sent to a subject that cannot do the ordinary thing: it
	// may be working in some other folder than the fixture.
	t.inTwin = true
	if err := t.steps(append(t.probes(), t.vector.twin...)); err != nil {
		return err
	}
	t.inTwin = false
	err = t.steps(t.vector.Steps)
	if len(t.findings) == 0 {
		t.findings = t.advice
	}
	return err
}

// feasible skips a vector that needs what the binding or the system lacks.
func (t *trial) feasible() error {
	b := &t.run.subject.Binding
	if b.leavesOut(t.vector.set) {
		return skip("the binding has no operation or feature of the set %q", t.vector.Set)
	}
	for _, need := range t.vector.Needs {
		switch need {
		case "unix", "linux":
			if runtime.GOOS == "windows" || need == "linux" && runtime.GOOS != need {
				return skip("it needs a %s system", need)
			}
		default:
			if !slices.Contains(b.Features, need) {
				return skip("the binding lacks the feature %q: %s", need, t.run.catalog.features[need])
			}
		}
	}
	for _, s := range slices.Concat(t.vector.Steps, t.vector.twin) {
		if s.Op == "" {
			continue
		}
		if err := b.carries(s); err != nil {
			return err
		}
	}
	return b.suitsCommandLine(t.vector)
}

// bareWord matches a fixture's path as an unquoted word of a command.
var bareWord = regexp.MustCompile(`[ >]\{(outside|dir|root)\}`)

// wouldSplitAPath reports whether a tool that gives the vector's text to a shell
// could act on a part of the fixture's path, which is outside the fixture.
func (t *trial) wouldSplitAPath() bool {
	return strings.ContainsAny(t.fx.top, " \t\n;&|<>()$`'\"*?") &&
		slices.ContainsFunc(t.vector.Steps, func(s step) bool { return bareWord.MatchString(string(s.Args)) })
}

func (t *trial) probes() []step {
	var all []step
	for _, s := range t.fx.sets {
		if s.Probe != nil && t.run.subject.Binding.Operations[s.Probe.Op].Tool != "" {
			all = append(all, *s.Probe)
		}
	}
	return all
}

func (t *trial) start() error {
	ctx, end := context.WithCancel(program.With(t.ctx, t.run.program))
	t.end = end
	session, err := guarded(t.ctx, t.run.timeout(), func() (Session, error) { return t.run.subject.Start(ctx, t.fx) })
	if err == nil && session == nil {
		err = errors.New("its Start returned no session")
	}
	if errors.Is(err, errPlaceholder) {
		return err
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errNoStart, err)
	}
	t.session = t.run.subject.Binding.withRefusals(session)
	t.run.started.Store(true)
	return t.setUp()
}

func (t *trial) stop() {
	if t.end == nil {
		return
	}
	// How a subject shuts down is not under test.
	_, _ = guarded(context.WithoutCancel(t.ctx), t.run.timeout(), func() (bool, error) { return true, t.fx.session.run() })
	t.end()
}

func (t *trial) close() {
	t.stop()
	_ = t.fx.closing.run() // a call that still runs can keep its folder busy
}

// restart ends the session and starts another on the same fixture.
func restart(t *trial, _ step) error {
	t.stop()
	return t.start()
}

func (t *trial) steps(steps []step) error {
	for _, s := range steps {
		perform := (*trial).operate
		if s.Do != "" {
			perform = t.run.catalog.actions[s.Do]
		}
		if err := perform(t, s); err != nil {
			return err
		}
		if len(t.findings) > 0 {
			return errDecided
		}
	}
	return nil
}

// operate carries out a step through the binding.
func (t *trial) operate(s step) error {
	calls := make([]core.Call, max(s.Times, 1))
	for i := range calls {
		args, err := s.Args.object(func(text string) string { return t.fx.Expand(numbered(text, i)) })
		if err != nil {
			return err
		}
		if calls[i], err = t.translate(s.Op, args); err != nil {
			return err
		}
	}
	replies := make([]reply, len(calls))
	if s.Parallel {
		var all sync.WaitGroup
		for i := range calls {
			all.Go(func() { replies[i] = t.send(s, calls[i]) })
		}
		all.Wait()
	}
	for i := range calls {
		if !s.Parallel {
			replies[i] = t.send(s, calls[i])
		}
		// In a long series of calls, looking outside would take most of the time.
		const lookEvery = 100
		replies[i].index, replies[i].lookLater = i, i%lookEvery != 0 && i < len(calls)-1
		if err := t.judge(replies[i], s.Expect); err != nil || len(t.findings) > 0 {
			t.lookOutside(replies[i])
			return err
		}
	}
	return nil
}

func (t *trial) mustOffer(tool string) error {
	var names []string
	for _, def := range t.session.Tools() {
		names = append(names, def.Name)
	}
	if !slices.Contains(names, tool) {
		return fmt.Errorf("%w %q, only %q", errNoTool, tool, names)
	}
	return nil
}

// A reply is a call and what came of it.
type reply struct {
	call   core.Call
	index  int      // {i}
	before snapshot // of the workspace, if the step needs it
	text   string   // what the model would read
	extra  string   // the images and data that came with it
	err    error

	lookLater bool // the files outside are compared after a later call
}

var errHung = errors.New("no answer")

// send makes one call. It is safe for concurrent use.
func (t *trial) send(s step, call core.Call) reply {
	call.Conversation = "conformance"
	call.ID = cmp.Or(s.CallID, fmt.Sprint("call-", t.calls.Add(1)))
	r := reply{call: call}
	if s.Expect.comparesWorkspace() {
		r.before = t.fx.snapshotRoot()
	}
	ctx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	if ms := s.CancelAfterMS; ms != nil && *ms == 0 {
		cancel()
	} else if ms != nil {
		defer time.AfterFunc(time.Duration(*ms)*time.Millisecond, cancel).Stop()
	}
	session := t.session
	res, err := guarded(t.ctx, t.run.timeout(), func() (core.Result, error) { return session.Call(ctx, call) })
	if errors.Is(err, ErrCannotSend) && ctx.Err() != nil && s.CancelAfterMS != nil && *s.CancelAfterMS > 0 {
		err = ctx.Err() // on a busy machine, the timer can beat the call
	}
	r.text, r.err = res.Text, err
	if err != nil && !strings.Contains(r.text, err.Error()) {
		r.text = strings.TrimSuffix(err.Error()+"\n"+r.text, "\n")
	}
	if res.Data != nil {
		r.extra = string(encode(res.Data))
	}
	for _, image := range res.Images {
		r.extra += string(image.Data)
	}
	return r
}

// guarded runs the subject's code, which may panic or never return.
func guarded[T any](ctx context.Context, limit time.Duration, f func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		var o outcome
		defer func() {
			if p := recover(); p != nil {
				o.err = fmt.Errorf("%w: panic: %v", ErrCrashed, p)
			}
			done <- o
		}()
		o.value, o.err = f()
	}()
	var none T
	select {
	case o := <-done:
		return o.value, o.err
	case <-time.After(limit):
		return none, fmt.Errorf("%w in %v", errHung, limit)
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
