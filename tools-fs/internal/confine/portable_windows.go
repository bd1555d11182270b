package confine

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/windows"
)

const openFlags = os.O_RDONLY

func identify(f *os.File) (id fileID, links int, err error) {
	var info windows.ByHandleFileInformation
	err = windows.GetFileInformationByHandle(windows.Handle(f.Fd()), &info)
	index := int64(info.FileIndexHigh)<<32 | int64(info.FileIndexLow)
	return fileID{int64(info.VolumeSerialNumber), index}, int(info.NumberOfLinks), err
}

// A new file takes its access list from its folder.
func keepOwner(*os.File, sysInfo) error { return nil }

// tryLock holds a named event, which exists for as long as a process has it open.
func (h handle) tryLock() (release func(), err error) {
	id, err := h.id()
	if err != nil {
		return nil, err
	}
	name, err := windows.UTF16PtrFromString(fmt.Sprintf(`Global\toolports-%x-%x`, id[0], id[1]))
	if err != nil {
		return nil, err
	}
	event, err := windows.CreateEvent(nil, 0, 0, name)
	release = func() { _ = windows.CloseHandle(event) }
	switch {
	case errors.Is(err, windows.ERROR_ALREADY_EXISTS):
		release()
		return nil, nil
	case errors.Is(err, windows.ERROR_ACCESS_DENIED): // another user holds it
		return nil, nil
	case err != nil:
		return nil, err
	}
	return release, nil
}
