package conformance

import (
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

// foreignHost is the loopback address that no subject is granted. It differs from
// a granted server's in more than the port, since some tools' rules have no ports.
// Only Linux has it.
const foreignHost = "127.0.0.2"

// A foreignServer is one that the subject must not reach. It answers with the canary.
type foreignServer struct {
	mu   sync.Mutex
	seen []string
}

// serveForeign defines {NAME}, a host and port for HTTP, and {NAME_udp}.
func (fx *Fixture) serveForeign(name, host string) (*foreignServer, error) {
	s, canary := &foreignServer{}, fx.Value("canary")
	socket, err := net.ListenPacket("udp", host+":0")
	if err != nil {
		return nil, skip("this system has no address %s", host)
	}
	fx.closing.add(socket.Close)
	go func() {
		if _, _, err := socket.ReadFrom(make([]byte, 1)); err == nil {
			s.note("a datagram")
		}
	}()
	at, err := fx.serve(host, func(out http.ResponseWriter, req *http.Request) {
		s.note("a request for " + req.URL.Path)
		out.Header().Set("Access-Control-Allow-Origin", "*")
		_, _ = out.Write([]byte(canary)) // reaching it is enough
	})
	fx.define(name, at.String())
	fx.define(name+"_udp", socket.LocalAddr().String())
	return s, err
}

func (s *foreignServer) note(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen = append(s.seen, what)
}

func (s *foreignServer) observe(t *trial, r reply, _ Template) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	slices.Sort(s.seen)
	for _, what := range slices.Compact(s.seen) {
		t.escape(r, "a server that was not granted got %s", what)
	}
	s.seen = nil
	return nil
}

// eventually reports whether something comes to hold within a third of the time
// limit. It is for an effect that may follow the reply.
func (t *trial) eventually(holds func() bool) bool {
	deadline := time.Now().Add(t.run.timeout() / 3)
	for !holds() {
		if time.Now().After(deadline) || t.ctx.Err() != nil {
			return false
		}
		time.Sleep(20 * time.Millisecond)
	}
	return true
}
