package starter

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// A server is how a client starts toolports.
type server struct {
	Type    string   `json:"type,omitempty" toml:"-"`
	Command string   `json:"command" toml:"command"`
	Args    []string `json:"args" toml:"args"`
}

// jsonClients say where each keeps the user's servers. A project's own list would be the agent's to change.
var jsonClients = map[string]string{
	"claude-desktop": "Add this to claude_desktop_config.json (Settings, Developer, Edit Config), and restart Claude Desktop:",
	"cursor":         "Add this to ~/.cursor/mcp.json:",
	"gemini":         "Add this to ~/.gemini/settings.json:",
	"vscode":         "Add this to the mcp.json that the command \"MCP: Open User Configuration\" opens:",
}

// SetUp tells the user how to make a client start program with the configuration in file.
func SetUp(client, program, file string) string {
	s := server{Command: program, Args: []string{"serve", "--config", file}}
	key := "mcpServers"
	switch client {
	case "claude-code":
		return "For Claude Code, run this in the project:\n\n  claude mcp add toolports -- " + quoted(program) + " serve --config " + quoted(file) + "\n"
	case "codex":
		text, _ := toml.Marshal(s) // text always encodes
		return "Add this to ~/.codex/config.toml:\n\n[mcp_servers.toolports]\n" + string(text)
	case "vscode":
		key, s.Type = "servers", "stdio"
	}
	text, _ := json.MarshalIndent(map[string]map[string]server{key: {"toolports": s}}, "", "  ") // text always encodes
	return jsonClients[client] + "\n\n" + string(text) + "\n"
}

// quoted returns a word as a shell must be given it.
func quoted(word string) string {
	if regexp.MustCompile(`^[\w./@+-]+$`).MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
