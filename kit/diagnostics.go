package kit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/status"
)

// report adds a family's line to get_diagnostics. None may show a path, an address or a key.
func (s *site) report(topic string, text func(context.Context) (string, error)) {
	s.reports = append(s.reports, status.Probe{Topic: topic, Report: text})
}

func fixed(text string) func(context.Context) (string, error) {
	return func(context.Context) (string, error) { return text, nil }
}

// openDiagnostics comes after the families that report.
func (s *site) openDiagnostics(context.Context) ([]core.ToolDefinition, error) {
	config := s.config
	zone, err := config.Agent.zone()
	if err != nil {
		return nil, err
	}
	sandbox := "no commands are granted"
	if level := s.sandboxLevel(); level != "" {
		sandbox = "level " + string(level)
	}
	reporter, err := status.New(status.Options{Timezone: zone.String(), Probes: slices.Concat([]status.Probe{
		{Topic: "version", Report: fixed(cmp.Or(config.Version, "unknown"))},
		{Topic: "model for child agents", Report: fixed(config.Agent.Children.describe())},
		{Topic: "tools", Report: s.reportTools},
		{Topic: "sandbox", Report: fixed(sandbox)},
		{Topic: "needs approval", Report: fixed(cmp.Or(strings.Join(config.Confirm, ", "), "nothing"))},
		{Topic: "rate", Report: fixed(config.describeRate())},
	}, s.reports)})
	if err != nil {
		return nil, err
	}
	return reporter.Tools(), nil
}

// reportTools lists the caller's, which for a child agent are fewer than the kit's.
func (s *site) reportTools(ctx context.Context) (string, error) {
	var names []string
	for _, def := range cmp.Or(core.ToolsetFrom(ctx), s.set).AllTools() {
		names = append(names, def.Name)
	}
	return strings.Join(names, " "), nil
}

func (c *Children) describe() string {
	if c.Runner != nil {
		return "the host's"
	}
	return cmp.Or(c.Model.Name, "none")
}

func (c *Config) describeRate() string {
	switch {
	case c.Limiter != nil:
		return "the host's"
	case c.Rate == Rate{}:
		return "no limit"
	}
	// Go writes an hour as 1h0m0s.
	period := strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(c.Rate.Period.String())
	return fmt.Sprintf("%d/%s for each tool", c.Rate.Calls, period)
}
