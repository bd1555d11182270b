package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"

	"example.com/toolports.git/cmd/toolports/internal/grants"
	"example.com/toolports.git/core"
)

type listCommand struct {
	JSON   bool         `name:"json" help:"Print the full definitions, with their schemas."`
	Grants grants.Flags `embed:""`
}

type listedTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
	Effects     core.Effects    `json:"effects"`
	Destructive bool            `json:"destructive"`
}

func (c *listCommand) Run(ctx context.Context, con *console) error {
	k, err := openFlags(ctx, &c.Grants, con)
	if err != nil {
		return err
	}
	defer k.Close()
	if c.JSON {
		var tools []listedTool
		for _, def := range k.Toolset().Tools() {
			tools = append(tools, listedTool{def.Name, def.Description, def.InputSchema, def.Effects, def.Destructive})
		}
		return printJSON(con.out, tools)
	}
	table := tabwriter.NewWriter(con.out, 0, 0, 2, ' ', 0)
	for _, def := range k.Toolset().Tools() {
		summary, _, _ := strings.Cut(def.Description, ". ")
		fmt.Fprintf(table, "%s\t%s\n", def.Name, forTerminal(con.out, strings.TrimSuffix(summary, ".")))
	}
	return table.Flush()
}
