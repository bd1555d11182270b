//go:build linux

package wholeset

import (
	"context"
	"encoding/json"
	"log"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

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

func (h host) in(rel string) string { return h.Root + "/" + rel }

// config gives what the flags of allGrants give.
func (h host) config() kit.Config {
	c := kit.Config{
		Root: h.Root, Hide: []string{h.in("conf/server.toml"), h.in("conf/queries.toml")},
		Ask: mcptools.Ask, Approver: mcptools.Approve,
		// A Go host's own rule, where the binary has a glob.
		Paths: must(core.NewPathPolicy(core.PathRules{Deny: []string{"/secret"}})),
	}
	for _, one := range allGrants {
		if h.Grants.has(one.name) && one.flags != nil {
			hostGrants[one.name](h, &c)
		}
	}
	return c
}

func TestAGoHostHasEveryGrant(t *testing.T) {
	for _, one := range allGrants {
		if one.flags != nil && hostGrants[one.name] == nil {
			t.Errorf("hostGrants does not give %s", one.name)
		}
	}
}

var hostGrants = map[string]func(host, *kit.Config){
	"write": func(_ host, c *kit.Config) { c.Write = true },
	"commands": func(h host, c *kit.Config) {
		c.Commands.Allow = append(c.Commands.Allow, "cat", "cp", "mv", "ln", "ls", "rm", "tee", h.Intruder)
	},
	"undo":      func(h host, c *kit.Config) { c.Undo = kit.Undo{Record: true, Dir: h.Base + "/undo"} },
	"shell":     func(_ host, c *kit.Config) { c.Commands.InSandbox = shellTools },
	"ast-grep":  func(_ host, c *kit.Config) { c.Commands.Allow = append(c.Commands.Allow, "ast-grep") },
	"cache":     func(h host, c *kit.Config) { c.Commands.WriteDirs = []string{h.in("data")} },
	"workspace": func(_ host, c *kit.Config) { c.Commands.Workspace = true },
	"toolchain": func(_ host, c *kit.Config) { c.Commands.Toolchains = append(c.Commands.Toolchains, "c") },
	"yield":     func(_ host, c *kit.Config) { c.Commands.Yield = 5 * time.Second },
	"hosts": func(h host, c *kit.Config) {
		c.Commands.Hosts = []string{strings.TrimPrefix(h.URL, "http://")}
		c.Commands.Allow = append(c.Commands.Allow, "curl")
	},
	"read-dir":  func(h host, c *kit.Config) { c.ReadDirs = []string{h.Base + "/lib"} },
	"ssh":       func(_ host, c *kit.Config) { c.Commands.SSH = []string{"loopback"} },
	"hooks":     func(_ host, c *kit.Config) { c.Git.Hooks = true },
	"sign":      func(_ host, c *kit.Config) { c.Git.Sign = true },
	"filter":    func(_ host, c *kit.Config) { c.Git.Filters = []string{"plain"} },
	"subfolder": func(_ host, c *kit.Config) { c.Git.Subfolder = true },
	"remote": func(h host, c *kit.Config) {
		c.Git.Remotes, c.Git.Push = []string{"origin=" + h.Base + "/remote.git"}, []string{"*"}
	},
	"github": func(_ host, c *kit.Config) { c.Git.GitHub = true },
	"net": func(_ host, c *kit.Config) {
		c.Web = kit.Web{Get: true, Post: true, AllowHosts: []string{"127.0.0.1"}, AllowAddrs: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}}
	},
	"search": func(h host, c *kit.Config) { c.Search = []searchtools.Provider{{Kind: "searxng", BaseURL: h.URL}} },
	"db": func(h host, c *kit.Config) {
		c.Databases.List = []kit.Database{
			{Name: "open", URL: "sqlite:" + h.in("data/open.db"), Write: true},
			{Name: "hidden", URL: "sqlite:" + h.in("hidden.db"), Write: true, NamedQueriesOnly: true},
		}
		c.Databases.Queries = []dbtools.NamedQuery{
			{Name: "public_rows", Description: "Reads.", Database: "hidden", SQL: "SELECT v FROM public"},
			{Name: "add_row", Description: "Writes.", Database: "hidden", SQL: "INSERT INTO public VALUES (:value)", Write: true, Params: []dbtools.NamedParam{{Name: "value"}}},
		}
	},
	"state": func(h host, c *kit.Config) { c.Agent.State = h.in("conf/state.db") },
	"model": func(h host, c *kit.Config) {
		c.Agent.Children = kit.Children{Model: kit.Model{Name: "scripted", URL: h.URL}, WorktreeDir: h.Base + "/worktrees", MaxChildren: 1000}
	},
	"audit":   func(h host, c *kit.Config) { c.Audit = h.in("conf/audit.log") },
	"confirm": func(_ host, c *kit.Config) { c.Confirm = []string{"destructive", "tainted"} },
}

func shellTools(sandbox *exectools.Sandbox) ([]core.ToolDefinition, error) {
	return must(shell.New(sandbox, shell.Options{})).Tools(), nil
}
