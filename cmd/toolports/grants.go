package main

import "slices"

// grants are the flags that say what the tools may do. Each family keeps its
// own in its family_*.go file.
type grants struct {
	Workspace workspaceFlags `embed:"" group:"Workspace"`
	Git       gitFlags       `embed:"" group:"Git"`
	Web       webFlags       `embed:"" group:"Web"`
	Search    searchFlags    `embed:"" group:"Web"`
	Exec      execFlags      `embed:"" group:"Commands"`
	DB        dbFlags        `embed:"" group:"Databases"`
	Agent     agentFlags     `embed:"" group:"Agent"`

	Confirm   []string `group:"Oversight" placeholder:"WHAT" help:"Ask a person before calls that are destructive, before those that write or send once the conversation is tainted, or before a tool: destructive, tainted or its name."`
	Audit     string   `group:"Oversight" type:"path" placeholder:"FILE" help:"Append every call's events to this file as JSON Lines."`
	MaxMemory int64    `group:"Oversight" placeholder:"MIB" help:"The memory for all calls in progress. Heavy ones wait their turn. The default is 512."`
	Config    string   `group:"Oversight" type:"path" placeholder:"FILE" help:"Read flags from this TOML file, such as: write = true."`

	tokenFile string // serve's --token-file
	overMCP   bool   // the person to ask is the MCP client's user
}

// families add their tools to a host, in this order. One that is not granted
// adds nothing.
var families = []func(*host) error{
	addDecoders,
	addSQLiteDecoder,
	addFiles,
	addGit,
	addGitHub,
	addWeb,
	addSearch,
	addCommands,
	addSSH,
	addDatabases,
}

// ownFiles returns the files that belong to the server, and that no tool may see.
func (g *grants) ownFiles() []string {
	return append(slices.Concat(g.DB.hiddenFiles(), g.Agent.Store.files()), g.Config, g.Audit, g.tokenFile, cacheDir())
}
