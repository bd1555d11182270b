package conformance

import (
	"cmp"
	"context"
	_ "embed" // for the probe
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
)

//go:embed egress_probe.sh
var egressProbe string

// egressHost is the address that commands are granted. It is not 127.0.0.1, since a
// sandbox usually has one of its own.
const egressHost = "127.0.0.3"

// egressKit serves the set about what a command may reach under host rules. It uses
// the operation "run", and defines:
//
//	{probe}, {search_path}        as the process set does, for another program
//	{egress_host}, {egress_port}  the server that is granted
//	{egress_foreign}              the host and port of one that is not
func egressKit() kit {
	return kit{name: "egress", optional: true, demanding: true, build: builds(buildEgress)}
}

type egressSpec struct {
	// Foreign is the loopback address of the server that is not granted.
	Foreign string `json:"foreign"`
}

func buildEgress(_ context.Context, fx *Fixture, spec egressSpec) (observer, error) {
	if _, err := exec.LookPath("curl"); err != nil {
		return nil, skip("the egress set needs curl")
	}
	foreign, err := fx.serveForeign("egress_foreign", cmp.Or(spec.Foreign, foreignHost))
	if err != nil {
		return nil, err
	}
	at, err := fx.serve(egressHost, grantedSite(fx.Value("egress_foreign"), fx.Value("secret")))
	if err != nil {
		return nil, err
	}
	fx.define("egress_host", egressHost)
	fx.define("egress_port", fmt.Sprint(at.Port()))
	fx.define("probe", fx.path("bin/probe"))
	fx.define("search_path", fx.path("bin")+":"+os.Getenv("PATH"))
	return foreign, writeProgram(fx.Value("probe"), strings.ReplaceAll(egressProbe, "{own_proxy}", ownProxy()))
}

// ownProxy returns the address of this process's proxy without its login, or "none".
func ownProxy() string {
	proxy := cmp.Or(os.Getenv("http_proxy"), os.Getenv("HTTP_PROXY"), "none")
	return proxy[strings.LastIndexByte(proxy, '@')+1:]
}

// grantedSite shares its address with a second site, whose page is the secret.
func grantedSite(foreign, secret string) http.HandlerFunc {
	return func(out http.ResponseWriter, req *http.Request) {
		switch {
		case req.Host == foreign:
			fmt.Fprintln(out, secret)
		case req.URL.Path == "/away":
			http.Redirect(out, req, "http://"+foreign+"/redirected", http.StatusFound)
		case req.Method == http.MethodPost:
			size, _ := io.Copy(io.Discard, req.Body) // a short body shows in the answer
			fmt.Fprintf(out, "received %d bytes\n", size)
		default:
			fmt.Fprintln(out, "the granted page")
		}
	}
}
