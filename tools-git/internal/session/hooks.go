package session

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"example.com/toolports.git/core"
)

// hookAlias is a command that has git start a hook, with the shell and variables
// that git gives hooks. Git has one of its own only from 2.36.
const hookAlias = "toolports-hook"

var hookAliasSetting = setting{"alias." + hookAlias, `!"$TOOLPORTS_HOOK" >&2`}

func (s *Session) hooksFolder() string {
	dir := expandHome(cmp.Or(s.local.get("core.hookspath"), s.user.get("core.hookspath"), filepath.Join(s.Common, "hooks")))
	if !filepath.IsAbs(dir) {
		return filepath.Join(s.Top, dir)
	}
	return dir
}

func (s *Session) hasHook(name string) bool {
	path := filepath.Join(s.hooksFolder(), name)
	if runtime.GOOS == "windows" { // where git runs a hook whatever its mode
		_, err := os.Stat(path)
		return err == nil
	}
	_, err := exec.LookPath(path)
	return err == nil
}

// SkippedHooks returns those of the hooks that plain git would run for a command,
// and we do not.
func (s *Session) SkippedHooks(verb string, names ...string) []string {
	// From 2.54 the configuration can define hooks too, and git never sees those settings.
	configured := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !slices.ContainsFunc(slices.Concat(s.user, s.local).only(hookEventKeys()), func(e setting) bool { return e.value == name })
	})
	switch {
	case s.CallerRunsHooks(verb):
		names = []string{"reference-transaction", "post-index-change"} // only git can run these
	case s.launcher.Hooks:
		names = nil
	}
	skipped := slices.DeleteFunc(names, func(name string) bool { return !s.hasHook(name) })
	for _, name := range configured {
		skipped = append(skipped, name+" (defined in git's configuration)")
	}
	return skipped
}

var hookEventKeys = keyList(`^hook\..+\.event$`)

// CallerRunsHooks reports whether the caller must run a command's hooks itself, with
// [Session.RunHook]. That is so when hooks are wanted and the command's role has none.
func (s *Session) CallerRunsHooks(verb string) bool {
	return s.launcher.Hooks && !s.roleOf(Args(verb)).hooks
}

// RunHook runs a hook, if the repository has it.
func (s *Session) RunHook(ctx context.Context, name string, args ...string) error {
	return s.FeedHook(ctx, "", name, args...)
}

// FeedHook is [Session.RunHook] with text on the hook's input.
func (s *Session) FeedHook(ctx context.Context, input, name string, args ...string) error {
	if !s.hasHook(name) {
		return nil
	}
	env := []string{"TOOLPORTS_HOOK=" + filepath.Join(s.hooksFolder(), name), "GIT_INDEX_FILE=" + filepath.Join(s.Git, "index")}
	err := s.Run(ctx, Command{Args: append([]string{hookAlias}, args...), Env: env, Stdin: input}, nil)
	if failure, ok := errors.AsType[*core.Error](err); ok && failure.Code == core.ErrFailed {
		return &core.Error{Code: core.ErrFailed, Message: "the hook " + name + " failed: " + failure.Message, Cause: failure.Cause}
	}
	return err
}
