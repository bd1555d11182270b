// Package looptest stands in for a model's HTTP API, so that an adapter or an
// agent can be tested through its real SDK with no live model.
package looptest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	"example.com/toolports.git/core"
)

// A Step is one request that a [Server] expects, and its answer.
type Step struct {
	// Want lists JSON values that the request's body must hold, in this order
	// and at any depth. Spacing and the order of keys do not matter.
	Want []string
	// Reply is the response's body: JSON, or else server-sent events.
	Reply string
	// Status is the response's. The default is 200.
	Status int
	// Stall, if set, is called in place of replying. The server then waits for
	// the client to disconnect.
	Stall func()
}

// A Server plays a script on a loopback address.
type Server struct {
	URL string

	web    *httptest.Server
	mu     sync.Mutex
	steps  []Step
	faults []error
}

// NewServer starts a server that expects the given requests, and no others.
func NewServer(steps ...Step) *Server {
	s := &Server{steps: steps}
	s.web = httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = s.web.URL
	return s
}

// Close stops the server, and reports how the requests departed from the script.
func (s *Server) Close() error {
	s.web.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.steps) > 0 {
		return errors.Join(append(s.faults, fmt.Errorf("%d requests never came", len(s.steps)))...)
	}
	return errors.Join(s.faults...)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a part of a body fails the check
	step, ok := s.next(string(body))
	switch {
	case !ok:
		http.Error(w, "the script has ended", http.StatusBadRequest)
	case step.Stall != nil:
		step.Stall()
		<-r.Context().Done()
	default:
		w.Header().Set("Content-Type", "text/event-stream")
		if json.Valid([]byte(step.Reply)) {
			w.Header().Set("Content-Type", "application/json")
		}
		w.WriteHeader(cmp.Or(step.Status, http.StatusOK))
		fmt.Fprint(w, step.Reply)
	}
}

func (s *Server) next(body string) (step Step, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.steps) == 0 {
		s.faults = append(s.faults, fmt.Errorf("a request came after the script: %s", body))
		return Step{}, false
	}
	step, s.steps = s.steps[0], s.steps[1:]
	rest := canonical(body)
	for _, want := range step.Want {
		_, rest, ok = strings.Cut(rest, canonical(want))
		if !ok {
			s.faults = append(s.faults, fmt.Errorf("a request lacks %s, or has it too early: %s", canonical(want), canonical(body)))
			break
		}
	}
	return step, true
}

// canonical sorts the keys of JSON, and leaves other text as it is.
func canonical(text string) string {
	var value any
	if json.Unmarshal([]byte(text), &value) != nil {
		return text
	}
	sorted, _ := json.Marshal(value)
	return string(sorted)
}

// NewToolset returns a set with one tool for each kind of result. Its Policy is
// [core.ReadOnly], whatever opts says.
//
//	echo   returns its required argument "text"; it also takes "note"
//	look   returns "a dot" and an image/png whose bytes are "PNG"
//	write  is denied: "denied: this session is read-only"
func NewToolset(opts core.Options) *core.Toolset {
	type input struct {
		Text string `json:"text"`
		Note string `json:"note,omitempty"`
	}
	echo := func(_ context.Context, in input) (core.Result, error) { return core.Result{Text: in.Text}, nil }
	look := func(context.Context, struct{}) (core.Result, error) {
		return core.Result{Text: "a dot", Images: []core.Image{{MIMEType: "image/png", Data: []byte("PNG")}}}, nil
	}
	opts.Policy = core.ReadOnly()
	set, err := core.NewToolset(opts, []core.ToolDefinition{
		core.NewTool(core.Spec[input]{Name: "echo", Description: "Repeat text.", Effects: core.LocalRead(), Run: echo}),
		core.NewTool(core.Spec[struct{}]{Name: "look", Description: "Take a picture.", Effects: core.LocalRead(), Run: look}),
		core.NewTool(core.Spec[struct{}]{Name: "write", Description: "Change something.", Run: look}),
	})
	if err != nil {
		panic(err)
	}
	return set
}
