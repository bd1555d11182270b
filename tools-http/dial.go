package httptools

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"time"
)

// attemptDelay is how long one address is tried alone, as RFC 8305 advises.
const attemptDelay = 250 * time.Millisecond

// dial connects to a host by an address that the guard has checked.
func (t *transport) dial(ctx context.Context, network, hostPort string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	// net/http lets a dial outlive its request, so it needs a limit of its own.
	ctx, cancel := context.WithTimeout(ctx, t.opts.Timeout)
	defer cancel()
	addrs, err := t.guard.resolve(ctx, host, port)
	if err != nil {
		return nil, err
	}
	return firstToConnect(ctx, addrs, func(addr netip.Addr) (net.Conn, error) {
		return t.opts.Dial(ctx, network, net.JoinHostPort(addr.String(), port))
	})
}

// firstToConnect starts on the next address whenever one fails or is slow, so
// that a broken IPv6 route costs little. The caller cancels ctx afterwards.
func firstToConnect(ctx context.Context, addrs []netip.Addr, dial func(netip.Addr) (net.Conn, error)) (net.Conn, error) {
	type outcome struct {
		conn net.Conn
		err  error
	}
	outcomes := make(chan outcome)
	var firstErr error
	for pending := 0; pending > 0 || len(addrs) > 0; {
		var next <-chan time.Time
		if len(addrs) > 0 {
			go func(addr netip.Addr) {
				conn, err := dial(addr)
				select {
				case outcomes <- outcome{conn, err}:
				case <-ctx.Done():
					if err == nil {
						conn.Close()
					}
				}
			}(addrs[0])
			addrs, pending, next = addrs[1:], pending+1, time.After(attemptDelay)
		}
		select {
		case o := <-outcomes:
			if o.err == nil {
				return o.conn, nil
			}
			pending, firstErr = pending-1, cmp.Or(firstErr, o.err)
		case <-next:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, firstErr
}
