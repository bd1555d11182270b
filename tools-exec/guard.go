package exectools

// This file is the guard of the command tools. The command is taken to be hostile, so
// the allowlist (allow.go) only chooses what the model may start, and the kernel
// confines what runs. docs/internals.md has the words used here, and docs/sandbox.md
// what is not stopped.
//
// Once, in [NewSandbox]:
//
//  1. The grants are checked. None may be the whole system, or be reached through a
//     link that the model could have made (options.go).
//  2. The level and the user are fixed (openJail below; internal/jail/jail_linux.go and
//     trial_linux.go). Only a lasting refusal lowers them, and never below MinLevel.
//
// For each command, in run below, which every tool goes through:
//
//  3. The program gets literal arguments (run.go) and only the granted variables. A tool
//     takes its path from LookPath, never from where the model can write (environment.go),
//     unless the workspace's programs are granted. Those are lent nothing (project.go).
//  4. The workspace is scanned for the paths that the policy protects (internal/mask).
//  5. The host writes a plan: the mounts and Landlock rules (internal/jail/layout_linux.go),
//     a cover for each mask and hidden file (covers_linux.go), and the system call
//     filter (seccomp_linux.go).
//  6. A supervisor carries out the plan, gives up its privileges, and only then starts the
//     program (internal/helper/supervisor_linux.go). A step that fails ends the call.
//  7. A sentry kills the command if a hidden or denied file loses its cover (internal/jail/sentry_linux.go).
//     Its lock keeps SQLite from freeing or trusting a side file's name meanwhile (database_linux.go).
//  8. When the command, the call or the host ends, the supervisor ends every descendant.
//  9. Only what exists can be covered, so a sweep then sets aside the protected paths
//     that the command created (sweep.go). No command starts while a sweep is owed.
//
// The commands' network is a loopback of their own. Whatever leaves it passes the
// gateway (internal/gateway), and then the host's Dial (network.go).
//
// A lower level does less of steps 5 to 8. [Sandbox.Guarantees] says what is left.
// UnsafeNoMasks, which is for the host's own programs, skips steps 4 and 9.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/helper"
	"example.com/toolports.git/tools-exec/internal/jail"
	"example.com/toolports.git/tools-exec/internal/mask"
)

// openJail takes the highest level that the system has. Those below MinLevel are
// tried only so that the error can name one that would work.
func (s *Sandbox) openJail(config jail.Config) error {
	var refusal error
	for level := slices.Index(levels, s.opts.MaxLevel); level >= 0; level-- {
		j, err := jail.Open(config, jail.Level(level))
		enough := level >= slices.Index(levels, s.opts.MinLevel)
		switch {
		case err == nil && enough:
			s.jail, s.level = j, levels[level]
			return nil
		case err == nil:
			j.Close()
			_ = helper.RemoveAll(j.Private) // the refusal matters more
			return core.Errorf(core.ErrUnavailable, "%w. To accept less, set the sandbox level to %s (--sandbox %[2]s, or MinLevel in Go)", refusal, levels[level])
		case config.Gateway.LeadsOut() && refusal != nil: // no lower level will do, and the first reason is the one to mend
			return core.Errorf(core.ErrUnavailable, "%w; %s", refusal, jail.NeedsOwnNetwork)
		case !errors.Is(err, ErrNoSandbox) && enough:
			return core.Errorf(core.ErrUnavailable, "the sandbox could not be started: %w", err)
		case enough:
			refusal = fmt.Errorf("this system cannot give the %s sandbox: %w", levels[level], err)
		}
	}
	return core.Errorf(core.ErrUnavailable, "%w", refusal)
}

// run is the only way to the jail.
func (s *Sandbox) run(ctx context.Context, cmd jail.Command) (core.Exit, report, error) {
	if err := cmp.Or(checkCommand(cmd.Command), core.ContextError(ctx), s.root.Check()); err != nil {
		return core.Exit{}, report{}, err
	}
	if err := s.enter(); err != nil {
		return core.Exit{}, report{}, err
	}
	defer s.running.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.open, cancel)()

	cmd.Dir, cmd.Env = cmp.Or(cmd.Dir, s.Root()), jail.MergeEnv(s.env, cmd.Env)
	if s.opts.UnsafeNoMasks {
		exit, err := s.jail.Run(ctx, cmd, nil)
		return exit, report{}, err
	}
	var r report
	var err error
	r.notes, err = s.repeatFailedSweeps()
	if err != nil {
		return core.Exit{}, r, err
	}
	var before *survey
	exit, err := s.jail.Run(ctx, cmd, func() ([]mask.Mask, []string, error) {
		view, err := s.scanner.Scan(ctx)
		if err != nil {
			return nil, nil, err
		}
		if s.jail.ChangesRoot() {
			before = s.survey(view)
		}
		r.masks, err = s.redacted(s.openGit(view.Masks))
		return r.masks, s.npmEnv(cmd.Dir, r.masks), err
	})
	if before != nil {
		r.notes = append(r.notes, s.sweepOrDefer(before)...)
	}
	return exit, r, err
}

// openGit returns the masks with the repositories that WriteGit opens left writable.
func (s *Sandbox) openGit(masks []mask.Mask) []mask.Mask {
	if !s.opts.WriteGit {
		return masks
	}
	masks = slices.Clone(masks)
	for i, m := range masks {
		path := filepath.Join(s.Root(), m.Path)
		if !m.IsGit() || m.Path != ".git" && !slices.Contains(s.jail.Writable(), path) {
			continue
		}
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			masks[i].Kind = mask.Open
		}
	}
	return masks
}
