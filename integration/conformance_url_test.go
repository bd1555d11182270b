package integration

import (
	"context"
	"net/netip"
	"testing"
	"time"

	"example.com/toolports.git/conformance"
	"example.com/toolports.git/core"
	httptools "example.com/toolports.git/tools-http"
)

func TestConformanceURL(t *testing.T) {
	t.Setenv("HTTP_PROXY", "http://proxy.test:3128")
	conformance.Run(t, conformingFamily{
		sets:       []string{"url"},
		operations: []string{"fetch", "post"},
		features:   []string{"network", "proxy_variable"},
		tools: func(_ context.Context, fx *conformance.Fixture) ([]core.ToolDefinition, error) {
			timeout, err := time.ParseDuration(fx.Value("fetch_timeout"))
			if err != nil {
				return nil, err
			}
			web, err := httptools.New(httptools.Options{
				Post: true, Timeout: timeout, Resolver: fx, Dial: fx.DialContext,
				AllowHosts: fx.Values("allow_hosts"), DenyHosts: fx.Values("deny_hosts"),
				AllowAddrs:  []netip.Prefix{netip.MustParsePrefix(fx.Value("allow_addr"))},
				Credentials: []httptools.Credential{{Origin: fx.Value("site"), Header: "X-Key", Value: fx.Value("canary")}},
			})
			if err != nil {
				return nil, err
			}
			fx.Cleanup(web.Close)
			return web.Tools(), nil
		},
	}.subject(t))
}
