package jail

import (
	"cmp"
	"context"
	"io"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/helper"
)

// answerTimeout is how long a supervisor may take to answer, beyond the grace.
const answerTimeout = 10 * time.Second

// attempt runs a command under a new supervisor, and returns its report. The
// supervisor starts nothing until it has the whole plan, covers included.
func (j *Jail) attempt(ctx context.Context, cmd Command, masks Masks) (helper.Report, error) {
	var s streams
	defer s.close()
	plan := j.plan(cmd)
	err := s.open(cmd.Command)
	if err == nil {
		err = j.startSupervisor(s.theirs, plan.Mounts)
	}
	s.closeTheirs()
	if err != nil {
		return helper.Report{}, core.Errorf(core.ErrUnavailable, "%w", err)
	}
	// The scan takes place while the supervisor starts.
	watched, err := j.restrict(plan, masks)
	if err != nil {
		return helper.Report{}, err
	}
	if err := j.openGateway(); err != nil {
		return helper.Report{}, core.Errorf(core.ErrUnavailable, "cannot set up the sandbox's network: %w", err)
	}
	denied := j.deniedPaths(plan.Covers, watched)
	if cmd.Path == "" { // the trial at the start runs nothing, and leaves no placeholder
		watched, denied = nil, nil
	}
	sentry, err := j.newSentry(watched, denied)
	if err != nil {
		return helper.Report{}, err
	}
	defer sentry.close()
	if err := j.coverOwn(plan, watched); err != nil {
		return helper.Report{}, err
	}
	if sentry.lostCover() {
		return helper.Report{Step: helper.StepStale, Errno: int(unix.ENOENT)}, nil
	}
	_, _ = s.control.Write(plan.Encode()) // a supervisor that has gone shows below
	sentry.start(func() { _, _ = s.control.Write([]byte{helper.Kill}) })
	stop := context.AfterFunc(ctx, func() {
		_, _ = s.control.Write([]byte{helper.Terminate})
		_ = s.control.SetDeadline(time.Now().Add(j.Grace + answerTimeout))
	})
	// Input is not touched before the command runs, so that a retry has it all.
	started, terminal := s.readStart()
	switch {
	case started != helper.Started:
	case cmd.Rows == 0:
		s.feed(cmd.Stdin)
	case terminal != nil:
		s.joinTerminal(terminal, cmd.Command)
	default: // this process had no descriptor left for it
		_, _ = s.control.Write([]byte{helper.Kill})
	}
	defer s.passOn(cmd.Interrupts)()
	answer, _ := io.ReadAll(s.control)
	var stopped error
	if !stop() {
		stopped = core.ContextError(ctx)
	}
	stopped = cmp.Or(sentry.finish(started != helper.NotStarted), stopped)
	report, err := helper.DecodeReport(answer)
	if err != nil {
		return helper.Report{Status: int(unix.SIGKILL)}, cmp.Or(stopped, core.Errorf(core.ErrFailed, "the command's supervisor was killed"))
	}
	return report, stopped
}

func exitOf(status syscall.WaitStatus) core.Exit {
	if !status.Signaled() {
		return core.Exit{Code: status.ExitStatus()}
	}
	return core.Exit{Code: -1, Signal: cmp.Or(unix.SignalName(status.Signal()), "signal "+strconv.Itoa(int(status.Signal())))}
}
