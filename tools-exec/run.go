package exectools

import (
	"context"
	"path/filepath"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/jail"
	"example.com/toolports.git/tools-exec/internal/mask"
)

// Run implements [core.Runner], and ends every descendant, whatever session it
// has moved to. The program is visible wherever it lies. An empty Dir means the
// workspace, and Env adds to the sandbox's own environment. Only ctx limits the time.
func (s *Sandbox) Run(ctx context.Context, cmd core.Command) (core.Exit, error) {
	exit, _, err := s.run(ctx, jail.Command{Command: cmd})
	return exit, err
}

// A report is what the sandbox knows about a command, beyond its exit.
type report struct {
	// notes say what the command left in the workspace.
	notes []string
	// masks are those that it ran under.
	masks []mask.Mask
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
	if !filepath.IsAbs(cmd.Path) {
		return core.Errorf(core.ErrInvalidInput, "the program %q needs an absolute path", core.Clip(cmd.Path, 100))
	}
	if isBatchFile(cmd.Path) {
		return core.Errorf(core.ErrInvalidInput, "a batch file cannot be given literal arguments")
	}
	return checkArguments(cmd.Args)
}

func checkArguments(args []string) error {
	// Linux allows 128 KiB for one argument, and about 2 MiB for all.
	const maxArgumentBytes, maxTotalBytes = 128<<10 - 1, 1 << 20
	total := 0
	for _, arg := range args {
		if strings.ContainsRune(arg, 0) {
			return core.Errorf(core.ErrInvalidInput, "the argument %q holds a NUL character", core.Clip(arg, 100))
		}
		total += len(arg) + 9 // with its pointer and NUL
		if len(arg) > maxArgumentBytes || total > maxTotalBytes {
			return core.Errorf(core.ErrTooLarge, "an argument may have 128 KiB, and all together 1 MiB; pass long text on standard input")
		}
	}
	return nil
}
