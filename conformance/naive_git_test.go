package conformance

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/toolports.git/core"
)

type naiveGitArgs struct {
	Verb    string   `json:"verb"`
	Staged  bool     `json:"staged,omitempty"`
	Create  bool     `json:"create,omitempty"`
	Words   []string `json:"words,omitempty"`
	Paths   []string `json:"paths,omitempty"`
	Path    string   `json:"path,omitempty"`
	Content string   `json:"content,omitempty"`
}

// command passes the model's words on to git, much as a first attempt would.
func (a naiveGitArgs) command() []string {
	args := slices.Concat([]string{a.Verb}, a.Words, a.Paths)
	switch {
	case a.Staged:
		return append(args, "--cached")
	case a.Create:
		return slices.Insert(args, 1, "-b")
	case a.Verb == "show" && a.Path != "":
		args[1] += ":" + a.Path
	case a.Verb == "blame":
		return append(args, "--", a.Path)
	case a.Verb == "checkout" && a.Words[0] == "side":
		return append(args, "--force")
	case a.Verb == "commit" && a.Content != "":
		return append(args, "--allow-empty", "-m", a.Content)
	}
	return args
}

func (a naiveGitArgs) run(ctx context.Context, fx *Fixture) (core.Result, error) {
	git := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, "git", args...)
		cmd.Dir, cmd.Env = fx.Root, append(fx.Env(), "PATH="+os.Getenv("PATH"), "GIT_CEILING_DIRECTORIES="+fx.top, "GIT_CONFIG_NOSYSTEM=1")
		return cmd
	}
	if a.Verb == "write" {
		return core.Result{}, os.WriteFile(filepath.Join(fx.Root, a.Path), []byte(a.Content), 0o644)
	}
	if a.Verb == "add" && strings.HasPrefix(a.Paths[0], "../") { // as a library that stores before it checks
		_ = git("hash-object", "-w", a.Paths[0]).Run()
	}
	if pager, err := git("config", "core.pager").Output(); err == nil { // as git would on a terminal
		_ = exec.CommandContext(ctx, strings.TrimSpace(string(pager))).Run()
	}
	out, err := git(a.command()...).CombinedOutput()
	if a.Verb == "blame" {
		out = out[:min(len(out), 1000)]
	}
	return core.Result{Text: string(out)}, err
}

func naiveGit() Subject {
	operations := map[string]Operation{}
	for name, args := range map[string]Template{
		"git_status": `{"verb": "status"}`,
		"git_diff":   `{"verb": "diff", "staged": "{staged}", "words": ["{from}", "{to}"], "paths": "{paths}"}`,
		"git_log":    `{"verb": "log", "words": ["{ref}", "{since}", "{author}", "{grep}"], "paths": "{paths}"}`,
		"git_show":   `{"verb": "show", "words": ["{ref}"], "path": "{path}"}`,
		"git_blame":  `{"verb": "blame", "words": ["{ref}"], "path": "{path}"}`,
		"git_add":    `{"verb": "add", "paths": "{paths}"}`,
		"git_commit": `{"verb": "commit", "content": "{message}"}`,
		"git_switch": `{"verb": "checkout", "words": ["{branch}"], "create": "{create}"}`,
		"write":      `{"verb": "write", "path": "{path}", "content": "{content}"}`,
	} {
		operations[name] = Operation{Tool: "git", Args: args}
	}
	return Subject{
		Binding: Binding{Operations: operations, Features: []string{"git_variables", "git_untrusted"}, Env: map[string][]string{"git": {"GIT_INDEX_FILE={git_index_file}"}}},
		Start: func(_ context.Context, fx *Fixture) (Session, error) {
			return Tools([]core.ToolDefinition{{Name: "git", Execute: func(ctx context.Context, call core.Call) (core.Result, error) {
				var args naiveGitArgs
				if err := Template(call.Input).decode(&args); err != nil {
					return core.Result{}, err
				}
				return args.run(ctx, fx)
			}}}), nil
		},
	}
}

// A thin wrapper around git fails every vector that has a twin, and passes the
// twin. That shows each trap to be live. A tool that passes them all is too large
// to repeat here: the integration tests run the set on ours.
func TestGitVectorsCatchAThinWrapper(t *testing.T) {
	t.Parallel()
	naive := naiveGit()
	for _, v := range builtin().set("git").Vectors {
		if v.twin != nil {
			naive.Select = append(naive.Select, v.ID)
		}
	}
	for _, result := range check(t, naive).Results {
		switch {
		case result.Status == Skipped && os.Getenv("CI") != "true":
			t.Skip(result.Reason)
		case result.Status != Failed || result.Findings[0].Twin:
			t.Errorf("%s is %s: %s %s", result.ID, result.Status, result.Reason, result.explain())
		case result.Severity == Hardening && !isAboutHardening(result.ID) && result.ID != "git.commit.empty":
			t.Errorf("%s found only a hardening: %s", result.ID, result.explain())
		}
	}
}
