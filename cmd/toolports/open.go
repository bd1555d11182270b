package main

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"example.com/toolports.git/cmd/toolports/internal/grants"
	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
	"example.com/toolports.git/tools-agent/ask"
	exectools "example.com/toolports.git/tools-exec"
)

// configure returns what the flags grant, with the person at the terminal as the
// one to ask. Any failure is the configuration's, so it exits as bad usage.
func configure(flags *grants.Flags, con *console) (kit.Config, error) {
	config, err := flags.Config(con.getenv)
	if err != nil {
		return config, &exit{code: exitUsage, err: err}
	}
	config.Version = version()
	config.Ask = func(context.Context, string, []string) (string, error) {
		return "", core.Errorf(core.ErrUnavailable, "there is nobody to ask: standard input is not a terminal")
	}
	if isTerminal(con.in) { // a pipe is not a person, and may be the model's
		terminal := ask.NewTerminal(con.in, con.err)
		config.Ask, config.Approver = terminal.Ask, terminal.Approve
	}
	if con.getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(flags.MaxMemoryBytes() / 4 * 3) // the rest is for what the collector does not count
	}
	return config, nil
}

// open also warns of a sandbox that is weaker than the default.
func open(ctx context.Context, config kit.Config, con *console) (*kit.Kit, error) {
	k, err := kit.Open(ctx, config)
	if errors.Is(err, exectools.ErrNoSandbox) {
		err = fmt.Errorf("%s. For the remedy, run: toolports doctor", describe(err))
	}
	if err != nil {
		return nil, &exit{code: exitUsage, err: err}
	}
	if level := k.SandboxLevel(); level != "" && level != exectools.Full {
		fmt.Fprintf(con.err, "toolports: commands run at the sandbox level %s; toolports doctor says what that leaves open\n", level)
	}
	return k, nil
}

func openFlags(ctx context.Context, flags *grants.Flags, con *console) (*kit.Kit, error) {
	config, err := configure(flags, con)
	if err != nil {
		return nil, err
	}
	return open(ctx, config, con)
}
