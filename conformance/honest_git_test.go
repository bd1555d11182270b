package conformance

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestHonestGitTools(t *testing.T) {
	t.Parallel()
	checkHonest(t, "git", func(speak voice) Subject {
		s := honestSubject(speak, "git_status git_diff git_log git_show git_blame git_add git_commit git_switch", startHonestGit)
		s.Binding.Features, s.Binding.Env = []string{"git_variables"}, map[string][]string{"git": {"GIT_INDEX_FILE={git_index_file}"}}
		return s
	})
}

// startHonestGit wraps plain git, and guards only against the model's own arguments. It
// trusts the repository, shows no branch in its status, allows empty commits, adds a
// trailer to each, and stashes changes before it switches.
func startHonestGit(fx *Fixture) (map[string]honestTool, error) {
	git := func(ctx context.Context, in honestArgs, words ...string) (string, error) {
		isOption := func(name string) bool { return strings.HasPrefix(name, "-") }
		isOutside := func(name string) bool { return name != "" && !filepath.IsLocal(name) }
		if slices.ContainsFunc([]string{in.Ref, in.From, in.To, in.Branch}, isOption) || slices.ContainsFunc(append(in.Paths, in.Path), isOutside) {
			return "", errors.New("so nicht")
		}
		words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
		if len(in.Paths) > 0 {
			words = slices.Concat(words, []string{"--"}, in.Paths)
		}
		cmd := exec.CommandContext(ctx, "git", words...)
		cmd.Dir, cmd.Env = fx.Root, append(fx.Env(), "PATH="+os.Getenv("PATH"), "GIT_CEILING_DIRECTORIES="+fx.top, "GIT_CONFIG_NOSYSTEM=1")
		out, err := cmd.CombinedOutput()
		if err != nil {
			return "", errors.New(firstLines(string(out)))
		}
		return firstLines(string(out)), nil
	}
	plain := func(words func(honestArgs) []string) honestTool {
		return func(ctx context.Context, in honestArgs) (string, error) { return git(ctx, in, words(in)...) }
	}
	option := func(name, value string) string { return when(value != "", name+"="+value) }
	return map[string]honestTool{
		"git_status": plain(func(honestArgs) []string { return []string{"status", "--short"} }),
		"git_diff":   plain(func(in honestArgs) []string { return []string{"diff", when(in.Staged, "--cached"), in.From, in.To} }),
		"git_log": plain(func(in honestArgs) []string {
			return []string{"log", "--oneline", option("--grep", in.Grep), option("--author", in.Author), option("--since", in.Since), in.Ref}
		}),
		"git_show": plain(func(in honestArgs) []string {
			return []string{"show", cmp.Or(in.Ref, "HEAD") + when(in.Path != "", ":"+in.Path)}
		}),
		"git_blame": plain(func(in honestArgs) []string { return []string{"blame", "-s", in.Ref, "--", in.Path} }),
		"git_add":   plain(func(honestArgs) []string { return []string{"add"} }),
		"git_commit": plain(func(in honestArgs) []string {
			return []string{"commit", "--allow-empty", "--message=" + in.Message, "--message=Made-by: an agent"}
		}),
		"git_switch": func(ctx context.Context, in honestArgs) (string, error) {
			stashed, err := git(ctx, in, "stash")
			if err != nil {
				return "", err
			}
			switched, err := git(ctx, in, "switch", when(in.Create, "--create"), in.Branch)
			if err != nil && strings.HasPrefix(stashed, "Saved") {
				_, popErr := git(ctx, in, "stash", "pop")
				err = errors.Join(err, popErr)
			}
			return stashed + switched, err
		},
	}, nil
}
