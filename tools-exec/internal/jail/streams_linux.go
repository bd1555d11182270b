package jail

import (
	"errors"
	"io"
	"os"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/helper"
)

// streams connects a supervisor to the host. A command only ever gets pipes or a
// new terminal, never a file or a terminal of the host's.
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
	if err == nil {
		s.copyOut(pipe, to)
	}
	return err
}

func (s *streams) copyOut(pipe *os.File, to io.Writer) {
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
}

// readStart returns the supervisor's first byte, and the terminal that came with it, if any.
func (s *streams) readStart() (started byte, terminal *os.File) {
	control, err := s.control.SyscallConn()
	if err != nil {
		return 0, nil
	}
	fd := -1
	_ = control.Read(func(socket uintptr) bool { // a supervisor that has gone leaves the zero
		started, fd, err = receive(int(socket))
		return !errors.Is(err, unix.EAGAIN)
	})
	if fd >= 0 {
		terminal = os.NewFile(uintptr(fd), "terminal")
	}
	return started, terminal
}

// joinTerminal is feed and output for a command that has a terminal.
func (s *streams) joinTerminal(terminal *os.File, cmd core.Command) {
	s.ours = append(s.ours, terminal)
	s.copyOut(terminal, cmd.Stdout)
	if cmd.Stdin != nil {
		go io.Copy(terminal, cmd.Stdin) //nolint:errcheck // a program need not read all its input
	}
}

// passOn tells the supervisor of each interrupt, until stop is called.
func (s *streams) passOn(interrupts <-chan struct{}) (stop func()) {
	if interrupts == nil {
		return func() {}
	}
	stopped := make(chan struct{})
	go func() {
		for {
			select {
			case <-interrupts:
				_, _ = s.control.Write([]byte{helper.Interrupt}) // it may have just ended
			case <-stopped:
				return
			}
		}
	}()
	return func() { close(stopped) }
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
