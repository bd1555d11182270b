package core

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"log/slog"
	"slices"
	"sync"
	"time"
)

// A Phase is a point in the life of a call. Every attempt gives Started and
// then exactly one of the others.
type Phase string

// The phases.
const (
	Started  Phase = "started"
	Finished Phase = "finished"
	Failed   Phase = "failed"
	Denied   Phase = "denied"
	Waiting  Phase = "waiting" // for approval; making the call again is a new attempt
)

// A ToolCallEvent records one phase of one attempt.
type ToolCallEvent struct {
	Phase Phase     `json:"phase"`
	Time  time.Time `json:"time"`
	// Attempt numbers the calls of a Toolset from 1. It pairs the two events
	// of a call, whose id may be missing or repeated.
	Attempt      uint64 `json:"attempt"`
	CallID       string `json:"call_id,omitempty"`
	Conversation string `json:"conversation,omitempty"`
	Tool         string `json:"tool"`
	// Effects is the zero value if the tool is unknown or the input invalid. In the
	// final event its Resources include those given to [ReportResource].
	Effects     Effects `json:"effects"`
	InputBytes  int     `json:"input_bytes"`
	InputDigest Digest  `json:"input_sha256"`

	// These are set in the final event.
	Duration     time.Duration `json:"duration_ns,omitempty"`
	OutputBytes  int           `json:"output_bytes,omitempty"`
	OutputDigest Digest        `json:"output_sha256,omitzero"`
	Code         Code          `json:"code,omitempty"`     // empty on success
	Replayed     bool          `json:"replayed,omitempty"` // the journal answered, and the tool did not run
	Approved     bool          `json:"approved,omitempty"` // a person was asked, and agreed
	// Reason says why a person was asked, or why the call was denied. A tool's
	// own refusal is not quoted, since it may repeat the input.
	Reason string `json:"reason,omitempty"`

	// These are set only with [Options.EventContent].
	Input  string `json:"input,omitempty"`
	Output string `json:"output,omitempty"`
}

// A Digest is a SHA-256 hash.
type Digest [sha256.Size]byte

// String returns the hash in hexadecimal.
func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// MarshalText returns the hash in hexadecimal.
func (d Digest) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, d[:]), nil }

// UnmarshalText reads what [Digest.MarshalText] wrote.
func (d *Digest) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(d)) {
		return hex.ErrLength
	}
	_, err := hex.Decode(d[:], text)
	return err
}

// LogEvents returns a sink for [Options.OnToolCall] that writes each event as
// one record, at level Warn for a failure or denial and otherwise Info.
func LogEvents(logger *slog.Logger) func(context.Context, ToolCallEvent) {
	return func(ctx context.Context, e ToolCallEvent) {
		level := slog.LevelInfo
		attrs := []slog.Attr{
			slog.String("phase", string(e.Phase)),
			slog.String("tool", e.Tool),
			slog.Uint64("attempt", e.Attempt),
		}
		optional := func(key, value string) {
			if value != "" {
				attrs = append(attrs, slog.String(key, value))
			}
		}
		optional("call_id", e.CallID)
		optional("conversation", e.Conversation)
		attrs = append(attrs,
			slog.Any("effects", e.Effects),
			slog.Int("input_bytes", e.InputBytes),
			slog.String("input_sha256", e.InputDigest.String()))
		if e.Phase != Started {
			attrs = append(attrs,
				slog.Float64("duration_ms", float64(e.Duration.Microseconds())/1000),
				slog.Int("output_bytes", e.OutputBytes),
				slog.String("output_sha256", e.OutputDigest.String()))
		}
		if e.Replayed {
			attrs = append(attrs, slog.Bool("replayed", true))
		}
		if e.Approved {
			attrs = append(attrs, slog.Bool("approved", true))
		}
		optional("reason", e.Reason)
		if e.Code != "" && e.Phase != Waiting {
			level = slog.LevelWarn
		}
		optional("code", string(e.Code))
		optional("input", e.Input)
		optional("output", e.Output)
		logger.LogAttrs(ctx, level, "tool call", attrs...)
	}
}

// maxEventName bounds each name that the model or its client puts in an event.
const maxEventName = 1024

func (s *Toolset) emitStarted(a *attempt) {
	if s.opts.OnToolCall == nil {
		return
	}
	effects := a.req.Effects
	effects.Resources = make([]Resource, len(a.req.Effects.Resources))
	for i, r := range a.req.Effects.Resources {
		effects.Resources[i] = Resource{Kind: r.Kind, Name: Clip(r.Name, maxEventName)}
	}
	a.event = ToolCallEvent{
		Phase:        Started,
		Time:         time.Now(),
		Attempt:      s.attempts.Add(1),
		CallID:       Clip(a.call.ID, maxEventName),
		Conversation: Clip(a.call.Conversation, maxEventName),
		Tool:         Clip(a.call.Tool, maxEventName),
		Effects:      effects,
		InputBytes:   len(a.call.Input),
		InputDigest:  sha256.Sum256(a.call.Input),
	}
	if s.opts.EventContent {
		a.event.Input = CapText(string(a.call.Input), MaxInputBytes)
	}
	s.opts.OnToolCall(&a.running, a.event)
}

func (s *Toolset) emitFinal(a *attempt, res Result, err error) {
	if s.opts.OnToolCall == nil {
		return
	}
	e := a.event
	e.Duration = time.Since(e.Time)
	e.Time = e.Time.Add(e.Duration)
	e.OutputBytes, e.OutputDigest = len(res.Text), sha256.Sum256([]byte(res.Text))
	e.Replayed, e.Approved, e.Reason = a.replayed, a.approved, Clip(a.reason, maxEventName)
	e.Effects.Resources = a.touched.addTo(e.Effects.Resources)
	e.Code = CodeOf(err)
	switch e.Code {
	case "":
		e.Phase = Finished
	case ErrPending:
		e.Phase = Waiting
	case ErrDenied:
		e.Phase = Denied
		if a.authorized || e.Reason == "" {
			e.Reason = "the tool's own guard refused the call"
		}
	default:
		e.Phase = Failed
	}
	if s.opts.EventContent {
		e.Output = res.Text
	}
	s.opts.OnToolCall(&a.running, e)
}

// maxTouched bounds the resources that one call adds to its final event.
const maxTouched = 1000

// ReportResource names, in the call's final event, something that the call used
// and its input did not name, such as each file that a rewrite changed.
func ReportResource(ctx context.Context, resource Resource) {
	t, ok := ctx.Value(touchedKey{}).(*touched)
	if !ok {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.resources) < maxTouched {
		t.resources = append(t.resources, Resource{Kind: resource.Kind, Name: Clip(resource.Name, maxEventName)})
	}
}

type touched struct {
	mu        sync.Mutex
	resources []Resource
}

type touchedKey struct{}

// Value makes an attempt the context in which its tool runs.
func (a *attempt) Value(key any) any {
	if key == (touchedKey{}) {
		return &a.touched
	}
	return a.running.Value(key)
}

func (t *touched) addTo(named []Resource) []Resource {
	t.mu.Lock()
	defer t.mu.Unlock()
	all := slices.Clip(named)
	for _, resource := range t.resources {
		if !slices.Contains(all, resource) {
			all = append(all, resource)
		}
	}
	return all
}
