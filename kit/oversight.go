package kit

import (
	"context"
	"fmt"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit/internal/audit"
	"example.com/toolports.git/tools-agent/ask"
)

// The values of [Config.Confirm] that are not tools.
const (
	confirmDestructive = "destructive"
	confirmTainted     = "tainted"
)

// A Rate is so many calls in each period. The zero value is no limit.
type Rate struct {
	Calls  int
	Period time.Duration
}

// openOversight settles who judges each call, and who is told of it.
func (s *site) openOversight(context.Context) error {
	config := s.config
	var policies []core.Policy
	s.options.OnToolCall = config.OnToolCall
	if config.Audit != "" {
		log, err := audit.Open(config.Audit)
		if err != nil {
			return invalid("--audit: %w", err)
		}
		s.closeLater(log)
		s.audit = log
		policies = append(policies, log)
		s.options.OnToolCall = func(ctx context.Context, event core.ToolCallEvent) {
			log.Record(ctx, event)
			if config.OnToolCall != nil {
				config.OnToolCall(ctx, event)
			}
		}
	}
	for _, what := range config.Confirm {
		switch what {
		case confirmDestructive:
			policies = append(policies, core.ConfirmDestructive())
		case confirmTainted:
			policies = append(policies, core.ConfirmTainted())
		default:
			policies = append(policies, core.ConfirmTools(what))
		}
	}
	if config.Policy != nil {
		policies = append(policies, config.Policy)
	}
	s.options.Policy = s.judgingURLs(core.Policies(policies...))
	return nil
}

func (s *site) openLimiter(context.Context) (err error) {
	rate := s.config.Rate
	switch {
	case rate == Rate{}:
		s.options.Limiter = s.config.Limiter
	case s.config.Limiter != nil:
		return invalid("give either Rate or Limiter")
	case s.store == nil:
		s.options.Limiter, err = core.NewLimiter(rate.Calls, rate.Period)
	default:
		s.options.Limiter, err = s.store.Limiter(rate.Calls, rate.Period)
		// The rate is in the key, or what was spent at a slow one would block a fast one.
		s.options.LimitKey = func(req core.Request) string {
			return fmt.Sprintf("%s/%s %d/%v", s.config.Agent.Namespace, req.Call.Tool, rate.Calls, rate.Period)
		}
	}
	return err
}

func (s *site) openAsk(context.Context) ([]core.ToolDefinition, error) {
	transport := s.config.Ask
	if transport == nil {
		transport = func(context.Context, string, []string) (string, error) {
			return "", core.Errorf(core.ErrUnavailable, "there is nobody to ask")
		}
	}
	asker, err := ask.New(transport, ask.Options{})
	if err != nil {
		return nil, err
	}
	return asker.Tools(), nil
}
