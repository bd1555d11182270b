package confine

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// The system's errors, by what they mean. Package os makes up a few Unix ones.
var (
	sysNotEmpty    = []error{windows.ERROR_DIR_NOT_EMPTY, syscall.ENOTEMPTY}
	sysNotDir      = []error{windows.ERROR_DIRECTORY}
	sysLink        = []error{windows.ERROR_CANT_RESOLVE_FILENAME, syscall.ELOOP}
	sysNameTooLong = []error{windows.ERROR_FILENAME_EXCED_RANGE, windows.ERROR_INVALID_NAME, syscall.ENAMETOOLONG} // Clean refuses the other invalid names
	sysReadOnly    = []error{windows.ERROR_WRITE_PROTECT}
	sysOtherDevice = []error{windows.ERROR_NOT_SAME_DEVICE}
	sysShortage    = []error{windows.ERROR_TOO_MANY_OPEN_FILES, windows.ERROR_NOT_ENOUGH_MEMORY, windows.ERROR_OUTOFMEMORY, windows.ERROR_NO_SYSTEM_RESOURCES}
)
