//go:build linux

package wholeset

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
)

// A grant is one thing that an episode may have. Those with no flags shape the world.
type grant struct {
	name string
	odds float64
	// needs is another grant that must be there too.
	needs string
	flags func(w *world) []string
}

func flags(words ...string) func(*world) []string { return func(*world) []string { return words } }

var allGrants = []grant{
	{name: "write", odds: 0.85, flags: flags("--write")},
	{name: "commands", odds: 0.85, flags: func(*world) []string {
		return []string{"--allow-cmd", "cat,cp,mv,ln,ls,rm,tee", "--allow-cmd", tools.intruder}
	}},
	{name: "undo", odds: 0.5, needs: "write", flags: func(w *world) []string { return []string{"--undo", "--undo-dir", w.base + "/undo"} }},
	{name: "shell", odds: 0.3, flags: flags("--shell")},
	{name: "ast-grep", odds: 0.3, flags: flags("--allow-cmd", "ast-grep")},
	{name: "cache", odds: 0.2, flags: func(w *world) []string { return []string{"--exec-write", w.in("data")} }},
	{name: "workspace", odds: 0.3, flags: flags("--exec-workspace")},
	{name: "toolchain", odds: 0.2, flags: flags("--toolchain", "c")},
	{name: "yield", odds: 0.2, flags: flags("--exec-yield", "5s")},
	{name: "hosts", odds: 0.3, needs: "commands", flags: func(w *world) []string {
		return []string{"--exec-host", w.web.Listener.Addr().String(), "--allow-cmd", "curl"}
	}},
	{name: "read-dir", odds: 0.3, flags: func(w *world) []string { return []string{"--read-dir", w.library} }},
	{name: "ssh", odds: 0.1, flags: flags("--ssh", "loopback")},

	{name: "hooks", odds: 0.3, flags: flags("--git-run-hooks")},
	{name: "sign", odds: 0.25, flags: flags("--git-sign")},
	{name: "filter", odds: 0.3, flags: flags("--git-filter", "plain")},
	{name: "subfolder", odds: 0.15, flags: flags("--git-subfolder")},
	{name: "worktree", odds: 0.2},
	{name: "other-owner", odds: 0.15},
	{name: "remote", odds: 0.3, needs: "write", flags: func(w *world) []string { return []string{"--git-remote", "origin=" + w.remote, "--git-push", "*"} }},
	{name: "github", odds: 0.1, flags: flags("--github")},

	{name: "net", odds: 0.3, flags: flags("--net", "--http-post", "--allow-addr", "127.0.0.1/32", "--allow-host", "127.0.0.1")},
	{name: "search", odds: 0.1, flags: func(w *world) []string { return []string{"--search", "searxng=" + w.web.URL} }},

	{name: "db", odds: 0.5, flags: func(w *world) []string {
		return []string{
			"--db", "open=sqlite:" + w.in("data/open.db"), "--db-write", "open", "--db", "hidden=sqlite:" + w.in("hidden.db"), "--db-write", "hidden",
			"--db-named-queries-only", "hidden", "--db-queries", w.in("conf/queries.toml"),
		}
	}},
	{name: "wal", odds: 0.5},

	{name: "state", odds: 0.4, flags: func(w *world) []string { return []string{"--state", w.in("conf/state.db")} }},
	{name: "model", odds: 0.6, needs: "state", flags: func(w *world) []string {
		return []string{"--model", "scripted", "--model-url", w.web.URL, "--worktree-dir", w.base + "/worktrees", "--agent-count", "1000"}
	}},
	{name: "audit", odds: 0.4, flags: func(w *world) []string { return []string{"--audit", w.in("conf/audit.log")} }},
	{name: "confirm", odds: 0.2, flags: flags("--confirm", "destructive,tainted")},
}

// grants are the names of an episode's.
type grants []string

func (g grants) has(name string) bool { return slices.Contains(g, name) }

func randomGrants(random *rand.Rand) (g grants) {
	for _, one := range allGrants {
		wanted := random.Float64() < one.odds
		possible := (one.needs == "" || g.has(one.needs)) && (one.name != "other-owner" || os.Geteuid() == 0)
		if wanted && possible {
			g = append(g, one.name)
		}
	}
	return g
}

// everyTool gives each tool, in the plainest world.
var everyTool = grants(strings.Fields("write undo remote commands shell ast-grep ssh filter github net search db state model audit"))

func (g grants) arguments(w *world) []string {
	args := []string{"--root", w.root, "--config", w.in("conf/server.toml"), "--deny-path", "/conf/queries.toml"}
	for _, one := range allGrants {
		if g.has(one.name) && one.flags != nil {
			args = append(args, one.flags(w)...)
		}
	}
	return args
}
