package gittools

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"example.com/toolports.git/core"
)

// Tools returns git_status, git_diff, git_log, git_show, git_blame and
// git_branches, and with [Options.Write] also git_add, git_commit, git_switch, git_restore,
// git_reset, git_stash and git_merge. Remotes add git_fetch, and [Options.Push] git_push.
func (r *Repo) Tools() []core.ToolDefinition {
	read := core.LocalRead()
	tools := []core.ToolDefinition{
		tool(r, "git_status", "Show the branch and changed paths, as git status --short does: staged, then unstaged; ?? is untracked.",
			r.Status, read, nil),
		tool(r, "git_diff", "Show unstaged changes as a unified diff; or staged ones, or those since or between commits.",
			r.Diff, read, func(a DiffArgs) []string { return a.Paths }),
		tool(r, "git_log", "List commits, newest first.",
			r.Log, read, func(a LogArgs) []string { return a.Paths }),
		tool(r, "git_show", "Show a commit's message and diff; or with path, that file or folder as it was in the commit.",
			r.Show, read, func(a ShowArgs) []string { return []string{a.Path} }),
		tool(r, "git_blame", "Show a file's lines under the commits that last changed them.",
			r.Blame, read, func(a BlameArgs) []string { return []string{a.Path} }),
		tool(r, "git_branches", "List local and remote branches; * marks the current one.",
			r.Branches, read, nil),
	}
	if !r.opts.Write {
		return r.folder.Mark(tools)
	}
	// A hook can do anything, and do it twice.
	write := core.Effects{Local: !r.opts.Hooks, Trusted: true}
	converges := write
	converges.ReplaySafe = !r.opts.Hooks
	tools = append(tools,
		tool(r, "git_add", "Stage new, changed and deleted files for the next commit, or unstage them.",
			r.Add, converges, func(a AddArgs) []string { return a.Paths }),
		tool(r, "git_commit", "Commit what is staged, as the user.",
			r.Commit, write, nil),
		tool(r, "git_switch", "Switch to a branch, or create one. Uncommitted changes come along and are never discarded.",
			r.Switch, write, nil),
		destructive(tool(r, "git_restore", "Discard the unstaged changes to tracked files, or with from make them as in that commit.",
			r.Restore, write, func(a RestoreArgs) []string { return a.Paths })),
		tool(r, "git_reset", "Move the current branch to a commit. The files stay as they are, and what differs is staged.",
			r.Reset, write, nil),
		core.NewTool(core.Spec[StashArgs]{
			Name: "git_stash", Description: "Put the changes to tracked files aside, bring them back, list them or drop them.",
			Run: core.Presenting(r.Stash), Effects: write, Destructive: true,
			EffectsOf: func(a StashArgs) core.Effects {
				if a.Action == StashList {
					return read
				}
				return write
			},
		}),
		destructive(tool(r, "git_merge", "Merge, rebase, cherry-pick or revert. After a conflict, stage the fixed files and continue; or abort, which discards the fixes.",
			r.Merge, write, nil)),
	)
	return r.folder.Mark(append(tools, r.remoteTools()...))
}

func destructive(def core.ToolDefinition) core.ToolDefinition {
	def.Destructive = true
	return def
}

// remoteTools send, and bring back a stranger's words.
func (r *Repo) remoteTools() (tools []core.ToolDefinition) {
	if len(r.remotes) == 0 {
		return nil
	}
	effects := core.Effects{ReplaySafe: !r.opts.Hooks}
	on := func(name string) core.Effects {
		granted, _ := r.findRemote(name) // the call itself reports another
		return effects.On("remote", granted.name)
	}
	remotes := " Remotes: " + strings.Join(r.remoteNames(), ", ") + "."
	tools = append(tools, core.NewTool(core.Spec[FetchArgs]{
		Name: "git_fetch", Description: "Fetch a remote's branches and tags. No file changes." + remotes,
		Run: core.Presenting(r.Fetch), Effects: effects, EffectsOf: func(a FetchArgs) core.Effects { return on(a.Remote) },
	}))
	if len(r.opts.Push) == 0 {
		return tools
	}
	return append(tools, core.NewTool(core.Spec[PushArgs]{
		Name: "git_push", Description: "Push a branch, never by force. Branches: " + strings.Join(r.opts.Push, ", ") + "." + remotes,
		Run: core.Presenting(r.Push), Effects: effects, EffectsOf: func(a PushArgs) core.Effects { return on(a.Remote) },
	}))
}

// A result is a pointer to what a primitive found or did.
type result[T any] interface {
	*T
	fmt.Stringer
}

// tool makes a primitive the body of a tool, whose effects name the paths in its input.
func tool[In, T any, Out result[T]](r *Repo, name, description string, primitive func(context.Context, In) (Out, error), effects core.Effects, paths func(In) []string) core.ToolDefinition {
	spec := core.Spec[In]{Name: name, Description: description, Effects: effects, Run: core.Presenting(primitive)}
	if paths != nil {
		spec.EffectsOf = func(in In) core.Effects {
			var names []string
			for _, path := range paths(in) {
				if path != "" && len(names) < maxPaths {
					clean, _ := r.clean(path) // the call itself reports a bad path
					names = append(names, cmp.Or(clean, core.Clip(path, maxPathBytes)))
				}
			}
			return effects.On("path", names...)
		}
	}
	return core.NewTool(spec)
}
