package gittools

import (
	"context"

	"example.com/toolports.git/core"
)

// The guard. The model may have written any file of the repository, .git included,
// and its commands may change them while git runs. Even so, no git tool starts a
// program that the host did not opt into, reaches a remote that it did not grant, or
// shows or changes a file that the path policy protects. Eight parts keep that true:
//
//  1. Settings (internal/session/config.go, open.go, user.go). Git never reads the
//     repository's configuration, and inherits no GIT_* variable. Each call gets a
//     private copy of the listed keys, with their values checked. Filter and signing
//     commands come only from files of the user's that the model cannot write
//     (internal/exposed). A file whose filter is not run is refused (filters.go).
//
//  2. Layout (internal/layout). A .git file is followed only if the repository names
//     this work tree back. Links and pipes among git's own files are refused before
//     each call, and alternates before and after each process.
//
//  3. Roles and sandboxes (internal/session/role.go, run.go). A run is git alone, git
//     with filters, git with hooks, or the commit that signs. Git alone has no PATH,
//     and so starts nothing. With Options.Confine, the first three each have a sandbox,
//     in which filters and hooks find protected files masked and .git's hooks and
//     config read-only. Signing runs outside, with an empty work tree.
//
//  4. Links (links.go). Git looks at a name and then opens it, so a link swapped in
//     between could lead it to a protected file. The sandbox follows no link, except
//     for hooks. Without one, tools that move files take turns with git.
//
//  5. The path policy (paths.go, refs.go). A path from the model is literal, and is
//     checked before git gets it. A path that git prints is checked before the model
//     gets it. Git is given the exact files to stage, and a commit or a switch is
//     refused if it would change a protected one. A ref must name a commit, since a
//     blob or a tree has no path to check.
//
//  6. Renames (renames.go, moves.go). A path that a protected file was renamed to or
//     from is withheld from diffs, show and blame.
//
//  7. Merges (combine.go, checkout.go, pick.go). Git's merge, rebase and stash never run.
//     A merge is worked out in objects, and judged, before any file moves. A plan in .git
//     is followed only if it has nothing but picks.
//
//  8. Remotes (remotes.go, push.go, internal/session/network.go). Their addresses are bound
//     in New. Git reaches them outside the sandbox, with the user's settings alone.
//
// Not covered: a copy of a protected file under another name, a rename older than
// renameDepth commits, and commit messages. Without Options.Confine, nor is a command
// that runs beside git, or what a hook or a filter does. The github tool has a guard
// of its own, in github/guard.go.
//
// Every primitive enters through reading or writing, and can run git only through the
// session that they open.

// reading runs an operation that changes nothing.
func reading[In, Out any](ctx context.Context, r *Repo, in In, do func(call, context.Context, In) (Out, error)) (Out, error) {
	return inSession(ctx, r, core.ReadAccess, in, withNamesLock(someNames, do))
}

// writing runs an operation that changes the repository, if the host granted that. Only
// one runs at a time.
func writing[In, Out any](ctx context.Context, r *Repo, in In, do func(call, context.Context, In) (Out, error)) (none Out, _ error) {
	if !r.opts.Write {
		return none, core.Errorf(core.ErrDenied, "this repository is read-only")
	}
	select {
	case r.writing <- struct{}{}:
		defer func() { <-r.writing }()
		return inSession(ctx, r, core.WriteAccess, in, do)
	case <-ctx.Done():
		return none, core.ContextError(ctx)
	}
}

// inSession checks the root and the layout, copies the settings, and then runs one
// operation. The timeout does not count a wait for memory.
func inSession[In, Out any](ctx context.Context, r *Repo, access core.Access, in In, do func(call, context.Context, In) (Out, error)) (none Out, _ error) {
	ctx, cancel := core.WithWorkLimit(ctx, r.opts.Timeout)
	defer cancel()
	if err := r.folder.Check(); err != nil {
		return none, err
	}
	s, err := r.git.Open(ctx, access)
	if err != nil {
		return none, err
	}
	defer s.Close()
	out, err := do(call{r, s}, ctx, in)
	if err != nil {
		return none, err
	}
	return out, nil
}
