package lsp

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/internal/installed"
	"example.com/toolports.git/tools-code/internal/source"
	"example.com/toolports.git/tools-code/lsp/internal/protocol"
)

// An instance is one run of a server. Only its conversation's current call uses it.
type instance struct {
	Server
	reader *source.Reader
	cancel context.CancelFunc
	since  time.Time

	// These are set before started is closed.
	started  chan struct{}
	startErr error
	sandbox  Sandbox
	denied   []string
	program  string
	client   *protocol.Client
	// pulls says that it can be asked for diagnostics.
	pulls bool

	// snapshot is the state of the files that it has been told of, and changed names
	// those that have changed since it started.
	snapshot *source.Snapshot
	changed  map[string]bool
	// clock counts what it has been sent. A document's version is a reading of it.
	clock     int
	last      lastChanges
	documents map[string]*document
	// caveat goes with its answers.
	caveat string

	// The client's lock guards these, and the map of documents for writing.
	ready bool
	// trouble is what it last reported to be wrong with the project, and unloaded says
	// that it could not load it.
	trouble  string
	unloaded bool
}

// launch starts a server in the background, so that a call which cannot wait leaves it starting.
func (s *Servers) launch(server *Server, snapshot *source.Snapshot) *instance {
	ctx, cancel := context.WithCancel(context.Background())
	in := &instance{
		Server: *server, reader: s.reader, cancel: cancel, since: time.Now(), started: make(chan struct{}), ready: server.Waits,
		snapshot: snapshot, changed: map[string]bool{}, documents: map[string]*document{},
	}
	go func() {
		defer close(in.started)
		in.startErr = in.start(ctx, s.confine)
	}()
	return in
}

func (in *instance) start(ctx context.Context, confine func(context.Context, Server) (Sandbox, error)) error {
	sandbox, err := confine(ctx, in.Server)
	if err != nil {
		return err
	}
	in.sandbox = sandbox
	in.denied, err = sandbox.Denied(ctx) // before the start, so that the server is denied no less
	if err != nil {
		return err
	}
	in.program, err = installed.Find(ctx, sandbox, in.choices(), in.Install)
	if err == nil && in.adapt != nil {
		err = in.adapt(in)
	}
	if err != nil {
		return err
	}
	in.client = protocol.Start(sandbox, core.Command{Path: in.program, Args: in.Args, Dir: in.reader.Root, Env: in.Env}, in.Settings, in.observe)
	greeting, err := in.client.Initialize(ctx, in.InitializationOptions)
	provider := greeting.Capabilities.DiagnosticProvider
	in.pulls = in.pulls || provider != nil && provider != false
	return err
}

func (in *instance) awaitStart(ctx context.Context) error {
	select {
	case <-in.started:
		return in.startErr
	case <-ctx.Done():
		return core.ContextError(ctx)
	}
}

// crash returns why a server that had started has ended, or nil.
func (in *instance) crash() error {
	select {
	case <-in.started:
		if in.startErr == nil {
			return in.client.Err()
		}
	default:
	}
	return nil
}

func (in *instance) close() {
	in.cancel()
	<-in.started
	if in.client != nil {
		in.client.Close()
	}
	if in.sandbox != nil {
		in.sandbox.Close()
	}
}

// observe is given each message that the server starts.
func (in *instance) observe(method string, params json.RawMessage) {
	if in.Ready != nil {
		in.ready = in.Ready(method, params, in.ready)
	}
	if in.loadFailure != nil {
		if failure := in.loadFailure(method, params); failure != "" {
			in.trouble, in.unloaded = oneLine(failure), true
		}
	}
	var said struct {
		Type    int
		Message string
		Health  string
	}
	const errorType = 1
	switch method {
	case "textDocument/publishDiagnostics":
		in.notePublished(params)
	case "window/showMessage":
		if json.Unmarshal(params, &said) == nil && said.Type == errorType {
			in.trouble = oneLine(said.Message)
		}
	case "experimental/serverStatus":
		if json.Unmarshal(params, &said) == nil {
			in.trouble, in.unloaded = oneLine(said.Message), said.Health == "error" // a healthy one has no message
		}
	}
}

// awaitReady returns once the server's answers are complete.
func (in *instance) awaitReady(ctx context.Context) error {
	if in.prepare != nil {
		if err := in.prepare(ctx, in); err != nil {
			return err
		}
	}
	return in.awaitStatus(ctx)
}

func (in *instance) awaitStatus(ctx context.Context) error {
	return in.client.Await(ctx, func() bool { return in.ready })
}

func (in *instance) reportedTrouble() (trouble string) {
	in.client.Update(func() { trouble = in.trouble })
	return trouble
}

// checkLoaded fails if the server knows only a part of the project.
func (in *instance) checkLoaded() (err error) {
	in.client.Update(func() {
		if in.unloaded {
			err = core.Errorf(core.ErrUnavailable, "%s could not load the project: %s", in.name(), in.trouble)
		}
	})
	return err
}

func (in *instance) name() string { return filepath.Base(in.program) }

func (in *instance) uri(name string) string { return protocol.URI(in.reader.Abs(name)) }

// about returns the parameters of a request about a file.
func (in *instance) about(name string) protocol.Object {
	return protocol.Object{"textDocument": protocol.Object{"uri": in.uri(name)}}
}

// at returns those of a request about a place.
func (in *instance) at(p place) protocol.Object {
	params := in.about(p.name)
	params["position"] = p.position
	return params
}

func oneLine(text string) string {
	const maxBytes = 400
	return core.Clip(strings.Join(strings.Fields(core.Clip(text, 4*maxBytes)), " "), maxBytes)
}
