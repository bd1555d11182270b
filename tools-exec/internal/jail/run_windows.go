package jail

import (
	"context"
	"errors"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"

	"example.com/toolports.git/core"
)

var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

// run puts the command in a job object, whose processes end when its handle is
// closed, by this function or by the host's death.
func (j *Jail) run(ctx context.Context, c core.Command) (core.Exit, error) {
	job, err := j.newJob()
	if err != nil {
		return core.Exit{}, cannotStart(c, err)
	}
	defer windows.CloseHandle(job) //nolint:errcheck // the handle is valid
	cmd := exec.CommandContext(ctx, c.Path, c.Args...)
	cmd.Dir, cmd.Env = c.Dir, append([]string{}, c.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, c.Stderr
	// Suspended, it cannot start anything before it is in the job.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW}
	cmd.Cancel = func() error { return windows.TerminateJobObject(job, 1) }
	cmd.WaitDelay = j.Grace
	if err := cmd.Start(); err != nil {
		return core.Exit{}, cannotStart(c, errors.Unwrap(err))
	}
	var joined error
	err = cmd.Process.WithHandle(func(process uintptr) {
		joined = windows.AssignProcessToJobObject(job, windows.Handle(process))
		if joined == nil {
			if status, _, _ := resumeProcess.Call(process); status != 0 {
				joined = windows.NTStatus(status)
			}
		}
	})
	if err = errors.Join(err, joined); err != nil {
		_, _ = cmd.Process.Kill(), cmd.Wait()
		return core.Exit{}, cannotStart(c, err)
	}
	if cmd.Wait() != nil {
		err = core.ContextError(ctx)
	}
	return core.Exit{Code: cmd.ProcessState.ExitCode()}, err
}

func (j *Jail) newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	basic := &limits.BasicLimitInformation
	basic.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if j.Processes > 0 {
		basic.LimitFlags |= windows.JOB_OBJECT_LIMIT_ACTIVE_PROCESS
		basic.ActiveProcessLimit = uint32(j.Processes)
	}
	if j.MemoryBytes > 0 {
		basic.LimitFlags |= windows.JOB_OBJECT_LIMIT_PROCESS_MEMORY
		limits.ProcessMemoryLimit = uintptr(j.MemoryBytes)
	}
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return 0, errors.Join(err, windows.CloseHandle(job))
	}
	return job, nil
}
