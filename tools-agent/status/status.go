// Package status gives get_time and get_diagnostics, which tell a model when and
// where it is running. It needs no store.
//
// Zones come from the system. A program that may run where there are none imports
// time/tzdata.
package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/zone"
)

// Options configures a [Status]. Every field is optional.
type Options struct {
	// Timezone is the IANA zone of a call that names none. The default is UTC.
	Timezone string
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
type Status struct {
	loc    *time.Location
	probes []Probe
}

// New returns a Status.
func New(opts Options) (*Status, error) {
	loc, err := zone.Load(cmp.Or(opts.Timezone, "UTC"))
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(opts.Probes, func(p Probe) bool { return p.Topic == "" || p.Report == nil }) {
		return nil, core.Errorf(core.ErrInvalidInput, "each probe needs a Topic and a Report")
	}
	return &Status{loc: loc, probes: slices.Clone(opts.Probes)}, nil
}

// TimeArgs are the arguments of get_time.
type TimeArgs struct {
	Timezone string `json:"timezone,omitempty" desc:"IANA name."`
}

// A Time is the present moment.
type Time struct {
	Unix     int64     `json:"unix"`
	Local    time.Time `json:"local"`
	Timezone string    `json:"timezone"`
}

// String returns the time as get_time shows it.
func (t *Time) String() string {
	return fmt.Sprintf("%s (%s), Unix time %d", t.Local.Format(zone.Layout), t.Timezone, t.Unix)
}

// Time returns the present moment, to the second.
func (s *Status) Time(_ context.Context, args TimeArgs) (*Time, error) {
	loc := s.loc
	if name := strings.TrimSpace(args.Timezone); name != "" {
		var err error
		if loc, err = zone.Load(name); err != nil {
			return nil, err
		}
	}
	now := time.Now().Truncate(time.Second).In(loc)
	return &Time{Unix: now.Unix(), Local: now, Timezone: loc.String()}, nil
}

// Diagnostics is what the probes said, in their order.
type Diagnostics struct {
	Findings []Finding `json:"findings"`
}

// A Finding is what one probe said.
type Finding struct {
	Topic string `json:"topic"`
	Text  string `json:"text"`
}

// String returns a line for each finding, as get_diagnostics shows them.
func (d *Diagnostics) String() string {
	lines := make([]string, len(d.Findings))
	for i, f := range d.Findings {
		lines[i] = f.Topic + ": " + f.Text
	}
	return cmp.Or(strings.Join(lines, "\n"), "The host reports nothing.")
}

// Diagnostics runs the probes. One that fails does not hide the others, so the
// only error is that ctx has ended.
func (s *Status) Diagnostics(ctx context.Context) (*Diagnostics, error) {
	findings := make([]Finding, len(s.probes))
	for i, probe := range s.probes {
		report, err := probe.Report(ctx)
		if err != nil {
			report = fmt.Sprintf("unknown (%s)", core.CodeOf(err))
		}
		findings[i] = Finding{probe.Topic, report}
	}
	if err := core.ContextError(ctx); err != nil {
		return nil, err
	}
	return &Diagnostics{Findings: findings}, nil
}

// Tools returns get_time and get_diagnostics.
func (s *Status) Tools() []core.ToolDefinition {
	return []core.ToolDefinition{
		core.NewTool(core.Spec[TimeArgs]{
			Name: "get_time", Description: "Get the current local and Unix time.", Effects: core.LocalRead(),
			Run: core.Presenting(s.Time),
		}),
		core.NewTool(core.Spec[struct{}]{
			Name: "get_diagnostics", Description: "Show this host's model, tools, sandbox, state and limits.", Effects: core.LocalRead(),
			Run: func(ctx context.Context, _ struct{}) (core.Result, error) { return core.Present(s.Diagnostics(ctx)) },
		}),
	}
}
