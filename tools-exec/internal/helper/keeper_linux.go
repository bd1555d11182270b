package helper

import (
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// The keeper's command line is KeeperName, a mode, and the folder to remove if
// the host dies.
const (
	KeeperName     = "toolports-sandbox-keeper"
	supervisorName = "toolports-sandbox"

	ModePlain    = "plain"    // no namespaces
	ModeShared   = "shared"   // namespaces, on the host's network
	ModeIsolated = "isolated" // namespaces, on a network of its own
)

const (
	// Self is the running executable, even once its file has been replaced.
	Self = "/proc/self/exe"
	// control is the socket to the host, in both kinds of helper.
	control = 3
	// MaxFiles is how many descriptors one message can carry.
	MaxFiles = 253
)

// The host's messages. Closing a socket ends its helper at once.
const (
	Start     = 's' // to the keeper, with a supervisor's descriptors
	Dismiss   = 'd' // to the keeper: go, and leave the folder
	Terminate = 't' // to a supervisor: SIGTERM, and SIGKILL after the grace
)

// Env is a helper's environment. One thread is quicker to start than many.
func Env() []string { return []string{"GOMAXPROCS=1"} }

func init() {
	switch {
	case len(os.Args) == 0 || os.Getuid() != os.Geteuid():
	case len(os.Args) == 3 && os.Args[0] == KeeperName:
		keep(os.Args[1], os.Args[2])
		unix.Exit(0)
	case len(os.Args) == 1 && os.Args[0] == supervisorName:
		supervise()
		unix.Exit(0)
	}
}

func keep(mode, private string) {
	closeOnExec()
	attr := &syscall.SysProcAttr{}
	if mode != ModePlain {
		attr.Cloneflags = unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS
	}
	if mode == ModeIsolated {
		raiseLoopback()
	}
	var running sync.WaitGroup
	for {
		message, files := receive()
		if message == Dismiss {
			running.Wait()
			return
		}
		if message != Start || len(files) <= control {
			running.Wait()
			_ = RemoveAll(private) // nobody is left to tell
			return
		}
		pid, err := syscall.ForkExec(Self, []string{supervisorName}, &syscall.ProcAttr{Env: Env(), Files: files, Sys: attr})
		if err != nil {
			send(int(files[control]), failure("creating the command's namespaces", err))
		} else {
			running.Go(func() {
				_, _ = retry(func() (int, error) { return unix.Wait4(pid, nil, 0, nil) }) // it reports for itself
			})
		}
		for _, fd := range files {
			unix.Close(int(fd))
		}
	}
}

// receive returns the host's next message, or zero if the host has gone.
func receive() (message byte, files []uintptr) {
	var data [1]byte
	var size int
	extra := make([]byte, unix.CmsgSpace(4*MaxFiles))
	n, _ := retry(func() (n int, err error) {
		n, size, _, _, err = unix.Recvmsg(control, data[:], extra, unix.MSG_CMSG_CLOEXEC)
		return n, err
	})
	if n != 1 {
		return 0, nil
	}
	if parts, _ := unix.ParseSocketControlMessage(extra[:size]); len(parts) == 1 {
		fds, _ := unix.ParseUnixRights(&parts[0]) // the caller counts them
		for _, fd := range fds {
			files = append(files, uintptr(fd))
		}
	}
	return data[0], files
}

// raiseLoopback may fail, which only makes the network more closed.
func raiseLoopback() {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	if request, err := unix.NewIfreq("lo"); err == nil {
		request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
		_ = unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
	}
}

// closeOnExec keeps every inherited descriptor from the next program.
func closeOnExec() {
	if unix.CloseRange(control, ^uint(0)>>1, unix.CLOSE_RANGE_CLOEXEC) != nil {
		for fd := control; fd < 1024; fd++ {
			unix.CloseOnExec(fd)
		}
	}
}

func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); err != unix.EINTR { //nolint:errorlint // system calls return bare numbers
			return n, err
		}
	}
}
