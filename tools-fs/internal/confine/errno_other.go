//go:build !windows

package confine

import "syscall"

// The system's errors, by what they mean.
var (
	sysNotEmpty    = []error{syscall.ENOTEMPTY}
	sysNotDir      = []error{syscall.ENOTDIR}
	sysLink        = []error{syscall.ELOOP}
	sysNameTooLong = []error{syscall.ENAMETOOLONG}
	sysReadOnly    = []error{syscall.EROFS}
	sysOtherDevice = []error{syscall.EXDEV}
	sysShortage    = []error{syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM}
)
