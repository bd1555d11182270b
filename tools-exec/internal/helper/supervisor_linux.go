package helper

import (
	"errors"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

// A supervisor is the ancestor of everything that one command starts: process 1
// of its namespace, or else a subreaper.
type supervisor struct {
	pid, pidfd int
	status     syscall.WaitStatus
	ended      bool
	terminal   *terminal // nil if the command has pipes
}

// A supervisor's first byte says whether the command is running, and brings the
// host's end of its terminal, if it has one. After it comes its [Report].
const (
	Started    = 'r'
	NotStarted = 'n'
)

func supervise() {
	closeOnExec()
	plan, err := readPlan()
	if err != nil {
		return // the host changed its mind
	}
	s := &supervisor{pidfd: -1}
	started := make(chan error)
	go func() {
		// The thread confines itself and ends with this goroutine. The rest of
		// the supervisor stays outside the command's reach.
		runtime.LockOSThread()
		started <- s.start(plan)
	}()
	if err := <-started; err != nil {
		send(control, failure("starting", err))
		return
	}
	if s.terminal == nil {
		sendByte(Started)
	} else {
		sendByte(Started, s.terminal.outer)
		syscall.Close(s.terminal.outer)
		syscall.Close(s.terminal.inner)
	}
	for fd := range control {
		syscall.Close(fd)
	}
	if s.wait() == Terminate {
		s.terminate(time.Duration(plan.GraceMillis) * time.Millisecond)
	}
	for s.reap() {
		signalAll(syscall.SIGKILL)
		readable(-1, -1, 1)
	}
	send(control, Report{Status: int(s.status)})
}

func readPlan() (*Plan, error) {
	var size [intBytes]byte
	if err := readFull(size[:]); err != nil {
		return nil, err
	}
	var n int
	(&coder{data: size[:], reading: true}).ints(&n)
	data := make([]byte, n)
	if err := readFull(data); err != nil {
		return nil, err
	}
	return decodePlan(data)
}

func readFull(data []byte) error {
	for len(data) > 0 {
		n, _ := retry(func() (int, error) { return syscall.Read(control, data) })
		if n <= 0 {
			return errDamaged
		}
		data = data[n:]
	}
	return nil
}

func send(fd int, r Report) {
	var c coder
	if r.Step != "" {
		c.data = []byte{NotStarted}
	}
	r.code(&c)
	_ = syscall.Sendto(fd, c.data, syscall.MSG_NOSIGNAL, nil) // the host may have gone
	_ = syscall.Shutdown(fd, syscall.SHUT_WR)
}

// A stepError says which step of the set-up failed.
type stepError struct {
	step string
	err  error
}

func (e *stepError) Error() string { return e.step + ": " + e.err.Error() }

func during(step string, err error) error {
	if _, named := errors.AsType[*stepError](err); err == nil || named {
		return err
	}
	return &stepError{step, err}
}

func failure(step string, err error) Report {
	if e, ok := errors.AsType[*stepError](err); ok {
		step, err = e.step, e.err
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	return Report{Step: step, Errno: int(errno)}
}

func (s *supervisor) start(p *Plan) (err error) {
	if err := prctl(prSetChildSubreaper, 1); err != nil {
		return during("adopting orphans", err)
	}
	if len(p.Mounts) > 0 {
		if err := buildRoot(p); err != nil {
			return err
		}
	}
	files := []uintptr{0, 1, 2}
	if p.Rows > 0 { // after the root, so that it is one of the sandbox's own terminals
		s.terminal, err = openTerminal(p)
		if err != nil {
			return during("opening a terminal", err)
		}
		inner := uintptr(s.terminal.inner)
		files = []uintptr{inner, inner, inner}
		p.Rules = append(p.Rules, Rule{Path: s.terminal.path, Access: Write})
	}
	if p.Landlock > 0 {
		err = confine(p)
	} else {
		err = switchUser(p)
	}
	if err != nil {
		return err
	}
	restoreInterrupt()
	s.pid, err = syscall.ForkExec(p.Path, p.Argv, &syscall.ProcAttr{
		Dir: p.Dir, Env: p.Env, Files: files,
		Sys: &syscall.SysProcAttr{Setsid: true, Setctty: s.terminal != nil, PidFD: &s.pidfd},
	})
	return during(StepExec, err)
}

// wait returns the host's message, or zero once the command or the host has ended.
func (s *supervisor) wait() byte {
	timeout := int64(1000) // orphans are reaped this often, and whenever SIGCHLD interrupts
	if s.pidfd < 0 {
		timeout = 10
	}
	for s.reap(); !s.ended; s.reap() {
		if !readable(control, s.pidfd, timeout) {
			continue
		}
		message := nextMessage()
		if message != Interrupt {
			return message
		}
		_ = syscall.Kill(-s.pid, syscall.SIGINT) // it may have just ended
	}
	return 0
}

// nextMessage returns zero at the end of the stream.
func nextMessage() byte {
	var message [1]byte
	_ = readFull(message[:])
	return message[0]
}

func (s *supervisor) terminate(grace time.Duration) {
	signalAll(syscall.SIGTERM)
	signalAll(syscall.SIGCONT)
	for start := time.Now(); s.reap() && time.Since(start) < grace; {
		if readable(control, -1, 5) && nextMessage() != Interrupt {
			return
		}
	}
}

// reap collects the children that have ended, and reports whether any remain.
func (s *supervisor) reap() bool {
	for {
		var status syscall.WaitStatus
		pid, err := retry(func() (int, error) { return syscall.Wait4(-1, &status, syscall.WNOHANG|syscall.WALL, nil) })
		if pid <= 0 {
			return err == nil
		}
		if pid == s.pid {
			s.status, s.ended = status, true
		}
	}
}

// signalAll signals every descendant. One that has just ended is no error.
func signalAll(signal syscall.Signal) {
	self := os.Getpid()
	if self == 1 {
		_ = syscall.Kill(-1, signal)
		return
	}
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			parent := parentOf(entry.Name())
			children[parent] = append(children[parent], pid)
		}
	}
	for queue := children[self]; len(queue) > 0; queue = queue[1:] {
		pid := queue[0]
		_ = syscall.Kill(pid, signal)
		queue = append(queue, children[pid]...)
		delete(children, pid)
	}
}

// parentOf returns zero for a process that has gone.
func parentOf(pid string) int {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	_, fields := afterLast(string(stat), ')') // the name may hold anything
	parent := 0
	for i := len(" S "); i < len(fields) && fields[i] != ' '; i++ {
		parent = parent*10 + int(fields[i]-'0')
	}
	return parent
}
