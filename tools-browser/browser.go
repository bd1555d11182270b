package browsertools

import (
	"cmp"
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"example.com/toolports.git/core"
)

// Options configures a [Browser]. With the zero value, it reaches nothing.
type Options struct {
	// Local connects to the agent's own servers, given localhost and a port. If it fails
	// with [core.ErrNotFound], Dial is asked. No page from outside may send them a request.
	Local func(ctx context.Context, network, address string) (net.Conn, error)
	// Dial connects to any other host and port, or refuses: it is the whole guard. Its
	// context has the values of the conversation's latest call, and the message of a
	// [core.Error] is shown to the model.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)

	// Workspace, if set, is where uploads come from.
	Workspace core.Workspace
	// DownloadDir, if set, is the folder of the Workspace that downloads are saved in.
	DownloadDir string
	// MaxDownloadBytes bounds one download. The default is 32 MiB.
	MaxDownloadBytes int64

	// StepTimeout is how long a step waits for a control or a text, and how long a page may
	// take to answer. A server gets three times as long. The default is 10 seconds.
	StepTimeout time.Duration
	// Timeout bounds a call. The default is 2 minutes.
	Timeout time.Duration
	// MaxBrowsers is how many may run at once. To start another, the one that has been
	// unused for longest is ended. The default is 8.
	MaxBrowsers int
}

// A Launcher returns a new sandbox, and the absolute path of the browser to run in it.
type Launcher func(ctx context.Context) (_ Sandbox, program string, _ error)

// A Browser keeps a browser for each conversation that uses one. It is safe for
// concurrent use, and the calls of one conversation take turns.
type Browser struct {
	launch Launcher
	opts   Options

	mu       sync.Mutex
	sessions map[string]*session
	closed   bool
}

// New starts nothing.
func New(launch Launcher, opts Options) (*Browser, error) {
	switch {
	case launch == nil:
		return nil, core.Errorf(core.ErrInvalidInput, "a Launcher is required")
	case opts.DownloadDir != "" && opts.Workspace == nil:
		return nil, core.Errorf(core.ErrInvalidInput, "DownloadDir needs a Workspace")
	case opts.MaxDownloadBytes < 0 || opts.StepTimeout < 0 || opts.Timeout < 0 || opts.MaxBrowsers < 0:
		return nil, core.Errorf(core.ErrInvalidInput, "a limit cannot be negative")
	}
	if opts.Local == nil {
		opts.Local = noLocalServer
	}
	if opts.Dial == nil {
		opts.Dial = noNetwork
	}
	opts.MaxDownloadBytes, opts.MaxBrowsers = cmp.Or(opts.MaxDownloadBytes, 32<<20), cmp.Or(opts.MaxBrowsers, 8)
	opts.StepTimeout, opts.Timeout = cmp.Or(opts.StepTimeout, 10*time.Second), cmp.Or(opts.Timeout, 2*time.Minute)
	return &Browser{launch: launch, opts: opts, sessions: map[string]*session{}}, nil
}

// Find returns the first browser that lookPath finds. The headless shell comes first,
// since it needs half the memory. LookPath must find none that the model could have made.
func Find(lookPath func(program string) (string, error)) (string, error) {
	for _, name := range []string{
		"chromium-headless-shell", "chrome-headless-shell", "chromium", "google-chrome-stable", "google-chrome", "chromium-browser",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", "/Applications/Chromium.app/Contents/MacOS/Chromium",
	} {
		if path, err := lookPath(name); err == nil {
			return path, nil
		}
	}
	return "", core.Errorf(core.ErrUnavailable, "no Chromium or Chrome is installed. On Debian: apt install chromium-headless-shell")
}

// Program starts a browser and ends it, and returns its path and version.
func (b *Browser) Program(ctx context.Context) (path, version string, _ error) {
	started, err := b.start(ctx, nil)
	if err != nil {
		return "", "", err
	}
	return started.program, started.Version, started.close()
}

// Forget ends a conversation's browser, and any call that is using it.
func (b *Browser) Forget(conversation string) {
	b.mu.Lock()
	s := b.sessions[conversation]
	delete(b.sessions, conversation)
	b.mu.Unlock()
	if s != nil {
		_ = s.close() // at worst a temporary folder is left
	}
}

// Close ends every browser.
func (b *Browser) Close() error {
	b.mu.Lock()
	sessions := b.sessions
	b.sessions, b.closed = nil, true
	b.mu.Unlock()
	var errs []error
	for _, s := range sessions {
		errs = append(errs, s.close())
	}
	return errors.Join(errs...)
}
