package starter

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// noHost is a name that never resolves. As the only allowed host, it leaves http_get
// nothing but the sandbox's own servers.
const noHost = "none.invalid"

// A grant is one part of the file, and one line of the summary.
type grant struct {
	says     string
	settings []string
}

// setting returns a line of TOML.
func setting(key string, value any) string {
	line, _ := toml.Marshal(map[string]any{key: value}) // text and lists of text always encode
	return strings.TrimSpace(string(line))
}

func (p *Plan) grants() []grant {
	all := []grant{{"read and change " + p.Root + ", apart from .git, .env, keys and the like", []string{setting("root", p.Root), "write = true"}}}
	all = append(all, grant{"take back what its calls and commands have changed, from copies in ~/.local/state/toolports", []string{"undo = true"}})
	if len(p.toolchains) > 0 {
		all = append(all, grant{"run the project's own programs and these toolchains, in a sandbox with caches of its own: " + strings.Join(p.toolchains, ", "), []string{setting("toolchain", p.toolchains)}})
	} else {
		all = append(all, grant{"run the project's own programs in a sandbox; no toolchain was found", []string{"exec-workspace = true"}})
	}
	if len(p.code.LSP) > 0 {
		all = append(all, grant{"ask your language servers about the code, in a read-only sandbox: " + strings.Join(p.code.LSP, ", "), []string{setting("lsp", p.code.LSP)}})
	}
	if len(p.code.Debug) > 0 {
		all = append(all, grant{"run the project's programs under your debuggers: " + strings.Join(p.code.Debug, ", "), []string{setting("debug", p.code.Debug)}})
	}
	if len(p.hosts) > 0 {
		all = append(all, grant{"let commands download from, and so also send to, your toolchains' registries: " + strings.Join(p.hosts, ", "), []string{setting("exec-host", p.hosts)}})
	}
	if len(p.addresses) > 0 {
		all = append(all, grant{"reach those registries at addresses that are not public: " + strings.Join(p.addresses, ", "), []string{setting("allow-addr", p.addresses)}})
	}
	return append(all,
		grant{"ask you, once, about any other host that a command tries", []string{"exec-ask-hosts = true"}},
		grant{"move a command to the background after 45 s, before a client gives up on it", []string{"exec-yield = '45s'"}},
		grant{"fetch pages from the servers that it starts, and from no site until allow-host names it", []string{"net = true", setting("allow-host", []string{noHost})}},
	)
}

func (p *Plan) text() string {
	var text strings.Builder
	text.WriteString("# What an agent may do in one project. Each key is a flag of \"toolports serve --help\".\n")
	for _, g := range p.grants() {
		fmt.Fprintf(&text, "\n# It may %s.\n%s\n", strings.Join(strings.Fields(g.says), " "), strings.Join(g.settings, "\n"))
	}
	for _, g := range p.offers() {
		fmt.Fprintf(&text, "\n# %s\n# %s\n", g.says, strings.Join(g.settings, "\n# "))
	}
	return text.String()
}

// offers are the grants that people most often add, which the file has as comments.
func (p *Plan) offers() (all []grant) {
	if p.repository != "" && p.repository != p.Root {
		all = append(all, grant{"Give it the git tools, for this folder of the repository.", []string{"git-subfolder = true"}})
	}
	if p.repository != "" {
		all = append(all, grant{"Let it fetch, and push its own branches, with your credentials. It never forces or deletes.", []string{"git-remote = ['origin']", "git-push = ['agent/*']"}})
	}
	store := filepath.Base(p.File) + ".db" // projects that shared one would share their memories
	return append(all,
		grant{"Let commands read a protected file. They can then show it to the model.", []string{"exec-allow-path = ['.env']"}},
		grant{"Open a dev server of the agent's in your own browser.", []string{"exec-publish = [5173]"}},
		grant{"Let it try its own dev servers in your Chromium.", []string{"browser = true"}},
		grant{"Let it write code that calls the other tools.", []string{"eval = ['js']"}},
		grant{"Give it a memory and a plan that outlast the server, in a file beside this one.", []string{setting("state", store)}},
	)
}

// Summary says what is granted, and what is not.
func (p *Plan) Summary() string {
	lines := []string{"The agent may:"}
	for _, g := range p.grants() {
		lines = append(lines, "  - "+g.says)
	}
	for _, why := range p.missing {
		lines = append(lines, "Not granted: "+why+".")
	}
	for _, why := range p.optional {
		lines = append(lines, "Optional, and left out: "+why)
	}
	if len(p.hosts) > 0 {
		lines = append(lines, "Commands get no login or token from your settings, so a private registry will refuse them. They can use what you have downloaded yourself.")
	}
	switch p.repository {
	case "":
	case p.Root:
		lines = append(lines, "It can commit, and cannot fetch or push. To allow that, see git-remote in the file.")
	default:
		lines = append(lines, "It has no git tools, since the repository starts further up, at "+p.repository+". To give them, see git-subfolder in the file.")
	}
	if p.hasDotEnv {
		lines = append(lines, "Commands cannot read the project's .env. If they need it, see exec-allow-path in the file.")
	}
	return strings.Join(lines, "\n") + "\n"
}
