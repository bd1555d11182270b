package jail

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"example.com/toolports.git/tools-exec/internal/gateway"
	"example.com/toolports.git/tools-exec/internal/helper"
	"example.com/toolports.git/tools-exec/internal/place"
)

// The commands' network has only a loopback. The keeper makes sockets in it, and the
// host binds or connects them, which it may because it owns the user namespace.

func (j *Jail) hasGateway() bool { return j.Gateway != nil && j.level == Full && !j.Network }

// openGateway is called before a command gets its plan, so no command of this
// keeper can have taken the gateway's ports.
func (j *Jail) openGateway() (err error) {
	if !j.hasGateway() {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case j.keeper == nil:
		return unix.EPIPE
	case j.keeper.gateway == nil:
		j.keeper.gateway, err = j.Gateway.Open(j.keeper)
	}
	return err
}

// networkCovers points the commands' resolvers at the gateway. Where a file is
// missing or out of sight, they ask at its address anyway.
func (j *Jail) networkCovers() (covers []helper.Mount) {
	if !j.hasGateway() {
		return nil
	}
	for path, text := range gateway.Files() {
		path = place.Real(path)
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && j.layout.shows(path) {
			covers = append(covers, helper.Mount{Kind: helper.Text, Path: path, Target: text, Mode: 0o644})
		}
	}
	return covers
}

// Listen implements [gateway.Network].
func (k *keeper) Listen(addr netip.AddrPort) (net.Listener, error) {
	file, err := k.bound(tcpFor(addr), addr)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return net.FileListener(file)
}

// ListenPacket implements [gateway.Network].
func (k *keeper) ListenPacket(addr netip.AddrPort) (net.PacketConn, error) {
	file, err := k.bound(helper.UDP4, addr)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return net.FilePacketConn(file)
}

func (k *keeper) bound(kind byte, addr netip.AddrPort) (*os.File, error) {
	fd, err := k.newSocket(kind)
	if err != nil {
		return nil, err
	}
	err = unix.Bind(fd, socketAddress(addr))
	if err == nil && kind != helper.UDP4 {
		// The system's default may pace packets by a timer, which on a loopback only costs time.
		_ = unix.SetsockoptString(fd, unix.IPPROTO_TCP, unix.TCP_CONGESTION, "reno")
		err = unix.Listen(fd, unix.SOMAXCONN)
	}
	if err != nil {
		unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), "sandbox"), nil
}

// Listen makes a listener in the commands' network, which it starts if need be.
func (j *Jail) Listen(addr netip.AddrPort) (_ net.Listener, err error) {
	if j.level != Full {
		return nil, errNoOwnNetwork
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.keeper == nil {
		j.keeper, err = j.startKeeper()
		if err != nil {
			return nil, err
		}
	}
	return j.keeper.Listen(addr)
}

// Dial connects to an address of the commands' network. If they have none, or none
// has run yet, nothing listens there.
func (j *Jail) Dial(ctx context.Context, addr netip.AddrPort) (net.Conn, error) {
	fd, err := -1, error(unix.EPIPE)
	j.mu.Lock()
	if j.hasGateway() && j.keeper != nil {
		fd, err = j.keeper.newSocket(tcpFor(addr))
	}
	j.mu.Unlock()
	if errors.Is(err, unix.EPIPE) || errors.Is(err, unix.ECONNRESET) {
		return nil, unix.ECONNREFUSED
	}
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "sandbox")
	defer file.Close()
	if err := connect(ctx, file, addr); err != nil {
		return nil, err
	}
	return net.FileConn(file)
}

// connect waits only if the server has a full queue.
func connect(ctx context.Context, socket *os.File, addr netip.AddrPort) error {
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = socket.SetDeadline(time.Now()) })()
	var outcome error
	err = raw.Write(func(fd uintptr) bool {
		outcome = unix.Connect(int(fd), socketAddress(addr))
		if errors.Is(outcome, unix.EINPROGRESS) { // on a loopback, it is usually over already
			outcome = unix.Connect(int(fd), socketAddress(addr))
		}
		return !errors.Is(outcome, unix.EALREADY)
	})
	if err != nil {
		return err
	}
	return outcome
}

func tcpFor(addr netip.AddrPort) byte {
	if addr.Addr().Is4() {
		return helper.TCP4
	}
	return helper.TCP6
}

func socketAddress(addr netip.AddrPort) unix.Sockaddr {
	if addr.Addr().Is4() {
		return &unix.SockaddrInet4{Port: int(addr.Port()), Addr: addr.Addr().As4()}
	}
	return &unix.SockaddrInet6{Port: int(addr.Port()), Addr: addr.Addr().As16()}
}

// newSocket needs the jail's lock, which keeps each answer with its question.
func (k *keeper) newSocket(kind byte) (int, error) {
	if err := k.send(kind); err != nil {
		return -1, err
	}
	errno, fd, err := receive(k.socket)
	switch {
	case err != nil:
		return -1, err
	case errno != 0:
		return -1, unix.Errno(errno)
	case fd < 0: // the kernel drops a descriptor that there is no room for
		return -1, unix.EMFILE
	}
	return fd, nil
}

// receive reads a helper's next byte, and the descriptor that came with it, or -1.
func receive(socket int) (message byte, fd int, err error) {
	var data [1]byte
	extra := make([]byte, unix.CmsgSpace(4))
	n, size, _, _, err := unix.Recvmsg(socket, data[:], extra, unix.MSG_CMSG_CLOEXEC)
	switch {
	case errors.Is(err, unix.EINTR):
		return receive(socket)
	case err != nil:
		return 0, -1, err
	case n == 0:
		return 0, -1, unix.EPIPE
	}
	fd = -1
	if parts, _ := unix.ParseSocketControlMessage(extra[:size]); len(parts) == 1 {
		if fds, _ := unix.ParseUnixRights(&parts[0]); len(fds) == 1 {
			fd = fds[0]
		}
	}
	return data[0], fd, nil
}
