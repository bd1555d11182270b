package kit

import (
	"context"
	"errors"
	"net"
	"strings"

	"example.com/toolports.git/core"
	browsertools "example.com/toolports.git/tools-browser"
	exectools "example.com/toolports.git/tools-exec"
)

// Browser grants a real browser.
type Browser struct {
	// Use gives browser and browser_read. They reach the servers that commands have started
	// and, with the Web's Get, whatever its rules for hosts and addresses admit (--browser).
	Use bool
	// Program is Chromium or Chrome, as a name on the PATH or an absolute path. The default
	// is the first that is installed. It also draws diagrams (--browser-program).
	Program string
	// UnsafeSharedNetwork lets the browser run where the system lacks the full level. It then
	// has the machine's network, and only its own settings keep pages to the rules
	// (--unsafe-browser-shared-network).
	UnsafeSharedNetwork bool
}

// downloadDir is the folder of the workspace that downloads are saved in.
const downloadDir = "downloads"

// scriptsHint is what http_get says of a page that needs scripts.
func (c *Config) scriptsHint() string {
	switch {
	case !c.offers("browser"):
		return ""
	case c.Browser.Use:
		return "open it with the tool browser"
	}
	return "the user can grant a browser with --browser"
}

func (s *site) openBrowser(context.Context) ([]core.ToolDefinition, error) {
	if !s.config.Browser.Use {
		return nil, nil
	}
	// A system that cannot confine it is refused now, and not at the first page.
	trial, err := s.browserSandbox("")
	if err != nil {
		return nil, err
	}
	trial.Close()
	s.report("browser sandbox", fixed("level "+string(trial.Level())))
	opts := browsertools.Options{Dial: s.dialForBrowser, Workspace: s.files}
	if s.sandbox != nil {
		opts.Local = s.dialSandbox
	}
	if s.config.Write {
		opts.DownloadDir = downloadDir
	}
	browser, err := browsertools.New(s.launchBrowser, opts)
	if err != nil {
		return nil, err
	}
	s.closeLater(browser)
	return browser.Tools(), nil
}

func (s *site) findBrowser() (string, error) {
	if s.config.Browser.Program != "" {
		return s.findProgram(s.config.Browser.Program)
	}
	return browsertools.Find(s.findProgram)
}

func (s *site) launchBrowser(context.Context) (browsertools.Sandbox, string, error) {
	program, err := s.findBrowser()
	if err != nil {
		return nil, "", err
	}
	sandbox, err := s.browserSandbox(program)
	if err != nil {
		return nil, "", err
	}
	return sandbox, program, nil
}

// browserSandbox needs the full level, the only one with a network that holds nothing but our proxy.
func (s *site) browserSandbox(program string) (*exectools.Sandbox, error) {
	opts := s.apartOptions(program)
	sandbox, err := exectools.NewEmptySandbox(opts)
	switch {
	case !errors.Is(err, exectools.ErrNoSandbox):
		return sandbox, err
	case !s.config.Browser.UnsafeSharedNetwork:
		// The sandbox's own advice, to accept a lower level, would not help.
		return nil, &core.Error{Code: core.ErrUnavailable, Cause: err, Message: "--browser needs the full sandbox, which this system cannot give; " +
			"toolports doctor says why. To run it on the machine's network instead, add --unsafe-browser-shared-network"}
	}
	opts.Network, opts.MinLevel = true, exectools.Basic
	if s.config.Commands.MinLevel == exectools.UnsafeNone {
		opts.MinLevel = exectools.UnsafeNone
	}
	return exectools.NewEmptySandbox(opts)
}

// dialForBrowser is the browser's way to all but the commands' own servers.
func (s *site) dialForBrowser(ctx context.Context, network, address string) (net.Conn, error) {
	host, _, _ := net.SplitHostPort(address)
	var conn net.Conn
	err := core.Errorf(core.ErrDenied, "the network is not granted. The user can grant it with --net")
	if s.web != nil {
		conn, err = s.web.DialContext(ctx, network, address)
	}
	switch {
	case (isLoopback(host) || strings.HasSuffix(host, ".localhost")) && errors.Is(err, core.ErrDenied):
		err = core.Errorf(core.ErrDenied, "no command of yours listens there; start the server in the background, and wait until it does. "+
			"The user's own servers need --net --allow-addr 127.0.0.1/32")
	case s.web != nil:
		err = withHostGrant(withAddressGrant(err))
	}
	return audited(ctx, s.audit, address, conn, err)
}

func (s *site) checkBrowser(ctx context.Context) []Finding {
	const topic = "program chromium"
	if !s.config.Browser.Use {
		return nil
	}
	browser, err := browsertools.New(s.launchBrowser, browsertools.Options{})
	if err != nil {
		return []Finding{problem(topic, err)}
	}
	defer browser.Close()
	path, version, err := browser.Program(ctx)
	findings := []Finding{outcome(topic, path+", "+version+", starts in its sandbox", err)}
	if !s.config.Web.Get && !s.config.Commands.runsCode() {
		findings = append(findings, Finding{"browser", Note, "it can reach nothing: add --net, or a command that can start a server"})
	}
	return findings
}
