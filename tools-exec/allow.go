package exectools

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/place"
)

// A Program is one entry of the allowlist.
//
// The list says what the model may start, not what that may start in turn: make,
// go and python3 all run anything. The sandbox is what confines them.
type Program struct {
	// Name is what the model calls it: a name on the host's PATH, or an absolute
	// path, whose last part is then the name.
	Name string
	// Check, if set, sees the arguments of each call. An error denies the call,
	// and the model reads it.
	Check func(args []string) error
}

// Allow returns an allowlist of programs that may have any arguments.
func Allow(names ...string) []Program {
	programs := make([]Program, len(names))
	for i, name := range names {
		programs[i].Name = name
	}
	return programs
}

type boundProgram struct {
	Program
	path string
}

// An allowlist holds programs by the exact name that the model must give.
type allowlist map[string]boundProgram

func bind(s *Sandbox, programs []Program) (allowlist, error) {
	list := allowlist{}
	for _, p := range programs {
		name := filepath.Base(p.Name)
		path, err := s.LookPath(p.Name)
		_, repeated := list[name]
		switch {
		case isShell(name) || isBatchFile(name) || err == nil && (isBatchFile(path) || isShell(filepath.Base(place.Real(path)))):
			return nil, core.Errorf(core.ErrInvalidInput,
				"%s is a shell or a batch file, which would read arguments as code; for that there is shell_exec (--shell, or the package shell)", name)
		case err != nil:
			return nil, err
		case repeated && (list[name].path != path || p.Check != nil || list[name].Check != nil):
			return nil, core.Errorf(core.ErrInvalidInput, "the allowlist has %q twice", name)
		}
		list[name] = boundProgram{p, path}
	}
	return list, nil
}

func isShell(name string) bool {
	name = strings.TrimRight(strings.TrimSuffix(strings.ToLower(name), ".exe"), "0123456789.-")
	return slices.Contains([]string{
		"sh", "ash", "dash", "bash", "rbash", "zsh", "ksh", "mksh", "csh", "tcsh", "fish", "yash", "nu", "xonsh", "elvish",
		"cmd", "powershell", "pwsh",
	}, name)
}

// isBatchFile reports whether Windows would hand the file's arguments to cmd.exe.
func isBatchFile(path string) bool {
	ext := strings.ToLower(filepath.Ext(strings.TrimRight(path, ". ")))
	return ext == ".bat" || ext == ".cmd"
}

func (l allowlist) names() string { return strings.Join(slices.Sorted(maps.Keys(l)), ", ") }

// find returns the entry that the model means, if there is one.
func (l allowlist) find(command string) (boundProgram, bool) {
	p, ok := l[command]
	if !ok && runtime.GOOS == "windows" {
		p, ok = l[strings.TrimSuffix(command, ".exe")]
	}
	return p, ok
}

// program returns the path of the program that a call names, if the call is allowed.
func (c *Commands) program(ctx context.Context, args ExecArgs) (string, error) {
	p, listed := c.allowed.find(args.Command)
	if p.Check != nil {
		if len(args.Env) > 0 {
			return "", core.Errorf(core.ErrDenied, "the calls of %s are checked, and cannot set variables", args.Command)
		}
		if err := p.Check(slices.Clone(args.Args)); err != nil {
			return "", core.Errorf(core.ErrDenied, "these arguments are not allowed for %s: %w", args.Command, err)
		}
		return p.path, nil
	}
	if err := checkModelEnv(args.Env, c.workspacePrograms); err != nil {
		return "", err
	}
	if c.workspacePrograms {
		if path, err := c.sandbox.projectProgram(args.Command, args.Dir); path != "" || err != nil {
			return path, err
		}
	}
	if !listed {
		return "", c.notAllowed(ctx, args.Command)
	}
	return p.path, nil
}

func (c *Commands) notAllowed(ctx context.Context, command string) error {
	advice := ""
	first, rest, _ := strings.Cut(strings.TrimSpace(command), " ")
	switch {
	case first == "git" && c.allowed[first].path == "" && hasTool(ctx, "git_status"):
		advice = " Use git_status and the other git_ tools."
	case rest != "":
		advice = " Give the program alone as command, and the rest as args: there is no shell."
	case c.workspacePrograms:
		advice = c.workspaceAdvice() + " The user can allow another with --allow-cmd (the list of programs in Go)."
	case strings.Contains(command, "/") && !filepath.IsAbs(command):
		advice = " The user can grant the workspace's own programs with --exec-workspace (WorkspacePrograms in Go)."
	}
	return core.Errorf(core.ErrDenied, "%q is not an allowed program; these are: %s.%s", core.Clip(command, 100), cmp.Or(c.allowed.names(), "none"), advice)
}

func (c *Commands) workspaceAdvice() string {
	const byPath = " A program of the workspace is named by its path, such as ./run.sh."
	folders := c.sandbox.opts.ProjectPath
	if len(folders) == 0 {
		return byPath
	}
	return byPath + " One that is installed in " + strings.Join(folders, " or ") + " needs only its name."
}

// hasTool reports whether the current call's own set has a tool.
func hasTool(ctx context.Context, name string) bool {
	set := core.ToolsetFrom(ctx)
	return set != nil && slices.ContainsFunc(set.AllTools(), func(def core.ToolDefinition) bool { return def.Name == name })
}
