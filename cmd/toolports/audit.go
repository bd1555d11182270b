package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"

	"example.com/toolports.git/core"
)

// An auditLog is the --audit file. Each event is one append, so several
// processes can share it. While it cannot be written, no call runs.
type auditLog struct {
	*os.File
	failing atomic.Bool
}

func openAudit(h *host) error {
	if h.grants.Audit == "" {
		return nil
	}
	file, err := os.OpenFile(h.grants.Audit, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return fmt.Errorf("--audit: %w", err)
	}
	log := &auditLog{File: file}
	h.closers, h.policies = append(h.closers, log), append(h.policies, log)
	h.options.OnToolCall = core.LogEvents(slog.New(slog.NewJSONHandler(log, nil)).With("pid", os.Getpid()))
	return nil
}

func (a *auditLog) Write(p []byte) (int, error) {
	n, err := a.File.Write(p)
	a.failing.Store(err != nil)
	return n, err
}

// Decide comes just after the call's first event was written, or was not.
func (a *auditLog) Decide(context.Context, core.Request) core.Decision {
	if a.failing.Load() {
		return core.Decision{Verdict: core.Deny, Reason: "the audit file cannot be written"}
	}
	return core.Decision{Verdict: core.Allow}
}
