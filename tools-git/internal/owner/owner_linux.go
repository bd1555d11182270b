package owner

import (
	"context"
	"io/fs"
	"runtime"
	"syscall"

	"example.com/toolports.git/core"
)

func ofFile(info fs.FileInfo) Owner {
	stat := info.Sys().(*syscall.Stat_t)
	return Owner{uid: int(stat.Uid), gid: int(stat.Gid)}
}

// Runner returns a runner whose programs run as the owner.
func (o *Owner) Runner(plain core.PlainRunner) core.Runner {
	if o == nil {
		return plain
	}
	return runner{*o, plain}
}

type runner struct {
	Owner
	plain core.PlainRunner
}

// Run starts the program from a thread that has become the owner. Linux keeps a
// user for each thread, and a program takes that of the thread which starts it.
func (r runner) Run(ctx context.Context, cmd core.Command) (exit core.Exit, err error) {
	done := make(chan struct{})
	var start func()
	start = func() {
		runtime.LockOSThread() // never undone, so that the thread ends with the goroutine
		if syscall.Gettid() == syscall.Getpid() {
			// The first thread cannot end, and other processes take its user for the
			// host's. While it is held here, the next goroutine gets another.
			go start()
			<-done
			runtime.UnlockOSThread()
			return
		}
		defer close(done)
		if err = r.become(); err == nil {
			exit, err = r.plain.Run(ctx, cmd)
		}
	}
	go start()
	<-done
	return exit, err
}

// become changes the calling thread alone, which the standard library cannot do.
func (o Owner) become() error {
	uid, gid := uintptr(o.uid), uintptr(o.gid)
	for _, call := range [][2]uintptr{{syscall.SYS_SETGROUPS, 0}, {syscall.SYS_SETRESGID, gid}, {syscall.SYS_SETRESUID, uid}} {
		if _, _, errno := syscall.RawSyscall(call[0], call[1], call[1], call[1]); errno != 0 {
			return core.Errorf(core.ErrUnavailable, "git cannot run as the repository's owner: %w", errno)
		}
	}
	return nil
}
