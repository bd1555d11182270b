package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"example.com/toolports.git/cmd/toolports/internal/starter"
	"example.com/toolports.git/kit"
)

type initCommand struct {
	Root   string `type:"path" placeholder:"DIR" help:"The project. The default is the current directory."`
	Output string `type:"path" placeholder:"FILE" help:"Where to write, outside the project. The default is in your configuration folder."`
	Client string `enum:"claude-code,claude-desktop,codex,cursor,vscode,gemini" default:"claude-code" placeholder:"NAME" help:"Whose set-up to print: claude-code (the default), claude-desktop, codex, cursor, vscode or gemini."`
}

func (*initCommand) Help() string {
	return "It grants writing, the project's toolchains, and the registries that your own settings name. It tries each language server and debugger in a read-only sandbox with no network, runs nothing of the project's outside that, and never overwrites a file."
}

func (c *initCommand) Run(ctx context.Context, con *console) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	plan, err := starter.Examine(ctx, cmp.Or(c.Root, "."), c.Output)
	if exists, ok := errors.AsType[starter.ExistsError](err); ok {
		// Whoever runs init again most likely wants this, as for a second client.
		fmt.Fprintln(con.out, forTerminal(con.out, starter.SetUp(c.Client, program, exists.File)))
	}
	if err != nil {
		return &exit{code: exitUsage, err: err}
	}
	if err := plan.Write(); err != nil {
		return err
	}
	report := fmt.Sprintf("Wrote %s\n\n%s", plan.File, plan.Summary())
	findings := kit.Check(ctx, kit.Config{Root: plan.Root})
	if i := slices.IndexFunc(findings, func(f kit.Finding) bool { return f.Topic == "sandbox remedy" }); i >= 0 {
		report += "\nThis system does not give the full sandbox, which the configuration needs.\n" + findings[i].Text + "\n"
	}
	_, err = fmt.Fprint(con.out, forTerminal(con.out, report+"\n"+starter.SetUp(c.Client, program, plan.File)))
	return err
}
