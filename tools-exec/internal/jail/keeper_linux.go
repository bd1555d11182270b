package jail

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/toolports.git/tools-exec/internal/helper"
)

// A keeper is the host's handle on the process that starts supervisors. All of
// a jail's commands share its network, so one can reach another's server.
type keeper struct {
	process *exec.Cmd
	socket  int
	users   *os.File  // its user namespace, if mounts are mapped through it
	gateway io.Closer // the host's listeners in its network, once a command has needed them
}

// namespacesSeen is set once this process has made a user namespace.
var namespacesSeen atomic.Bool

// tryNamespace asks for a user namespace with no ID maps, because with maps the
// standard library leaks a pipe at each refusal.
func tryNamespace() error {
	if namespacesSeen.Load() {
		return nil
	}
	_, err := syscall.ForkExec("", nil, &syscall.ProcAttr{Sys: &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER}})
	if errno, _ := errors.AsType[syscall.Errno](err); errno != syscall.ENOENT { // or it got as far as the program, which cannot exist
		return namespaceError(errno)
	}
	namespacesSeen.Store(true)
	return nil
}

func (j *Jail) startKeeper() (*keeper, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	theirs := os.NewFile(uintptr(ends[1]), "keeper")
	defer theirs.Close()
	mode, attr := j.keeperAttributes()
	k := &keeper{socket: ends[0], process: &exec.Cmd{
		Path: helper.Self, Args: []string{helper.KeeperName, mode, j.Private}, Env: helper.Env(), Dir: "/",
		ExtraFiles: []*os.File{theirs}, SysProcAttr: attr,
	}}
	if err := k.process.Start(); err != nil {
		unix.Close(k.socket)
		if errno, ok := errors.AsType[syscall.Errno](err); ok && j.level == Full {
			return nil, namespaceError(errno)
		}
		return nil, err
	}
	if j.user.idMapped {
		if k.users, err = os.Open(fmt.Sprintf("/proc/%d/ns/user", k.process.Process.Pid)); err != nil {
			k.dismiss()
			return nil, err
		}
	}
	return k, nil
}

func (j *Jail) keeperAttributes() (mode string, attr *syscall.SysProcAttr) {
	attr = &syscall.SysProcAttr{Setsid: true}
	if j.level != Full {
		return helper.ModePlain, attr
	}
	u := j.user
	uid, gid := u.uid, u.gid
	if u.idMapped {
		uid, gid = nobody, nobody
	}
	attr.Cloneflags = unix.CLONE_NEWUSER
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: u.uid, HostID: uid, Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: u.gid, HostID: gid, Size: 1}}
	attr.GidMappingsEnableSetgroups = u.other
	attr.AmbientCaps = []uintptr{
		unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETUID, unix.CAP_SETGID, unix.CAP_SETPCAP, unix.CAP_KILL, unix.CAP_DAC_OVERRIDE,
	}
	if j.Network {
		return helper.ModeShared, attr
	}
	attr.Cloneflags |= unix.CLONE_NEWNET
	return helper.ModeIsolated, attr
}

func (k *keeper) send(message byte, files ...int) error {
	var rights []byte
	if len(files) > 0 {
		rights = unix.UnixRights(files...)
	}
	for {
		if err := unix.Sendmsg(k.socket, []byte{message}, rights, nil, unix.MSG_NOSIGNAL); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func (k *keeper) dismiss() {
	if k == nil {
		return
	}
	if k.gateway != nil {
		k.gateway.Close()
	}
	_ = k.send(helper.Dismiss) // it may have been killed
	unix.Close(k.socket)
	_ = k.process.Wait()
	k.users.Close()
}

// startSupervisor hands the keeper a supervisor's first descriptors, and fills
// in the mounts that only the host may make. A keeper that died is replaced.
func (j *Jail) startSupervisor(files []int, mounts []helper.Mount) (err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for range 2 {
		if j.keeper == nil {
			if j.keeper, err = j.startKeeper(); err != nil {
				return err
			}
		}
		if err = j.sendWithTrees(files, mounts); !errors.Is(err, unix.EPIPE) && !errors.Is(err, unix.ECONNRESET) {
			break
		}
		j.keeper.dismiss()
		j.keeper = nil
	}
	return err
}

func (j *Jail) sendWithTrees(files []int, mounts []helper.Mount) error {
	for i, m := range mounts {
		if !j.user.idMapped || !j.needsIDMap(m) {
			continue
		}
		tree, err := m.CloneTree(j.keeper.users)
		if err != nil {
			return err
		}
		defer unix.Close(tree)
		mounts[i].Tree, files = len(files), append(files, tree)
	}
	return j.keeper.send(helper.Start, files...)
}

// needsIDMap reports whether commands must own a mount's files to use it: it is
// writable, the workspace, or closed to other users. The other mounts are left
// unmapped, so that what only root may read in them stays closed.
func (j *Jail) needsIDMap(m helper.Mount) bool {
	if m.Kind != helper.ReadOnly || m.Path == j.Root {
		return m.Kind <= helper.Writable
	}
	info, err := os.Stat(m.Path)
	return err == nil && !openToAll(info)
}
