package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"example.com/toolports.git/tools-agent/memory"
	"example.com/toolports.git/tools-agent/status"
)

// probes are the lines of get_diagnostics. None shows a path, an address or a key.
func (h *host) probes() []status.Probe {
	flags := &h.grants.Agent
	fixed := func(topic, text string) status.Probe {
		return status.Probe{Topic: topic, Report: func(context.Context) (string, error) { return text, nil }}
	}
	rate := "no limit"
	if flags.Rate != "" {
		rate = flags.Rate + " for each tool"
	}
	probes := []status.Probe{
		fixed("version", version()),
		fixed("model for child agents", cmp.Or(flags.Model.Model, "none")),
		{Topic: "tools", Report: h.reportTools},
		{Topic: "sandbox", Report: h.reportSandbox},
		{Topic: "git", Report: h.reportGit},
		fixed("needs approval", cmp.Or(strings.Join(h.grants.Confirm, ", "), "nothing")),
		fixed("rate", rate),
	}
	if h.agent.store == nil {
		return append(probes, fixed("state", "none, so no journal, memory or schedules"))
	}
	return append(probes,
		status.Probe{Topic: "state", Report: h.reportState},
		status.Probe{Topic: "memory", Report: h.reportMemory},
		status.Probe{Topic: "schedules", Report: h.reportSchedules})
}

func (h *host) reportTools(context.Context) (string, error) {
	var names []string
	for _, def := range h.set.Tools() {
		names = append(names, def.Name)
	}
	return strings.Join(names, " "), nil
}

func (h *host) reportSandbox(context.Context) (string, error) {
	if h.commandLevel == "" {
		return "no commands are granted", nil
	}
	return "level " + h.commandLevel, nil
}

func (h *host) reportState(ctx context.Context) (string, error) {
	engine := "SQLite"
	if h.grants.Agent.Store.path() == "" {
		engine = "PostgreSQL"
	}
	calls, err := h.agent.store.Interrupted(ctx)
	mine := 0
	for _, call := range calls {
		if call.Conversation == h.grants.Agent.Conversation {
			mine++
		}
	}
	return fmt.Sprintf("%s; interrupted calls in this conversation: %d", engine, mine), err
}

func (h *host) reportMemory(ctx context.Context) (string, error) {
	facts, err := h.agent.memory.List(ctx, memory.ListArgs{})
	return fmt.Sprint("facts: ", len(facts)), err
}

func (h *host) reportSchedules(ctx context.Context) (string, error) {
	all, err := h.agent.schedules.List(ctx)
	if len(all) == 0 {
		return "none", err
	}
	report := fmt.Sprintf("%d, the next at %s", len(all), all[0].Next.In(h.agent.zone).Format(time.RFC3339))
	if time.Since(all[0].Next) > time.Minute {
		report += ", which is overdue: the scheduler may not be running"
	}
	return report, nil
}

// checkState opens the store, and lists the calls whose outcome is unknown.
func checkState(h *host) []finding {
	const maxListed = 20
	flags := &h.grants.Agent.Store
	if flags.State == "" {
		return []finding{{"state", statusNote, "no --state, so a retried call runs again, and there is no memory, todo or cron"}}
	}
	if flags.isNew() {
		return []finding{{"state", statusOK, "a new store at " + flags.path()}}
	}
	st, err := flags.open(h.ctx)
	if err != nil {
		return []finding{{"state", statusProblem, withoutPasswords(message(err))}}
	}
	defer st.Close()
	calls, err := st.Interrupted(h.ctx)
	findings := []finding{outcome("state", fmt.Sprintf("the store is sound; interrupted calls: %d", len(calls)), err)}
	for _, call := range calls[max(len(calls)-maxListed, 0):] {
		text := fmt.Appendf(nil, "%s, id %q in the conversation %q, began at %s", call.Tool, call.ID, call.Conversation, call.Started.Format(time.RFC3339))
		for _, r := range call.Resources {
			text = fmt.Appendf(text, "; check the %s %q", r.Kind, r.Name)
		}
		findings = append(findings, finding{"interrupted call", statusNote, string(text)})
	}
	return findings
}
