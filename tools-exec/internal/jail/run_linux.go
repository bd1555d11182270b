package jail

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"reflect"
	"strconv"
	"sync"
	"sync/atomic"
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
func (j *Jail) attempt(ctx context.Context, cmd core.Command, masks Masks) (helper.Report, error) {
	var s streams
	defer s.close()
	plan := j.plan(cmd)
	err := s.open(cmd)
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
	if cmd.Path == "" { // the trial at the start runs nothing, and leaves no placeholder
		watched = nil
	}
	sentry, err := j.newSentry(watched)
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
	var started [1]byte
	_, _ = s.control.Read(started[:])
	if started[0] == helper.Started {
		s.feed(cmd.Stdin)
	}
	answer, _ := io.ReadAll(s.control)
	var stopped error
	if !stop() {
		stopped = core.ContextError(ctx)
	}
	stopped = cmp.Or(sentry.finish(started[0] != helper.NotStarted), stopped)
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

// streams connects a supervisor to the host. A command only ever gets pipes,
// never a file or a terminal of the host's.
type streams struct {
	theirs  []int // input, output, errors and control
	ours    []*os.File
	control *os.File
	copying sync.WaitGroup
	ended   atomic.Bool
}

func (s *streams) open(cmd core.Command) error {
	if _, err := s.pipe(0); err != nil {
		return err
	}
	if err := s.output(cmd.Stdout); err != nil {
		return err
	}
	if sameWriter(cmd.Stdout, cmd.Stderr) { // one pipe keeps the order of what is written
		same, err := unix.FcntlInt(uintptr(s.theirs[1]), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return err
		}
		s.theirs = append(s.theirs, same)
	} else if err := s.output(cmd.Stderr); err != nil {
		return err
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	s.control, err = s.share(ends[0], ends[1])
	return err
}

// sameWriter is ==, which alone would panic on a type that cannot be compared.
func sameWriter(a, b io.Writer) bool {
	return (a == nil || reflect.ValueOf(a).Comparable()) && a == b
}

// pipe gives the command one end of a new pipe, and returns the other.
func (s *streams) pipe(theirs int) (*os.File, error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return nil, err
	}
	ours, err := s.share(ends[1-theirs], ends[theirs])
	// A command that runs as another user must be able to open /dev/stdout.
	return ours, errors.Join(err, unix.Fchmod(ends[theirs], 0o666))
}

func (s *streams) share(ours, theirs int) (*os.File, error) {
	err := unix.SetNonblock(ours, true)
	file := os.NewFile(uintptr(ours), "sandbox")
	s.ours, s.theirs = append(s.ours, file), append(s.theirs, theirs)
	return file, err
}

// feed starts copying the command's input. It is not waited for, since the
// reader may never return.
func (s *streams) feed(from io.Reader) {
	input := s.ours[0]
	if from == nil {
		input.Close()
		return
	}
	go func() {
		_, _ = io.Copy(input, from) // a program need not read all its input
		input.Close()
	}()
}

func (s *streams) output(to io.Writer) error {
	pipe, err := s.pipe(1)
	if err != nil {
		return err
	}
	if to == nil {
		to = io.Discard
	}
	s.copying.Go(func() {
		defer pipe.Close()
		buffer := make([]byte, 32<<10)
		for left := maxPipeBytes; left > 0; {
			ended := s.ended.Load()
			if ended {
				_ = pipe.SetReadDeadline(time.Now().Add(linger))
			}
			n, err := pipe.Read(buffer)
			if ended {
				left -= n
			} else if errors.Is(err, os.ErrDeadlineExceeded) {
				continue
			}
			if err != nil {
				return
			}
			if _, err := to.Write(buffer[:n]); err != nil {
				return
			}
		}
	})
	return nil
}

// Once a supervisor has reported, its pipes have no writers. These bound the
// wait if it was killed outside a namespace, and left some.
const (
	linger       = 2 * time.Second
	maxPipeBytes = 2 << 20
)

func (s *streams) closeTheirs() {
	for _, fd := range s.theirs {
		unix.Close(fd)
	}
}

func (s *streams) close() {
	s.control.Close()
	s.ended.Store(true)
	for _, file := range s.ours {
		_ = file.SetReadDeadline(time.Now().Add(linger)) // fails only if it is closed
	}
	s.copying.Wait()
	for _, file := range s.ours {
		file.Close()
	}
}
