// Package status gives get_time and get_diagnostics, which tell a model when and
// where it is running. It needs no store.
package status

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/text"
	"example.com/toolports.git/tools-agent/internal/zone"
)

// Options configures a [Status]. Every field is optional.
type Options struct {
	// Zone is the default for get_time. Nil means UTC.
	Zone *time.Location
	// Probes are the lines of get_diagnostics, which shows nothing else: neither
	// the environment nor the host's configuration.
	Probes []Probe
}

// A Probe reports on one topic, such as "model" or "sandbox".
type Probe struct {
	Topic string
	// Report's text goes to the model, so it must hold no secret. Of an error,
	// only the code is shown.
	Report func(ctx context.Context) (string, error)
}

// A Status answers for a host. It is safe for concurrent use.
type Status struct{ opts Options }

// New returns a Status.
func New(opts Options) *Status { return &Status{opts} }

// A Time is the present moment.
type Time struct {
	Unix  int64     `json:"unix"`
	Local time.Time `json:"local"`
	Zone  string    `json:"zone"`
}

// Time returns the present moment in an IANA zone, or for "" in the default one.
func (s *Status) Time(timezone string) (_ Time, err error) {
	loc := cmp.Or(s.opts.Zone, time.UTC)
	if timezone != "" {
		if loc, err = zone.Load(timezone); err != nil {
			return Time{}, err
		}
	}
	now := time.Now().Truncate(time.Second).In(loc)
	return Time{Unix: now.Unix(), Local: now, Zone: loc.String()}, nil
}

// A Finding is what one probe said.
type Finding struct {
	Topic string `json:"topic"`
	Text  string `json:"text"`
}

// Diagnostics runs the probes. One that fails does not hide the others.
func (s *Status) Diagnostics(ctx context.Context) []Finding {
	findings := make([]Finding, len(s.opts.Probes))
	for i, probe := range s.opts.Probes {
		report, err := probe.Report(ctx)
		if err != nil {
			report = fmt.Sprintf("unknown (%s)", core.CodeOf(err))
		}
		findings[i] = Finding{probe.Topic, report}
	}
	return findings
}

type timeArgs struct {
	Timezone string `json:"timezone,omitempty" desc:"IANA name."`
}

// Tools returns get_time and get_diagnostics.
func (s *Status) Tools() []core.ToolDefinition {
	return []core.ToolDefinition{
		core.NewTool(core.Spec[timeArgs]{
			Name: "get_time", Description: "Get the current local and Unix time.", Effects: core.LocalRead(),
			Run: func(_ context.Context, in timeArgs) (core.Result, error) {
				now, err := s.Time(strings.TrimSpace(in.Timezone))
				if err != nil {
					return core.Result{}, err
				}
				return core.Result{Text: fmt.Sprintf("%s (%s), Unix time %d", now.Local.Format(zone.Layout), now.Zone, now.Unix), Data: now}, nil
			},
		}),
		core.NewTool(core.Spec[struct{}]{
			Name: "get_diagnostics", Description: "Show this host's model, tools, sandbox, state and limits.", Effects: core.LocalRead(),
			Run: func(ctx context.Context, _ struct{}) (core.Result, error) {
				findings := s.Diagnostics(ctx)
				line := func(f Finding) string { return f.Topic + ": " + f.Text }
				return core.Result{Text: text.List(ctx, findings, line, "The host reports nothing.", "they do not fit"), Data: findings}, nil
			},
		}),
	}
}
