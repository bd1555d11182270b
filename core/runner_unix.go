//go:build unix

package core

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"reflect"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// runCommand uses pipes of its own, because those of os/exec wait for every
// descendant that holds them, or else drop output that was still unread.
func runCommand(cmd *exec.Cmd, c Command) error {
	cmd.SysProcAttr = sessionAttr()
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }

	var p pipes
	defer p.finish()
	cmd.Stdin, cmd.Stdout = p.input(c.Stdin), p.output(c.Stdout)
	if c.Stdout != nil && reflect.ValueOf(c.Stdout).Comparable() && c.Stdout == c.Stderr {
		cmd.Stderr = cmd.Stdout
	} else {
		cmd.Stderr = p.output(c.Stderr)
	}
	if p.err != nil {
		return p.err
	}

	// Linux signals the child when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := cmd.Start()
	p.closeChildEnds()
	if err != nil {
		return err
	}
	err = cmd.Wait()
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // usually nothing is left
	return err
}

// pipes connects a child's standard streams to readers and writers.
type pipes struct {
	childEnds, ownEnds []*os.File
	copying            sync.WaitGroup
	err                error
}

func (p *pipes) input(from io.Reader) io.Reader {
	if _, isFile := from.(*os.File); isFile || from == nil {
		return from
	}
	r, w, err := os.Pipe()
	if err != nil {
		p.err = err
		return nil
	}
	p.childEnds, p.ownEnds = append(p.childEnds, r), append(p.ownEnds, w)
	go func() { // not waited for: the reader may never return
		_, _ = io.Copy(w, from) // a program need not read all its input
		w.Close()
	}()
	return r
}

func (p *pipes) output(to io.Writer) io.Writer {
	if to == nil {
		return nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		p.err = err
		return nil
	}
	p.childEnds, p.ownEnds = append(p.childEnds, w), append(p.ownEnds, r)
	p.copying.Go(func() {
		defer r.Close()
		if _, err := io.Copy(to, struct{ io.Reader }{r}); errors.Is(err, os.ErrDeadlineExceeded) {
			drain(to, r)
		}
	})
	return w
}

func (p *pipes) closeChildEnds() {
	for _, f := range p.childEnds {
		f.Close()
	}
	p.childEnds = nil
}

// finish wakes the copiers, which take what the pipes hold and stop.
func (p *pipes) finish() {
	p.closeChildEnds()
	for _, f := range p.ownEnds {
		_ = f.SetDeadline(time.Now()) // fails only if the copier has closed it
	}
	p.copying.Wait()
}

// drain copies what a non-blocking pipe holds, without waiting for more.
func drain(to io.Writer, pipe *os.File) {
	const maxPipeBytes = 1 << 20
	conn, err := pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = conn.Control(func(fd uintptr) {
		buf := make([]byte, 32<<10)
		for left := maxPipeBytes; left > 0; {
			n, _ := syscall.Read(int(fd), buf)
			if n <= 0 {
				return
			}
			if _, err := to.Write(buf[:n]); err != nil {
				return
			}
			left -= n
		}
	})
}

var signalNames = map[syscall.Signal]string{
	syscall.SIGABRT: "SIGABRT", syscall.SIGALRM: "SIGALRM", syscall.SIGBUS: "SIGBUS", syscall.SIGFPE: "SIGFPE",
	syscall.SIGHUP: "SIGHUP", syscall.SIGILL: "SIGILL", syscall.SIGINT: "SIGINT", syscall.SIGKILL: "SIGKILL",
	syscall.SIGPIPE: "SIGPIPE", syscall.SIGQUIT: "SIGQUIT", syscall.SIGSEGV: "SIGSEGV", syscall.SIGSYS: "SIGSYS",
	syscall.SIGTERM: "SIGTERM", syscall.SIGTRAP: "SIGTRAP", syscall.SIGUSR1: "SIGUSR1", syscall.SIGUSR2: "SIGUSR2",
	syscall.SIGXCPU: "SIGXCPU", syscall.SIGXFSZ: "SIGXFSZ",
}

func signalName(state *os.ProcessState) string {
	status, ok := state.Sys().(syscall.WaitStatus)
	if !ok || !status.Signaled() {
		return ""
	}
	if name, ok := signalNames[status.Signal()]; ok {
		return name
	}
	return "signal " + strconv.Itoa(int(status.Signal()))
}
