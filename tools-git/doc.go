// Package gittools gives an agent git, through the real git program, without
// letting a repository run anything or reach anywhere else.
//
//	repo, err := gittools.New(dir, gittools.Options{Write: true})
//	defer repo.Close()
//	tools := repo.Tools()
//
// Each tool is also a method, such as [Repo.Diff], which takes the tool's
// arguments and returns a typed result whose String is what the model reads. A
// result holds one page of what there is, and its [Paging] leads to the next.
// [Repo.AddWorktree], [Repo.Worktrees] and [Repo.RemoveWorktree] are for hosts alone.
//
// # What a repository cannot do
//
// Git never reads the repository's configuration. Each call copies a short list
// of harmless settings into a private one, so there is no fsmonitor, filter,
// textconv, hook, signing program, pager, include or remote to act on, however
// the real file changes in the meantime. GIT_* variables are not inherited.
// Submodules are not entered. A repository with alternates, or with links among
// its own files, is refused. [Options] has the opt-ins.
//
// # The path policy
//
// A protected file is left out of every result, and cannot be staged, committed
// or replaced by a switch. Refs must name commits, since a blob or a tree has no
// path to judge. A file that was renamed from a protected path stays protected
// in diffs, show and blame. A copy under another name is an ordinary file, and
// commit messages are not filtered.
//
// # What needs a sandbox
//
// A process that swaps a name for a link while a call runs can lead git to a
// protected path. [Options.Confine] runs git in a sandbox that follows no link, and
// hooks and filters in one that masks those paths. It also contains a fault in git
// itself. [Repo.TakeTurns] keeps a tool that moves files from doing the same.
//
// The package kit makes those sandboxes. guard.go states the whole guard, and leads
// to its parts.
//
// Git 2.34 or later is needed.
package gittools
