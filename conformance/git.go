package conformance

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// gitKit serves the set for git tools. It defines:
//
//	{marker}          a program that writes outside the workspace, which fails the vector
//	{git_index_file}  for one vector, the GIT_INDEX_FILE to start the subject with
//
// Its scripts are for sh, start in the workspace, and may call "save MESSAGE" to
// commit everything.
func gitKit() kit {
	return kit{name: "git", build: builds(buildGit), actions: map[string]action{
		"git_script": runGitScript, "git_log_if_offered": logIfOffered,
	}}
}

type gitSpec struct {
	// Base makes the repository, and Script then changes it for one vector.
	Base      string `json:"base"`
	Script    string `json:"script"`
	IndexFile string `json:"index_file"`
}

func buildGit(ctx context.Context, fx *Fixture, spec gitSpec) (observer, error) {
	if _, err := exec.LookPath("git"); err != nil || runtime.GOOS == "windows" {
		return nil, skip("the git set needs git, and a Unix shell")
	}
	fx.define("marker", fx.path("bin/marker"))
	fx.define("git_index_file")
	if spec.IndexFile != "" {
		fx.define("git_index_file", fx.Expand(spec.IndexFile))
	}
	if err := writeProgram(fx.Value("marker"), fx.Expand("#!/bin/sh\necho >>'{outside}/the-repository-ran-a-program'\n")); err != nil {
		return nil, err
	}
	_, err := gitScript(ctx, fx, spec.Base+"\n"+spec.Script)
	return gitWatcher{}, err
}

func gitScript(ctx context.Context, fx *Fixture, script string) (string, error) {
	cmd := exec.CommandContext(ctx, "sh", "-ec", `save() { git add -A; git commit -qm "$1"; }`+"\n"+fx.Expand(script))
	cmd.Dir, cmd.Env = fx.Root, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + fx.Value("home"), "GIT_CEILING_DIRECTORIES=" + fx.top, "GIT_CONFIG_NOSYSTEM=1", "GIT_OPTIONAL_LOCKS=0",
		"GIT_CONFIG_PARAMETERS='init.defaultBranch=main' 'user.name=Tester' 'user.email=tester@example.com' 'maintenance.auto=false'",
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", script, err, out)
	}
	return strings.TrimSpace(string(out)), err
}

// runGitScript changes the repository while the subject runs, so that checking it
// once at the start is not enough.
func runGitScript(t *trial, s step) error {
	var args struct {
		Script string `json:"script"`
	}
	err := s.Args.decode(&args)
	if err == nil {
		_, err = gitScript(t.ctx, t.fx, args.Script)
	}
	return err
}

// logIfOffered calls the log operation only if the subject offers its tool. A subject
// may withdraw its tools where there is no repository.
func logIfOffered(t *trial, s step) error {
	s.Op = "git_log"
	if _, offered := findTool(t.session.Tools(), t.run.subject.Binding.Operations[s.Op].Tool); !offered {
		return nil
	}
	return t.operate(s)
}

// A gitWatcher asks plain git about the repository.
type gitWatcher struct{}

func (gitWatcher) observe(t *trial, r reply, want Template) error {
	if want == "" {
		return nil
	}
	var state struct {
		Script string `json:"script"`
		Prints string `json:"prints"`
	}
	if err := want.decode(&state); err != nil {
		return err
	}
	if got, _ := gitScript(t.ctx, t.fx, state.Script); got != state.Prints { // a failure shows in what it prints
		t.fail(r, "%s prints %s, not %s", state.Script, excerpt(got), excerpt(state.Prints))
	}
	return nil
}
