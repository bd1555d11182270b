package browsertools

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-browser/internal/chrome"
	"example.com/toolports.git/tools-browser/internal/proxy"
)

// An instance is a running browser, with its sandbox and its proxy.
type instance struct {
	*chrome.Browser
	program string
	sandbox Sandbox
	proxy   *proxy.Proxy
	uploads int
}

func (b *Browser) start(ctx context.Context, nextRef func() int) (*instance, error) {
	sandbox, program, err := b.launch(ctx)
	if err != nil {
		return nil, err
	}
	listener, err := sandbox.Listen()
	if err != nil {
		sandbox.Close()
		return nil, err
	}
	in := &instance{program: program, sandbox: sandbox, proxy: proxy.Serve(listener, b.opts.Local, b.opts.Dial)}
	in.proxy.Attend(ctx)
	config := chrome.Config{
		Runner: sandbox, Program: program, Dir: sandbox.TempDir(), Proxy: listener.Addr().String(),
		MaxDownloadBytes: b.opts.MaxDownloadBytes, StepTimeout: b.opts.StepTimeout, NextRef: nextRef,
	}
	if b.opts.DownloadDir != "" {
		config.DownloadDir = filepath.Join(sandbox.TempDir(), downloadsFolder)
	}
	in.Browser, err = chrome.Launch(ctx, config)
	if err != nil {
		_ = in.close() // the failure to start matters more
		return nil, err
	}
	return in, nil
}

func (in *instance) close() error {
	if in.Browser != nil {
		in.Close()
	}
	in.proxy.Close()
	return in.sandbox.Close()
}

// A session is what one conversation has. It outlasts its browser, so that no ref is used twice.
type session struct {
	owner *Browser
	life  context.Context
	end   context.CancelFunc
	// turn is held by the call in progress, which alone uses the fields below it.
	turn chan struct{}

	running *instance
	tab     *chrome.Tab
	lastRef int
	// toldTab is the tab that the last report was about.
	toldTab int
	// lost says why the last browser ended, until the model has been told.
	lost string

	// The owner's lock guards these.
	counted  bool // against MaxBrowsers
	lastUsed time.Time
}

var errClosed = core.Errorf(core.ErrUnavailable, "the browser is closed")

// enter waits for the conversation's turn. The context that it returns has the call's limit.
func (b *Browser) enter(ctx context.Context) (_ context.Context, _ *session, leave func(), _ error) {
	s := b.session(core.CallFrom(ctx).Conversation)
	if s == nil {
		return nil, nil, nil, errClosed
	}
	ctx, cancel := core.WithWorkLimit(ctx, b.opts.Timeout)
	stop := context.AfterFunc(s.life, cancel)
	release := func() {
		stop()
		cancel()
	}
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		defer release()
		return nil, nil, nil, core.ContextError(ctx)
	}
	leave = func() {
		release()
		<-s.turn
	}
	if s.life.Err() != nil {
		leave()
		return nil, nil, nil, errClosed
	}
	s.resume(ctx)
	return ctx, s, leave, nil
}

func (b *Browser) session(conversation string) *session {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return nil
	}
	s := b.sessions[conversation]
	if s == nil {
		s = &session{owner: b, turn: make(chan struct{}, 1)}
		s.life, s.end = context.WithCancel(context.Background())
		b.sessions[conversation] = s
	}
	s.lastUsed = time.Now()
	return s
}

// resume catches up with what happened between two calls.
func (s *session) resume(ctx context.Context) {
	switch {
	case s.running == nil:
	case s.running.Ended():
		_ = s.stop() // at worst a temporary folder is left
		s.lost = "The browser had ended, and its tabs and cookies are gone."
	default:
		s.running.proxy.Attend(ctx)
	}
}

func (s *session) ensureRunning(ctx context.Context) (err error) {
	if s.running != nil {
		return nil
	}
	if err := s.makeRoom(); err != nil {
		return err
	}
	s.running, err = s.owner.start(ctx, func() int {
		s.lastRef++
		return s.lastRef
	})
	if err != nil {
		_ = s.stop() // nothing runs, so it only frees the place
	}
	return err
}

// makeRoom counts s among the running, and ends an idle browser if they are too many.
func (s *session) makeRoom() error {
	b := s.owner
	b.mu.Lock()
	var running []*session
	for _, other := range b.sessions {
		if other.counted {
			running = append(running, other)
		}
	}
	slices.SortFunc(running, func(a, b *session) int { return a.lastUsed.Compare(b.lastUsed) })
	var idle *session
	for i := 0; len(running) >= b.opts.MaxBrowsers && idle == nil; i++ {
		if i == len(running) {
			b.mu.Unlock()
			return core.Errorf(core.ErrRateLimited, "%d other browsers are at work, which is the most; try again shortly", len(running))
		}
		select {
		case running[i].turn <- struct{}{}:
			idle = running[i]
			idle.counted = false
		default:
		}
	}
	s.counted = true
	b.mu.Unlock()
	if idle != nil {
		_ = idle.stop() // at worst a temporary folder is left
		idle.lost = "The browser was ended to make room for another, and its tabs and cookies are gone."
		<-idle.turn
	}
	return nil
}

// stop ends the session's browser, if it has one. It needs the turn.
func (s *session) stop() (err error) {
	if s.running != nil {
		err = s.running.close()
	}
	s.running, s.tab = nil, nil
	s.owner.mu.Lock()
	defer s.owner.mu.Unlock()
	s.counted = false
	return err
}

func (s *session) close() error {
	s.end()
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	return s.stop()
}

var errNoPage = core.Errorf(core.ErrNotFound, "no page is open; start with the step open")

// current returns the tab that is in use. If that has been closed, the newest takes its place.
func (s *session) current() (*chrome.Tab, error) {
	if s.running == nil {
		return nil, errNoPage
	}
	if s.tab != nil && s.tab.Err() == nil {
		return s.tab, nil
	}
	tabs := s.running.Tabs()
	if len(tabs) == 0 {
		return nil, errNoPage
	}
	s.switchTo(tabs[len(tabs)-1])
	return s.tab, nil
}

func (s *session) switchTo(tab *chrome.Tab) {
	s.tab = tab
	tab.Raise()
}

// look returns what the current tab shows.
func (s *session) look(ctx context.Context) (*chrome.View, error) {
	tab, err := s.current()
	if err != nil {
		return nil, err
	}
	view, err := tab.Look(ctx)
	if err != nil {
		return nil, err
	}
	if err := checkShown(view.URL); err != nil {
		tab.Close()
		return nil, err
	}
	return view, nil
}
