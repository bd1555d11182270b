package exectools

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/mask"
)

// Run implements [core.Runner], and ends every descendant, whatever session it
// has moved to. The program is visible wherever it lies. An empty Dir means the
// workspace, and Env adds to the sandbox's own environment. Only ctx limits the time.
func (s *Sandbox) Run(ctx context.Context, cmd core.Command) (core.Exit, error) {
	exit, _, err := s.run(ctx, cmd)
	return exit, err
}

// A report is what the sandbox knows about a command, beyond its exit.
type report struct {
	// notes say what the command left in the workspace.
	notes []string
	// masks are those that it ran under.
	masks []mask.Mask
}

func (s *Sandbox) run(ctx context.Context, cmd core.Command) (core.Exit, report, error) {
	if err := cmp.Or(checkCommand(cmd), core.ContextError(ctx), s.root.Check()); err != nil {
		return core.Exit{}, report{}, err
	}
	if err := s.enter(); err != nil {
		return core.Exit{}, report{}, err
	}
	defer s.running.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.open, cancel)()

	cmd.Dir, cmd.Env = cmp.Or(cmd.Dir, s.Root()), mergeEnv(s.env, cmd.Env)
	if s.opts.UnsafeNoMasks {
		exit, err := s.jail.Run(ctx, cmd, nil)
		return exit, report{}, err
	}
	var r report
	var err error
	r.notes, err = s.catchUp()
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

// enter counts one more running command, unless the sandbox is closed.
func (s *Sandbox) enter() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open.Err() != nil {
		return core.Errorf(core.ErrUnavailable, "the sandbox is closed")
	}
	s.running.Add(1)
	return nil
}

func checkCommand(cmd core.Command) error {
	// Linux allows 128 KiB for one argument, and about 2 MiB for all.
	const maxArgumentBytes, maxTotalBytes = 128<<10 - 1, 1 << 20
	if !filepath.IsAbs(cmd.Path) {
		return core.Errorf(core.ErrInvalidInput, "the program %q needs an absolute path", core.Clip(cmd.Path, 100))
	}
	if isBatchFile(cmd.Path) {
		return core.Errorf(core.ErrInvalidInput, "a batch file cannot be given literal arguments")
	}
	total := 0
	for _, arg := range cmd.Args {
		if strings.ContainsRune(arg, 0) {
			return core.Errorf(core.ErrInvalidInput, "the argument %q holds a NUL character", core.Clip(arg, 100))
		}
		if total += len(arg) + 9; len(arg) > maxArgumentBytes || total > maxTotalBytes { // with its pointer and NUL
			return core.Errorf(core.ErrTooLarge, "an argument may have 128 KiB, and all together 1 MiB; pass long text on standard input")
		}
	}
	return nil
}
