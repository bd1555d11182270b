package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"example.com/toolports.git/cmd/toolports/internal/grants"
	"example.com/toolports.git/kit"
	"example.com/toolports.git/tools-agent/cron"
)

type cronCommand struct {
	Run cronRunCommand `cmd:"" help:"Print each schedule's action when it is due, as JSON Lines."`
}

type cronRunCommand struct {
	Store  grants.Store `embed:""`
	Once   bool         `help:"Print what is due now, and exit."`
	Config string       `type:"path" placeholder:"FILE" help:"Read flags from this TOML file."`
}

func (*cronRunCommand) Help() string {
	return `Each line has id, schedule, action, due, attempt, conversation and tainted. Any number of these can run on one store, and each firing goes to one. After a crash a line can come again, with the same id.`
}

func (c *cronRunCommand) Run(ctx context.Context, con *console) error {
	if c.Store.State == "" {
		return usageError("cron run needs --state")
	}
	path := kit.StatePath(c.Store.Address())
	if _, err := os.Stat(path); path != "" && errors.Is(err, os.ErrNotExist) {
		return usageError("--state: there is no store at %s; check the path, or make the store first with serve or call", path)
	}
	st, err := kit.OpenStore(ctx, c.Store.Address())
	if err != nil {
		return &exit{code: exitUsage, err: err}
	}
	defer st.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var unwritable error
	fire := func(_ context.Context, firing cron.Firing) error {
		unwritable = printJSON(con.out, firing)
		if unwritable != nil {
			stop()
		}
		return unwritable
	}
	schedules, err := cron.New(st.Store, cron.Options{Namespace: c.Store.Namespace, OnError: func(err error) { fmt.Fprintln(con.err, "toolports:", err) }})
	if err != nil {
		return err
	}
	if c.Once {
		_, err = schedules.RunDue(ctx, fire)
		return err
	}
	schedules.Run(ctx, fire)
	return unwritable
}
