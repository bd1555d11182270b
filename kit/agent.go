package kit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // a static binary may run where the system has no zones

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/bank"
	"example.com/toolports.git/tools-agent/cron"
	"example.com/toolports.git/tools-agent/macro"
	"example.com/toolports.git/tools-agent/memory"
	"example.com/toolports.git/tools-agent/store"
	"example.com/toolports.git/tools-agent/todo"
)

// Agent grants the agent's own state.
type Agent struct {
	// State is a SQLite file or a postgres:// URL. It gives the journal, memory, the
	// bank, todo, cron and user tools (--state).
	State string
	// Store takes the place of State for kits that share one store's connections. It
	// needs a Namespace, and the host closes it.
	Store *Store
	// Namespace keeps this kit's records apart from those of the others that share
	// the store (--namespace). Give every one of them its own.
	Namespace string
	// Timezone is the IANA zone for get_time and cron_set (--timezone). The default
	// is the system's.
	Timezone string
	// Children, with State, gives agent and job.
	Children Children
}

// zone finds the system's by name, since a schedule stores the name.
func (a *Agent) zone() (*time.Location, error) {
	if a.Timezone != "" {
		zone, err := time.LoadLocation(a.Timezone)
		if err != nil || !isNamed(zone) {
			return nil, invalid("--timezone %s is not an IANA zone such as Europe/Paris", a.Timezone)
		}
		return zone, nil
	}
	name := strings.TrimPrefix(os.Getenv("TZ"), ":")
	if name == "" {
		name, _ = os.Readlink("/etc/localtime")
	}
	if _, rest, ok := strings.Cut(name, "zoneinfo/"); ok {
		name = rest
	}
	if zone, err := time.LoadLocation(name); err == nil && isNamed(zone) {
		return zone, nil
	}
	return time.UTC, nil
}

// isNamed is false for a zone that means something else on each host.
func isNamed(zone *time.Location) bool { return zone != time.Local && zone.String() != "localtime" }

// openRecords gives memory, the bank, the plan and schedules.
func (s *site) openRecords(context.Context) ([]core.ToolDefinition, error) {
	if s.store == nil {
		s.report("state", fixed("none, so no journal, memory or schedules"))
		return nil, nil
	}
	zone, err := s.config.Agent.zone()
	if err != nil {
		return nil, err
	}
	namespace := s.config.Agent.Namespace
	facts, memoryErr := memory.New(s.store, memory.Options{Namespace: namespace})
	memories, bankErr := bank.New(s.store, bank.Options{Namespace: namespace})
	plans, todoErr := todo.New(s.store, todo.Options{})
	schedules, cronErr := cron.New(s.store, cron.Options{Namespace: namespace, Timezone: zone.String()})
	if err := errors.Join(memoryErr, bankErr, todoErr, cronErr); err != nil {
		return nil, err
	}
	s.report("state", s.reportStore)
	s.report("memory", func(ctx context.Context) (string, error) {
		all, err := facts.List(ctx, memory.ListArgs{})
		held, countErr := memories.Count(ctx)
		return fmt.Sprintf("facts: %d; retained: %d", len(all), held), errors.Join(err, countErr)
	})
	s.report("schedules", func(ctx context.Context) (string, error) { return reportSchedules(ctx, schedules, zone) })
	return slices.Concat(facts.Tools(), memories.Tools(), plans.Tools(), schedules.Tools()), nil
}

func (s *site) reportStore(ctx context.Context) (string, error) {
	engine := "SQLite"
	if StatePath(s.config.Agent.state()) == "" {
		engine = "PostgreSQL"
	}
	calls, err := s.store.Interrupted(ctx)
	mine := slices.DeleteFunc(calls, func(call store.InterruptedCall) bool { return call.Conversation != core.CallFrom(ctx).Conversation })
	return fmt.Sprintf("%s; interrupted calls in this conversation: %d", engine, len(mine)), err
}

func reportSchedules(ctx context.Context, schedules *cron.Schedules, zone *time.Location) (string, error) {
	all, err := schedules.List(ctx)
	if len(all) == 0 {
		return "none", err
	}
	text := fmt.Sprintf("%d, the next at %s", len(all), all[0].Next.In(zone).Format(time.RFC3339))
	if time.Since(all[0].Next) > time.Minute {
		text += ", which is overdue: the scheduler may not be running"
	}
	return text, nil
}

// openMacros comes last, since a user tool's steps may be any other tool.
func (s *site) openMacros(ctx context.Context) ([]core.ToolDefinition, error) {
	if s.store == nil {
		return nil, nil
	}
	macros, err := macro.New(ctx, s.store, s.set, macro.Options{
		Namespace: s.config.Agent.Namespace, Reserved: slices.Concat(toolNames(), s.seen), Offer: s.config.offers, Refresh: 2 * time.Second,
		Unlisted: s.config.Eval.CodeMode,
	})
	if err != nil {
		return nil, err
	}
	s.closeLater(macros)
	stored, err := macros.List(ctx)
	for _, m := range stored {
		s.seen = append(s.seen, m.Name)
	}
	return macros.Tools(), err
}
