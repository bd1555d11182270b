// Package chrome drives one Chromium: its tabs, their input, and what they report.
package chrome

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-browser/internal/cdp"
)

// startTimeout allows for a cold disk and a busy machine.
const startTimeout = time.Minute

// Config says how to start a browser.
type Config struct {
	Runner  core.Runner
	Program string
	// Dir is a folder that the browser can write, and that goes when it does.
	Dir string
	// Proxy is the host and port through which pages make every connection.
	Proxy string
	// DownloadDir is where downloads go. With none, they are refused.
	DownloadDir      string
	MaxDownloadBytes int64
	// StepTimeout is how long a page may take to answer, before it counts as hung.
	StepTimeout time.Duration
	// NextRef numbers the controls.
	NextRef func() int
}

// A Browser is a process with one context of cookies and storage. Its methods and those
// of its tabs are for one caller at a time.
type Browser struct {
	config  Config
	process *core.Process
	conn    *cdp.Conn
	// Version is as in "HeadlessChrome/156.0.8078.73".
	Version string

	// mu guards what the events change, here and in the tabs.
	mu      sync.Mutex
	context string
	tabs    []*Tab
	lastTab int
	dialog  *Dialog
	alerted bool
	// unblocked ends when a dialog opens, since its page answers nothing until it is closed.
	unblocked context.Context
	block     context.CancelCauseFunc
	news      News
	downloads []*Download
	// wantsDownloads is how many more may begin.
	wantsDownloads int
}

// loopbackToo takes away the exception by which loopback addresses skip a proxy.
const loopbackToo = "<-loopback>"

func arguments(dir string) []string {
	return []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + filepath.Join(dir, "profile"),
		// Its own sandbox cannot start inside ours.
		"--no-sandbox", "--no-zygote", "--disable-gpu",

		// Pages get their proxy from their context. What the browser wants for itself goes to
		// a proxy whose name never resolves, as no name does. WebRTC may not go around either.
		"--proxy-server=http://nowhere.invalid:1", "--proxy-bypass-list=" + loopbackToo,
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-quic",
		"--webrtc-ip-handling-policy=disable_non_proxied_udp", "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
		// For a dev server on https, the proxy shows a certificate that nothing has signed.
		"--allow-insecure-localhost",

		// With all of a tab's frames in one process, one snapshot has them all.
		"--disable-site-isolation-trials",
		"--disable-features=IsolateSandboxedIframes,OriginKeyedProcessesByDefault,BackForwardCache,Prerender2,HttpsUpgrades,MediaRouter,Translate",

		"--no-first-run", "--no-default-browser-check", "--no-startup-window", "--disable-background-networking", "--disable-component-update",
		"--disable-extensions", "--disable-sync", "--disable-breakpad", "--password-store=basic", "--use-mock-keychain", "--mute-audio",
		"--disable-popup-blocking", "--disable-smooth-scrolling", "--hide-scrollbars", "--force-color-profile=srgb",
		"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding",
		// Without a screen, it would tell pages that there is no mouse.
		"--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
	}
}

// onPipe moves the standard streams to descriptors 3 and 4, where the browser wants its
// pipe. The browser ends when that closes, so it cannot outlive the host.
const onPipe = `exec "$0" "$@" 3<&0 4>&1 </dev/null >&2`

// Launch starts a browser. Ctx bounds only the start.
func Launch(ctx context.Context, config Config) (*Browser, error) {
	b := &Browser{config: config, conn: cdp.New()}
	b.unblocked, b.block = context.WithCancelCause(context.Background())
	complaints := core.NewHeadTail(1000)
	b.process = core.Start(context.Background(), config.Runner, core.Command{
		Path: "/bin/sh", Args: append([]string{"-c", onPipe, config.Program}, arguments(config.Dir)...), Stderr: complaints,
	})
	go b.conn.Serve(b.process, b.handle)
	starting, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	err := b.prepare(starting)
	if err == nil {
		return b, nil
	}
	b.Close()
	if ctx.Err() != nil {
		return nil, core.ContextError(ctx)
	}
	if _, refusal := b.process.Wait(); errors.Is(refusal, core.ErrUnavailable) {
		return nil, refusal
	}
	said := strings.Join(strings.Fields(strings.ReplaceAll(complaints.String(), config.Dir, "$TMPDIR")), " ")
	return nil, core.Errorf(core.ErrUnavailable, "the browser did not start in its sandbox: %s", cmp.Or(said, err.Error()))
}

func (b *Browser) prepare(ctx context.Context) error {
	var version struct{ Product string }
	if err := b.conn.Call(ctx, "", "Browser.getVersion", nil, &version); err != nil {
		return err
	}
	var made struct{ BrowserContextID string }
	proxy := cdp.Params{"proxyServer": "http://" + b.config.Proxy, "proxyBypassList": loopbackToo}
	if err := b.conn.Call(ctx, "", "Target.createBrowserContext", proxy, &made); err != nil {
		return err
	}
	b.mu.Lock()
	b.Version, b.context = version.Product, made.BrowserContextID
	b.mu.Unlock()
	if err := b.conn.Call(ctx, "", "Browser.setDownloadBehavior", b.downloadBehavior(false), nil); err != nil {
		return err
	}
	// A new tab waits until it is watched, so that a pop-up's first error is not missed.
	return b.conn.Call(ctx, "", "Target.setAutoAttach", cdp.Params{
		"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": []cdp.Params{{"type": "page"}},
	}, nil)
}

// Close ends the browser, and waits until it has gone.
func (b *Browser) Close() {
	b.process.Close()
	<-b.conn.Done()
}

// Ended reports whether the process has gone.
func (b *Browser) Ended() bool {
	select {
	case <-b.conn.Done():
		return true
	default:
		return false
	}
}

// call gives the browser itself a command. One that does not answer is ended.
func (b *Browser) call(ctx context.Context, method string, params cdp.Params, result any) error {
	ctx, cancel := context.WithTimeoutCause(ctx, b.config.StepTimeout, ErrHung)
	defer cancel()
	err := b.conn.Call(ctx, "", method, params, result)
	if errors.Is(err, ErrHung) {
		b.Close()
		return cdp.ErrClosed
	}
	return err
}
