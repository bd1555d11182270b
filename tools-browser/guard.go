package browsertools

import (
	"context"
	"errors"
	"net"
	"net/url"
	"path"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-browser/internal/proxy"
)

// The guard has four parts. None of them intercepts a page's requests, which would miss
// WebSockets, WebRTC and prefetches.
//
//   - The browser runs in a Sandbox, which has no network and none of the user's files.
//   - The host listens in that sandbox as the pages' proxy, and leaves each connection to
//     Options.Local and Options.Dial (internal/proxy). The browser is told to use nothing
//     else (internal/chrome/launch.go), which holds even where it has a network.
//   - Only an http or https address is opened (below).
//   - A file enters and leaves only as a copy, through Options.Workspace (files.go).

// A Sandbox confines one browser. An *exectools.Sandbox from NewEmptySandbox is one. The
// browser's own sandbox cannot start in it, so it must show no file of the user's.
type Sandbox interface {
	core.Runner
	// Listen returns a listener on the 127.0.0.1 that the browser sees.
	Listen() (net.Listener, error)
	// TempDir returns a folder that the browser can write, at the same path as the host.
	TempDir() string
	// Close ends what runs in it, and removes that folder.
	Close() error
}

// webAddress returns the address to open. One with no scheme gets the likely one.
func webAddress(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	scheme, rest, hasColon := strings.Cut(text, ":")
	startsWithPort := rest != "" && rest[0] >= '0' && rest[0] <= '9'
	bare := !hasColon || startsWithPort || strings.ContainsAny(scheme, "[/?#")
	if bare && isPath(text) {
		return nil, core.Errorf(core.ErrInvalidInput, "%q is a path; give the whole address, such as http://localhost:5173/about. To see a file of the workspace, serve it on localhost", core.Clip(text, 100))
	}
	address := text
	if bare {
		address = "https://" + text
	} else if !strings.EqualFold(scheme, "http") && !strings.EqualFold(scheme, "https") {
		return nil, core.Errorf(core.ErrDenied, "only http and https addresses can be opened; to see a file of the workspace, serve it on localhost")
	}
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Hostname() == "":
		return nil, core.Errorf(core.ErrInvalidInput, "%q is not an address such as http://localhost:5173/", core.Clip(text, 100))
	case u.User != nil:
		return nil, core.Errorf(core.ErrDenied, "an address cannot hold a user name or a password")
	case bare && proxy.IsLocal(u.Hostname()):
		u.Scheme = "http"
	}
	// A server that listens on every address prints this one, which a browser does not open.
	if host := u.Hostname(); host == "0.0.0.0" || host == "::" {
		u.Host = strings.TrimSuffix("localhost:"+u.Port(), ":")
	}
	return u, nil
}

// isPath tells a route or a page's file from an address with no scheme.
func isPath(text string) bool {
	first, _, _ := strings.Cut(text, "/")
	isPage := slices.Contains([]string{".html", ".htm", ".svg"}, path.Ext(first))
	return isPage || strings.HasPrefix(text, "/") || strings.HasPrefix(text, ".")
}

// checkShown refuses a page that is not from the web, however a tab came to show it.
func checkShown(address string) error {
	scheme, _, _ := strings.Cut(address, ":")
	if slices.Contains([]string{"http", "https", "about", "blob", "data", "chrome-error", ""}, scheme) {
		return nil
	}
	return core.Errorf(core.ErrDenied, "the tab came to a page that is not http or https, and was closed")
}

func noLocalServer(context.Context, string, string) (net.Conn, error) {
	return nil, core.Errorf(core.ErrNotFound, "there are no local servers")
}

func noNetwork(context.Context, string, string) (net.Conn, error) {
	return nil, core.Errorf(core.ErrDenied, "the network is not granted")
}

// reason returns what the model may read of a dial's failure.
func reason(err error) string {
	if e, ok := errors.AsType[*core.Error](err); ok {
		return e.Message
	}
	return "the connection failed"
}
