package main

import (
	"context"
	"errors"
	"io"
	"slices"

	"example.com/toolports.git/core"
)

// A host is the families that the grants switch on, wired together.
type host struct {
	ctx    context.Context
	grants *grants
	con    *console

	// root is the workspace's absolute path, and paths the one policy for it.
	root  string
	paths core.PathPolicy
	// decoders render binary formats, in files and in fetched documents alike.
	decoders []core.Decoder

	// The families fill these in.
	tools    []core.ToolDefinition
	policies []core.Policy
	options  core.Options
	closers  []io.Closer
	agent    agentState
	// commandLevel is the sandbox level of the model's commands, if it has any.
	commandLevel string

	set *core.Toolset
}

// open builds the Toolset. Any failure is the configuration's, so it exits as
// bad usage.
func (g *grants) open(ctx context.Context, con *console) (*host, error) {
	h := &host{ctx: ctx, grants: g, con: con}
	if err := h.build(); err != nil {
		h.Close()
		return nil, &exit{code: exitUsage, err: err}
	}
	return h, nil
}

func (h *host) build() (err error) {
	if err := h.run(slices.Concat([]func(*host) error{openWorkspace, openBudget, openAudit, openOversight, openState}, families)...); err != nil {
		return err
	}
	h.options.Policy = alsoAsGet(core.Policies(h.policies...))
	if h.set, err = core.NewToolset(h.options, h.tools); err != nil {
		return err
	}
	return h.run(addAgentTools, checkConfirmed)
}

func (h *host) run(steps ...func(*host) error) error {
	for _, step := range steps {
		if err := step(h); err != nil {
			return err
		}
	}
	return nil
}

type family interface {
	Tools() []core.ToolDefinition
	io.Closer
}

// add takes in a family's tools, and closes it with the host.
func (h *host) add(f family) {
	h.tools, h.closers = append(h.tools, f.Tools()...), append(h.closers, f)
}

// Close closes the families, the last one first.
func (h *host) Close() error {
	var errs []error
	for _, c := range slices.Backward(h.closers) {
		errs = append(errs, c.Close())
	}
	return errors.Join(errs...)
}
