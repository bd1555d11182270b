package kit

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit/internal/audit"
	httptools "example.com/toolports.git/tools-http"
)

// maxDeclined is how many hosts a person may decline before no more are asked about, so
// that a command cannot wear them down.
const maxDeclined = 20

// An egress decides where commands may connect. It is the sandbox's Dial.
type egress struct {
	// named admits the named hosts, and unnamed any that a person has agreed to. Either
	// may be nil. Both keep to the rules for addresses.
	named, unnamed *httptools.Web
	// blocks admits nothing, and tells a host that is blocked from one that is only not listed.
	blocks *httptools.Web
	// ports are those that the patterns name, and forwarded those of the host's loopback.
	ports, forwarded []int

	audit    *audit.Log
	approver core.Approver
	// turn is held while answers is used, which may be for as long as a person takes.
	turn     chan struct{}
	answers  map[string]bool
	declined int
}

func (s *site) openEgress(context.Context) ([]core.ToolDefinition, error) {
	grant := &s.config.Commands
	if len(grant.Hosts) == 0 && !grant.AskHosts {
		return nil, nil
	}
	e := &egress{audit: s.audit, approver: s.config.Approver, turn: make(chan struct{}, 1), answers: map[string]bool{}}
	patterns, err := e.readPatterns(grant.Hosts)
	if err == nil {
		e.blocks, err = s.newDialer([]string{"example.com/path"}) // a pattern with a path admits no connection
	}
	if err == nil && len(patterns) > 0 {
		e.named, err = s.newDialer(patterns)
	}
	if err == nil && grant.AskHosts {
		e.unnamed, err = s.newDialer(nil)
	}
	s.egress = e
	return nil, err
}

func (s *site) newDialer(patterns []string) (*httptools.Web, error) {
	rules := &s.config.Web
	opts := httptools.Options{AllowHosts: patterns, DenyHosts: rules.DenyHosts, AllowAddrs: rules.AllowAddrs}
	if rules.Proxy != nil {
		opts.Proxy = http.ProxyURL(rules.Proxy)
	}
	web, err := httptools.New(opts)
	if err != nil {
		return nil, invalid("--exec-host: %s", message(err))
	}
	s.closeLater(web)
	return web, nil
}

// readPatterns notes the ports, and returns the patterns that are not forwards, each with a port.
func (e *egress) readPatterns(given []string) (patterns []string, _ error) {
	for _, pattern := range given {
		text := strings.TrimSpace(pattern)
		if !strings.Contains(text, "://") {
			text = "//" + text
		}
		u, err := url.Parse(text)
		switch {
		case err != nil || u.Hostname() == "" || u.User != nil || !slices.Contains([]string{"", "http", "https"}, u.Scheme):
			return nil, invalid("--exec-host takes a host and perhaps a port, such as example.com, *.example.com or localhost:5432")
		case strings.Trim(u.Path, "/") != "" || u.RawQuery != "":
			return nil, invalid("--exec-host %s has a path, which cannot be seen in an encrypted connection; name the host alone", u.Host)
		case u.Hostname() == "*":
			return nil, invalid("--exec-host * would be every host; for that there is --exec-net, or --exec-ask-hosts")
		case isLoopback(u.Hostname()) && u.Port() == "":
			return nil, invalid("--exec-host %s needs a port, such as localhost:5432", u.Host)
		}
		ports := map[string][]int{"": {80, 443}, "http": {80}, "https": {443}}[u.Scheme]
		if u.Port() != "" {
			port, _ := strconv.Atoi(u.Port()) // the sandbox refuses one that is out of range
			ports = []int{port}
		}
		if isLoopback(u.Hostname()) {
			e.forwarded = append(e.forwarded, ports...)
			continue
		}
		for _, port := range ports {
			patterns = append(patterns, net.JoinHostPort(u.Hostname(), strconv.Itoa(port)))
		}
		e.ports = append(e.ports, ports...)
	}
	return patterns, nil
}

func isLoopback(host string) bool {
	return slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, strings.ToLower(host))
}

func (e *egress) dial(ctx context.Context, _, address string) (net.Conn, error) {
	conn, err := e.connect(ctx, address)
	return audited(ctx, e.audit, address, conn, err)
}

// audited hands a dial's connection over only once it is in the audit file, if there is one.
func audited(ctx context.Context, log *audit.Log, address string, conn net.Conn, err error) (net.Conn, error) {
	if err == nil {
		core.ReportResource(ctx, core.Resource{Kind: "host", Name: address})
	}
	if log == nil || log.Connection(ctx, address, err) == nil || err != nil {
		return conn, err
	}
	conn.Close()
	return nil, core.Errorf(core.ErrDenied, "the audit file cannot be written")
}

func (e *egress) connect(ctx context.Context, address string) (net.Conn, error) {
	if _, err := e.blocks.DialContext(ctx, "tcp", address); !errors.Is(err, httptools.ErrNotListed) {
		return nil, err
	}
	host, portText, _ := net.SplitHostPort(address)
	port, _ := strconv.Atoi(portText)
	if isLoopback(host) && slices.Contains(e.forwarded, port) {
		return dialLoopback(ctx, portText)
	}
	if e.named != nil {
		conn, err := e.named.DialContext(ctx, "tcp", address)
		if !errors.Is(err, httptools.ErrNotListed) {
			return conn, withAddressGrant(err)
		}
	}
	pattern := address
	if port == 80 || port == 443 {
		pattern = strings.TrimSuffix(address, ":"+portText)
	}
	if err := e.ask(ctx, host, pattern); err != nil {
		return nil, core.Errorf(core.ErrDenied, "%s. The user can grant it with --exec-host %s", message(err), pattern)
	}
	conn, err := e.unnamed.DialContext(ctx, "tcp", address)
	return conn, withAddressGrant(err)
}

func dialLoopback(ctx context.Context, port string) (net.Conn, error) {
	for _, loopback := range []string{"127.0.0.1", "::1"} {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(loopback, port))
		if err == nil {
			return conn, nil
		}
	}
	return nil, core.Errorf(core.ErrUnavailable, "nothing answers at that port of the user's machine")
}

func withAddressGrant(err error) error {
	if errors.Is(err, core.ErrDenied) && strings.Contains(message(err), "is not public") {
		return core.Errorf(core.ErrDenied, "%s. The user can grant it with --allow-addr", message(err))
	}
	return err
}

func withHostGrant(err error) error {
	if errors.Is(err, httptools.ErrNotListed) {
		return core.Errorf(core.ErrDenied, "%s. The user can grant it with --allow-host", message(err))
	}
	return err
}

// ask fails unless a person agrees to the pattern, now or earlier.
func (e *egress) ask(ctx context.Context, host, pattern string) error {
	unnamed := errors.New("it is not one of the named hosts")
	if e.unnamed == nil || !isName(host) {
		return unnamed
	}
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		return unnamed
	}
	agreed, answered := e.answers[pattern]
	if !answered && e.declined < maxDeclined && e.approver != nil {
		var err error
		agreed, err = e.approver(ctx, hostRequest(ctx, pattern), "a command wants to reach a host that is not granted; a yes holds until the server stops")
		if err != nil {
			return errors.New("it is not one of the named hosts, and nobody could be asked about it")
		}
		answered, e.answers[pattern] = true, agreed
		if !agreed {
			e.declined++
		}
	}
	switch {
	case agreed:
		return nil
	case answered:
		return errors.New("the user declined it")
	}
	return unnamed
}

// isName is false for what a person could not judge: an address in any spelling, or this machine.
func isName(host string) bool {
	_, notAddress := netip.ParseAddr(host)
	last := host[strings.LastIndexByte(host, '.')+1:]
	return notAddress != nil && last != "" && last != "localhost" && (last[0] < '0' || last[0] > '9')
}

func hostRequest(ctx context.Context, pattern string) core.Request {
	call := core.CallFrom(ctx)
	call.Tool = "exec"
	call.Input, _ = json.Marshal(map[string]string{"host": pattern}) // strings always encode
	return core.Request{Call: call, Arguments: call.Input, Effects: core.Effects{}.On("host", pattern)}
}
