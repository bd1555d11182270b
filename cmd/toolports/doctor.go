package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
)

// checks are what doctor runs, in this order. Each gets a host that has only its
// workspace open, and must work whether or not its family is granted.
var checks = []func(*host) []finding{
	checkSandbox,
	checkGit,
	checkGitHub,
	checkDatabases,
	checkState,
}

// A finding is one line of the doctor's report. Its text says what to do.
type finding struct {
	Topic  string `json:"topic"`
	Status string `json:"status"`
	Text   string `json:"text"`
}

const (
	statusOK      = "ok"
	statusNote    = "note"    // a limit, or something missing that these grants do not need
	statusProblem = "problem" // these grants will not work
)

func problem(topic string, err error) finding { return finding{topic, statusProblem, message(err)} }

// outcome reports the error, or else the text.
func outcome(topic, text string, err error) finding {
	if err != nil {
		return problem(topic, err)
	}
	return finding{topic, statusOK, text}
}

type doctorCommand struct {
	JSON   bool   `name:"json" help:"Print an array of objects with topic, status and text."`
	Grants grants `embed:""`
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
	if err == nil && slices.ContainsFunc(findings, func(f finding) bool { return f.Status == statusProblem }) {
		return &exit{code: exitFailed}
	}
	return err
}

func (c *doctorCommand) examine(ctx context.Context, con *console) []finding {
	quiet := *con
	quiet.err = io.Discard
	h := &host{ctx: ctx, grants: &c.Grants, con: &quiet}
	defer h.Close()
	if err := openWorkspace(h); err != nil {
		return []finding{problem("workspace", err)}
	}
	findings := []finding{{"workspace", statusOK, h.root}}
	for _, check := range checks {
		findings = append(findings, check(h)...)
	}

	// Last comes what serve would do.
	whole := &host{ctx: ctx, grants: &c.Grants, con: &quiet}
	defer whole.Close()
	if err := whole.build(); err != nil {
		return append(findings, problem("grants", err))
	}
	return append(findings, finding{"grants", statusOK, fmt.Sprint(len(whole.set.Tools()), " tools")})
}
