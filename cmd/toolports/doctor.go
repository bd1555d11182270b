package main

import (
	"context"
	"fmt"
	"slices"
	"text/tabwriter"

	"example.com/toolports.git/cmd/toolports/internal/grants"
	"example.com/toolports.git/kit"
)

type doctorCommand struct {
	JSON   bool         `name:"json" help:"Print an array of objects with topic, status and text."`
	Grants grants.Flags `embed:""`
}

func (*doctorCommand) Help() string {
	return "Give it the grants that you mean to use. It exits 1 if they will not work here."
}

func (c *doctorCommand) Run(ctx context.Context, con *console) (err error) {
	findings := c.examine(ctx, con)
	if c.JSON {
		err = printJSON(con.out, findings)
	} else {
		table := tabwriter.NewWriter(con.out, 0, 0, 2, ' ', 0)
		for _, f := range findings {
			fmt.Fprintf(table, "%s\t%s\t%s\n", f.Status, f.Topic, forTerminal(con.out, f.Text))
		}
		err = table.Flush()
	}
	if err == nil && slices.ContainsFunc(findings, func(f kit.Finding) bool { return f.Status == kit.Problem }) {
		return &exit{code: exitFailed}
	}
	return err
}

func (c *doctorCommand) examine(ctx context.Context, con *console) []kit.Finding {
	config, err := configure(&c.Grants, con)
	if err != nil {
		return []kit.Finding{{Topic: "grants", Status: kit.Problem, Text: describe(err)}}
	}
	findings := kit.Check(ctx, config)
	for i, f := range findings {
		findings[i].Text = withoutPasswords(f.Text)
	}
	return findings
}
