//go:build (linux || darwin) && !toolports_portable

package confine

import (
	"os"

	"golang.org/x/sys/unix"
)

// Where the host is root and the workspace is another user's, as in a container, git and
// commands run as that user. They could not change what root had made, so a new file or
// folder goes to the owner of the folder that it is in.

// otherOwner returns the folder's description, if the host is root and it is not root's.
func (h handle) otherOwner() (Info, bool) {
	if os.Geteuid() != 0 {
		return Info{}, false
	}
	info, err := fstat(int(h))
	return info, err == nil && info.sys.uid != 0
}

func (h handle) giveFile(fd int) {
	if owner, ok := h.otherOwner(); ok {
		_ = unix.Fchown(fd, owner.sys.uid, owner.sys.gid) // some file systems have no owners
	}
}

// giveFolder leaves one that is not empty, which a command has put in the new one's place.
func (h handle) giveFolder(name string) {
	if _, ok := h.otherOwner(); !ok {
		return
	}
	opened, err := h.openDir(name)
	if err != nil {
		return
	}
	folder := os.NewFile(uintptr(opened), name)
	defer folder.Close()
	if names, _ := folder.Readdirnames(1); len(names) == 0 {
		h.giveFile(int(opened))
	}
}
