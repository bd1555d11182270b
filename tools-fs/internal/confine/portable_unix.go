//go:build unix && (!(linux || darwin) || toolports_portable)

package confine

import (
	"os"
	"syscall"
)

const openFlags = os.O_RDONLY | syscall.O_NONBLOCK

func identify(f *os.File) (id fileID, links int, err error) {
	var st syscall.Stat_t
	err = syscall.Fstat(int(f.Fd()), &st)
	return fileID{int64(st.Dev), int64(st.Ino)}, int(st.Nlink), err
}

func keepOwner(temp *os.File, old sysInfo) error {
	if st, ok := old.Sys().(*syscall.Stat_t); !ok || temp.Chown(int(st.Uid), int(st.Gid)) != nil {
		return errOwner
	}
	return nil
}

func (h handle) tryLock() (release func(), err error) {
	dir, err := h.dir.Open(".")
	if err != nil {
		return nil, err
	}
	unlock, err := tryFlock(int(dir.Fd()))
	if unlock == nil {
		dir.Close()
		return nil, err
	}
	return func() { unlock(); dir.Close() }, nil
}
