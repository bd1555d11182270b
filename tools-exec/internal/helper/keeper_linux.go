package helper

import (
	"os"
	"sync"
	"syscall"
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
	Kill      = 'k' // to a supervisor: SIGKILL now
	Interrupt = 'i' // to a supervisor: SIGINT for the command's process group

	// To the keeper: answer with a new socket of the sandbox's network.
	TCP4 = '4'
	TCP6 = '6'
	UDP4 = 'u'
)

// Env is a helper's environment. One thread is quicker to start than many.
func Env() []string { return []string{"GOMAXPROCS=1"} }

func init() {
	switch {
	case len(os.Args) == 0 || os.Getuid() != os.Geteuid():
	case len(os.Args) == 3 && os.Args[0] == KeeperName:
		keep(os.Args[1], os.Args[2])
		syscall.Exit(0)
	case len(os.Args) == 1 && os.Args[0] == supervisorName:
		supervise()
		syscall.Exit(0)
	}
}

func keep(mode, private string) {
	closeOnExec()
	attr := &syscall.SysProcAttr{}
	if mode != ModePlain {
		attr.Cloneflags = syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWIPC | syscall.CLONE_NEWUTS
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
		if message == TCP4 || message == TCP6 || message == UDP4 {
			sendSocket(message)
			continue
		}
		if message != Start || len(files) <= control {
			running.Wait()
			_ = RemoveAll(private) // nobody is left to tell
			return
		}
		pid, err := syscall.ForkExec(Self, []string{supervisorName}, &syscall.ProcAttr{Env: Env(), Files: files, Sys: attr})
		if err != nil {
			send(int(files[control]), failure(StepNamespaces, err))
		} else {
			running.Go(func() {
				_, _ = retry(func() (int, error) { return syscall.Wait4(pid, nil, 0, nil) }) // it reports for itself
			})
		}
		for _, fd := range files {
			syscall.Close(int(fd))
		}
	}
}

// receive returns the host's next message, or zero if the host has gone.
func receive() (message byte, files []uintptr) {
	var data [1]byte
	var size int
	extra := make([]byte, syscall.CmsgSpace(4*MaxFiles))
	n, _ := retry(func() (n int, err error) {
		n, size, _, _, err = syscall.Recvmsg(control, data[:], extra, syscall.MSG_CMSG_CLOEXEC)
		return n, err
	})
	if n != 1 {
		return 0, nil
	}
	if parts, _ := syscall.ParseSocketControlMessage(extra[:size]); len(parts) == 1 {
		fds, _ := syscall.ParseUnixRights(&parts[0]) // the caller counts them
		for _, fd := range fds {
			files = append(files, uintptr(fd))
		}
	}
	return data[0], files
}

// sendSocket answers with an error's number, which is zero if a socket comes with it.
// A socket stays in the network in which it was made, whoever binds or connects it.
func sendSocket(kind byte) {
	family, style := syscall.AF_INET, syscall.SOCK_STREAM
	switch kind {
	case TCP6:
		family = syscall.AF_INET6
	case UDP4:
		style = syscall.SOCK_DGRAM
	}
	fd, err := syscall.Socket(family, style|syscall.SOCK_CLOEXEC|syscall.SOCK_NONBLOCK, 0)
	if err != nil {
		sendByte(byte(failure("", err).Errno))
		return
	}
	sendByte(0, fd)
	syscall.Close(fd)
}

// sendByte writes to the host. One that has gone shows at the next read.
func sendByte(message byte, files ...int) {
	var rights []byte
	if len(files) > 0 {
		rights = syscall.UnixRights(files...)
	}
	_, _ = retry(func() (int, error) {
		return syscall.SendmsgN(control, []byte{message}, rights, nil, syscall.MSG_NOSIGNAL)
	})
}
