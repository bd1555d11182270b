//go:build linux

package wholeset

import (
	"context"
	"encoding/json"
	"log"
	"net/netip"
	"os"
	"testing"

	mcptools "example.com/toolports.git/adapters/mcp"
	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
	dbtools "example.com/toolports.git/tools-db"
	exectools "example.com/toolports.git/tools-exec"
	"example.com/toolports.git/tools-exec/shell"
	searchtools "example.com/toolports.git/tools-search"
)

// hostCommand makes the test binary a Go host over kit, in place of the toolports
// binary. It is a process of its own, so that the faults hit only it.
const hostCommand = "host-on-kit"

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == hostCommand {
		var h host
		check(json.Unmarshal([]byte(os.Args[2]), &h))
		if err := h.serve(context.Background()); err != nil {
			log.Fatal(err)
		}
		return
	}
	m.Run()
}

// A host is what the process needs to know of its episode.
type host struct {
	Grants                    grants
	Base, Root, URL, Intruder string
}

func (e *episode) command() []string {
	if !e.onKit {
		return append([]string{tools.binary, "serve"}, e.grants.arguments(e.world)...)
	}
	h := host{Grants: e.grants, Base: e.base, Root: e.root, URL: e.web.URL, Intruder: tools.intruder}
	return []string{must(os.Executable()), hostCommand, string(must(json.Marshal(h)))}
}

func (h host) serve(ctx context.Context) error {
	k, err := kit.Open(ctx, h.config())
	if err != nil {
		return err
	}
	defer k.Close()
	server := must(mcptools.NewServer(k.Toolset(), mcptools.Options{}))
	defer server.Close()
	return server.ServeStdio(ctx)
}

// config gives what the flags of allGrants give.
func (h host) config() kit.Config {
	has, in := h.Grants.has, func(rel string) string { return h.Root + "/" + rel }
	c := kit.Config{
		Root: h.Root, Write: has("write"), Hide: []string{in("conf/server.toml"), in("conf/queries.toml")},
		Git: kit.Git{Hooks: has("hooks"), Sign: has("sign"), Subfolder: has("subfolder"), GitHub: has("github")},
		Ask: mcptools.Ask, Approver: mcptools.Approve,
		// A Go host's own rule, where the binary has a glob.
		Paths: must(core.NewPathPolicy(core.PathRules{Deny: []string{"/secret"}})),
	}
	for name, grant := range map[string]func(){
		"commands": func() {
			c.Commands.Allow = append(c.Commands.Allow, "cat", "cp", "mv", "ln", "ls", "rm", "tee", h.Intruder)
		},
		"ast-grep": func() { c.Commands.Allow = append(c.Commands.Allow, "ast-grep") },
		"shell":    func() { c.Commands.InSandbox = shellTools },
		"cache":    func() { c.Commands.WriteDirs = []string{in("data")} },
		"ssh":      func() { c.Commands.SSH = []string{"loopback"} },
		"filter":   func() { c.Git.Filters = []string{"plain"} },
		"net": func() {
			c.Web = kit.Web{Get: true, Post: true, AllowHosts: []string{"127.0.0.1"}, AllowAddrs: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}}
		},
		"search": func() { c.Search = []searchtools.Provider{{Kind: "searxng", BaseURL: h.URL}} },
		"db": func() {
			c.Databases.List = []kit.Database{
				{Name: "open", URL: "sqlite:" + in("data/open.db"), Write: true},
				{Name: "hidden", URL: "sqlite:" + in("hidden.db"), Write: true, NamedQueriesOnly: true},
			}
			c.Databases.Queries = []dbtools.NamedQuery{
				{Name: "public_rows", Description: "Reads.", Database: "hidden", SQL: "SELECT v FROM public"},
				{Name: "add_row", Description: "Writes.", Database: "hidden", SQL: "INSERT INTO public VALUES (:value)", Write: true, Params: []dbtools.NamedParam{{Name: "value"}}},
			}
		},
		"state": func() { c.Agent.State = in("conf/state.db") },
		"model": func() {
			c.Agent.Children = kit.Children{Model: kit.Model{Name: "scripted", URL: h.URL}, WorktreeDir: h.Base + "/worktrees", MaxChildren: 1000}
		},
		"audit":   func() { c.Audit = in("conf/audit.log") },
		"confirm": func() { c.Confirm = []string{"destructive", "tainted"} },
	} {
		if has(name) {
			grant()
		}
	}
	return c
}

func shellTools(sandbox *exectools.Sandbox) ([]core.ToolDefinition, error) {
	return must(shell.New(sandbox, shell.Options{})).Tools(), nil
}
