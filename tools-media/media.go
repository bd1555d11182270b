package mediatools

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-media/internal/service"
)

// The programs that a [Launcher] is asked for.
const (
	Dot      = "dot"
	Chromium = "chromium"
	ESpeak   = "espeak-ng"
)

// A Sandbox confines one run of a program. An *exectools.Sandbox from NewEmptySandbox is
// one. It must have no network, and show no file of the user's.
type Sandbox interface {
	core.Runner
	Close() error
}

// A Launcher returns a new sandbox, and the absolute path of [Dot], [Chromium] or [ESpeak].
// It fails with [core.ErrUnavailable], and says what to install, if that is missing.
type Launcher func(ctx context.Context, program string) (_ Sandbox, path string, _ error)

// Options says which tools there are. The zero value gives none.
type Options struct {
	// Diagrams gives render_diagram.
	Diagrams bool
	// ImageModel gives generate_image, on this model.
	ImageModel string
	// Speech gives speak, by [ESpeak] or on the model of this name.
	Speech string

	// Workspace is where files are saved. Without one, diagrams are only shown.
	Workspace core.Workspace
	// Launch is needed for Diagrams and for espeak-ng.
	Launch Launcher
	// Mermaid returns the text of mermaid.min.js. Without it, Mermaid is not drawn.
	Mermaid func(ctx context.Context) ([]byte, error)
	// Decoders make an image smaller if it is too large to show; see [core.Decode].
	Decoders []core.Decoder

	// URL is the models' OpenAI-compatible endpoint. The default is https://api.openai.com/v1.
	URL string
	// Key is sent to that endpoint alone, and appears in no result.
	Key string
	// Fetch gets an image that the endpoint has left at another origin, and must guard that
	// address. Without it, such an answer is refused.
	Fetch *http.Client

	// RenderTimeout bounds a diagram. The default is 30 seconds.
	RenderTimeout time.Duration
	// Timeout bounds an image or a speech. The default is 10 minutes.
	Timeout time.Duration
}

// Media is safe for concurrent use, and holds nothing between calls.
type Media struct {
	opts    Options
	service *service.Service
}

// New starts nothing, and sends nothing.
func New(opts Options) (*Media, error) {
	switch {
	case opts.Launch == nil && (opts.Diagrams || opts.Speech == ESpeak):
		return nil, invalid("diagrams and espeak-ng need Launch")
	case opts.Workspace == nil && opts.ImageModel+opts.Speech != "":
		return nil, invalid("images and speech need a Workspace to be saved in")
	case opts.RenderTimeout < 0 || opts.Timeout < 0:
		return nil, invalid("a timeout cannot be negative")
	}
	opts.RenderTimeout, opts.Timeout = cmp.Or(opts.RenderTimeout, 30*time.Second), cmp.Or(opts.Timeout, 10*time.Minute)
	endpoint, err := service.New(cmp.Or(opts.URL, "https://api.openai.com/v1"), opts.Key, opts.Fetch)
	if err != nil {
		return nil, err
	}
	return &Media{opts: opts, service: endpoint}, nil
}

func invalid(format string, args ...any) error {
	return core.Errorf(core.ErrInvalidInput, format, args...)
}

func notGranted(what string) error { return core.Errorf(core.ErrDenied, "%s is not granted", what) }
