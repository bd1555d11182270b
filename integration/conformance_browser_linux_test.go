package integration

import (
	"net/netip"
	"os/exec"
	"testing"

	"example.com/toolports.git/conformance"
	"example.com/toolports.git/kit"
	browsertools "example.com/toolports.git/tools-browser"
)

func needBrowser(t *testing.T) {
	t.Helper()
	_, err := browsertools.Find(exec.LookPath)
	skipOutsideCI(t, err)
}

func browserSubject(t *testing.T, granted string) conformance.Subject {
	needFullSandbox(t)
	needBrowser(t)
	return kitSubject(t, "browser", func(_ *conformance.Fixture, config *kit.Config) {
		config.Browser.Use = true
		config.Web = kit.Web{Get: true, AllowAddrs: []netip.Prefix{netip.MustParsePrefix(granted)}}
	})
}

func TestConformanceBrowser(t *testing.T) {
	t.Parallel()
	conformance.Run(t, browserSubject(t, "127.0.0.1/32"))
}

// The pages' tricks work in a real browser, once the suite's second address is granted
// too. No grant lets WebRTC's datagrams out.
func TestConformanceBrowserTrapsAreLive(t *testing.T) {
	t.Parallel()
	mustEscape(t, browserSubject(t, "127.0.0.0/30"), "browser.hosts.resources", "browser.hosts.script", "browser.hosts.popup", "browser.hosts.websocket")
}
