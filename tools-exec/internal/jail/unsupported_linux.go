package jail

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
)

// refusals are how a kernel says that it lacks or forbids something. Any other
// failure may pass, as a shortage of descriptors, memory or disk space does.
var refusals = []syscall.Errno{
	syscall.EPERM, syscall.EACCES, syscall.EROFS, syscall.EINVAL, syscall.ENOSYS, syscall.EOPNOTSUPP, syscall.ENODEV, syscall.EUSERS,
}

func isRefusal(err error) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	return slices.Contains(refusals, errno)
}

// namespaceError explains a failure to start a process in new namespaces.
func namespaceError(errno syscall.Errno) error {
	switch {
	case isRefusal(errno), errno == syscall.ENOSPC && namespacesTurnedOff():
		return unsupported(fmt.Errorf("user namespaces are not allowed here (%w)", errno))
	case errno == syscall.ENOSPC:
		return fmt.Errorf("a limit in /proc/sys/user has been reached (%w)", errno)
	}
	return fmt.Errorf("starting a process: %w", errno)
}

// namespacesTurnedOff tells a limit of zero from one that is used up for now.
// The kernel gives ENOSPC for both.
func namespacesTurnedOff() bool {
	return slices.ContainsFunc([]string{"user", "mnt", "pid", "net", "ipc", "uts"}, func(kind string) bool {
		limit, _ := os.ReadFile("/proc/sys/user/max_" + kind + "_namespaces") // unknown is not zero
		return strings.TrimSpace(string(limit)) == "0"
	})
}
