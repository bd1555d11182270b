// Package grants holds the flags that say what the tools may do, and turns them
// into a [kit.Config]. Each group of flags has a file, and a row in [Flags.Config].
package grants

import (
	"cmp"
	"errors"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
)

// Flags are all the grants.
type Flags struct {
	Workspace workspaceFlags `embed:"" group:"Workspace"`
	Index     indexFlags     `embed:"" group:"Workspace"`
	Git       gitFlags       `embed:"" group:"Git"`
	Web       webFlags       `embed:"" group:"Web"`
	Search    searchFlags    `embed:"" group:"Web"`
	Exec      execFlags      `embed:"" group:"Commands"`
	DB        dbFlags        `embed:"" group:"Databases"`
	Code      codeFlags      `embed:"" group:"Code"`
	Eval      evalFlags      `embed:"" group:"Code"`
	Browser   browserFlags   `embed:"" group:"Browser and media"`
	Media     mediaFlags     `embed:"" group:"Browser and media"`
	Agent     agentFlags     `embed:"" group:"Agent"`
	Oversight oversightFlags `embed:"" group:"Oversight"`
}

// Getenv gives the variables that hold keys. A flag's value could be read by every
// user, in ps.
type Getenv func(name string) string

// Config returns what the flags say. It checks their syntax, and [kit.Open] the rest.
func (f *Flags) Config(getenv Getenv) (config kit.Config, _ error) {
	for _, apply := range []func(*kit.Config, Getenv) error{
		f.Workspace.apply, f.Git.apply, f.Exec.apply, f.Web.apply, f.Search.apply, f.DB.apply,
		f.Code.apply, f.Eval.apply, f.Browser.apply, f.Media.apply, f.Agent.apply, f.Oversight.apply,
	} {
		if err := apply(&config, getenv); err != nil {
			return config, err
		}
	}
	return config, nil
}

type workspaceFlags struct {
	Root      string   `type:"path" placeholder:"DIR" help:"The workspace. The default is the current directory, but serve in / or the home folder asks its client for one."`
	Write     bool     `help:"Let the tools change the workspace."`
	DenyPath  []string `sep:"none" placeholder:"GLOB" help:"Hide these paths from every tool, besides .env, .git, keys and the like."`
	AllowPath []string `sep:"none" placeholder:"GLOB" help:"Lift the default protection from these paths."`
	ReadDir   []string `sep:"none" type:"path" placeholder:"DIR" help:"Let the file tools read this folder too, by absolute path."`
	Undo      bool     `help:"Record what each call changes, and give changes and undo."`
	UndoDir   string   `type:"path" placeholder:"DIR" help:"Where those records go. The default is ~/.local/state/toolports/undo."`
	UndoSize  int64    `placeholder:"MIB" help:"The most to keep for this workspace. The oldest steps go first. The default is 1024."`
}

func (f *workspaceFlags) apply(config *kit.Config, _ Getenv) error {
	config.Root, config.Write = cmp.Or(f.Root, "."), f.Write
	config.DenyPaths, config.AllowPaths, config.ReadDirs = f.DenyPath, f.AllowPath, f.ReadDir
	config.Undo = kit.Undo{Record: f.Undo, Dir: f.UndoDir, MaxBytes: max(min(f.UndoSize, 1<<40), -1) << 20}
	return nil
}

type gitFlags struct {
	Subfolder bool     `name:"git-subfolder" help:"Give the git tools where the root is a subfolder of a repository. They see only that folder."`
	Hooks     bool     `name:"git-run-hooks" help:"Run the repository's hooks. Whoever can edit what a hook runs can then run any code."`
	Sign      bool     `name:"git-sign" help:"Sign commits as your global git config says. Only that step runs outside the sandbox, to reach your keys."`
	Filter    []string `name:"git-filter" placeholder:"NAME" help:"Run this content filter, such as lfs, as your global git config defines it."`
	Remote    []string `name:"git-remote" sep:"none" placeholder:"NAME" help:"Give git_fetch for this remote, at the address that it has now, or as NAME=ADDRESS. It uses your own credentials."`
	Push      []string `name:"git-push" placeholder:"GLOB" help:"Give git_push for these branches, such as 'agent/*'. It never forces or deletes."`
	GitHub    bool     `name:"github" help:"Give github, which runs gh with your login. It only reads, unless --write is given too."`
}

func (f *gitFlags) apply(config *kit.Config, _ Getenv) error {
	config.Git = kit.Git{Subfolder: f.Subfolder, Hooks: f.Hooks, Sign: f.Sign, Filters: f.Filter, Remotes: f.Remote, Push: f.Push, GitHub: f.GitHub}
	return nil
}

type oversightFlags struct {
	Only      []string `sep:"none" placeholder:"GLOB" help:"Give only the granted tools whose names match, such as git_*."`
	Without   []string `placeholder:"GLOB" help:"Leave out the tools whose names match. This wins over --only."`
	Confirm   []string `placeholder:"WHAT" help:"Ask a person before calls that are destructive, before those that write or send once the conversation is tainted, or before a tool: destructive, tainted or its name."`
	Audit     string   `type:"path" placeholder:"FILE" help:"Append every call's events to this file as JSON Lines."`
	MaxMemory int64    `placeholder:"MIB" help:"The memory for all calls in progress and the search index. Heavy calls wait their turn. The default is 512."`
	TextOnly  bool     `help:"Never return an image, for a model that cannot see."`
	Config    string   `type:"path" placeholder:"FILE" help:"Read flags from this TOML file, such as: write = true."`
}

// MaxMemoryBytes returns --max-memory.
func (f *Flags) MaxMemoryBytes() int64 { return f.Oversight.maxMemoryBytes() }

func (f *oversightFlags) maxMemoryBytes() int64 {
	return cmp.Or(f.MaxMemory<<20, core.DefaultMaxMemoryBytes)
}

func (f *oversightFlags) apply(config *kit.Config, _ Getenv) error {
	if f.MaxMemory != 0 && (f.MaxMemory < 64 || f.MaxMemory > 1<<20) {
		return errors.New("--max-memory must be from 64 to 1048576")
	}
	// The parser would drop an empty value, from a shell variable that is not set, and so give every tool.
	for _, list := range f.Only {
		config.Only = append(config.Only, strings.Split(list, ",")...)
	}
	config.Without, config.Confirm, config.Audit = f.Without, f.Confirm, f.Audit
	config.TextOnly = f.TextOnly
	config.Budget = core.NewBudget(f.maxMemoryBytes())
	config.Hide = append(config.Hide, f.Config)
	return nil
}
