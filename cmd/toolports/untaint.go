package main

import (
	"context"
	"fmt"

	"example.com/toolports.git/cmd/toolports/internal/grants"
)

type untaintCommand struct {
	Grants grants.Flags `embed:""`
}

func (*untaintCommand) Help() string {
	return `Give it the server's own flags or --config. Use it only once the model no longer has the untrusted content, as after starting a new chat. Running servers notice at their next call.`
}

func (c *untaintCommand) Run(ctx context.Context, con *console) error {
	if c.Grants.Agent.Store.State == "" {
		return usageError("untaint needs --state; without one, a server forgets its taint when it ends")
	}
	k, err := openFlags(ctx, &c.Grants, con)
	if err != nil {
		return err
	}
	defer k.Close()
	if err := k.Toolset().Untaint(ctx, c.Grants.Conversation()); err != nil {
		return err
	}
	fmt.Fprintln(con.out, "the conversation is not tainted")
	return nil
}
