package session

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/stream"
)

const (
	// maxOutputBytes bounds output that is held whole: some 300,000 changed paths.
	maxOutputBytes = 48 << 20
	// maxRecordBytes is above any path, even when it is quoted twice on a line.
	maxRecordBytes = 64 << 10
)

// A Command is one run of git, at the top of the work tree.
type Command struct {
	Args  []string
	Stdin string
	Env   []string
}

// Args returns a command that has only arguments.
func Args(args ...string) Command { return Command{Args: args} }

// An ExitCode is the cause of the error from a git that ran and failed.
type ExitCode int

func (ExitCode) Error() string { return "git failed" }

// Run runs git, and sends its output to stdout. After an error the caller must
// not use that output.
func (s *Session) Run(ctx context.Context, c Command, stdout io.Writer) error {
	if err := s.CheckPointers(); err != nil {
		return err
	}
	stderr := core.NewHeadTail(4000)
	cmd := core.Command{Path: s.path, Args: c.Args, Dir: s.Top, Env: slices.Concat(s.env, c.Env), Stdout: stdout, Stderr: stderr}
	// Commit and switch are given no paths. Their hooks would inherit the variable,
	// and then find nothing to check in "*.go".
	if verb := c.Args[0]; verb != "commit" && verb != "switch" {
		cmd.Env = append(cmd.Env, "GIT_LITERAL_PATHSPECS=1")
	}
	if c.Stdin != "" {
		cmd.Stdin = strings.NewReader(c.Stdin)
	}
	exit, err := s.runner.Run(ctx, cmd)
	// A switch can exit with 0 though it could not write a file.
	partly := c.Args[0] == "switch" && strings.Contains(stderr.String(), "error: unable to ")
	if err = cmp.Or(err, s.CheckPointers()); err != nil || exit.Code == 0 && !partly {
		return err
	}
	return s.failure(c.Args[0], exit, stderr.String())
}

// Output returns all that git prints, without its last line feed.
func (s *Session) Output(ctx context.Context, c Command) (string, error) {
	var out bounded
	err := s.Run(ctx, c, &out)
	if out.full {
		return "", core.Errorf(core.ErrTooLarge, "git %s printed over %d MiB; ask for less at once", c.Args[0], maxOutputBytes>>20)
	}
	return strings.TrimSuffix(out.text.String(), "\n"), err
}

// Lookup is Output for a command that exits with 1 when the answer is "none".
func (s *Session) Lookup(ctx context.Context, args ...string) (string, error) {
	out, err := s.Output(ctx, Args(args...))
	if errors.Is(err, ExitCode(1)) {
		return "", nil
	}
	return out, err
}

// Fields returns output whose fields each end in NUL.
func (s *Session) Fields(ctx context.Context, c Command) ([]string, error) {
	out, err := s.Output(ctx, c)
	if err != nil || out == "" {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00"), nil
}

// Each streams the records of git's output, with the count of bytes cut from each.
func (s *Session) Each(ctx context.Context, c Command, separator byte, each func(record string, cut int)) error {
	records := &stream.Records{Separator: separator, Max: maxRecordBytes, Each: each}
	err := s.Run(ctx, c, records)
	records.Flush()
	return err
}

type bounded struct {
	text strings.Builder
	full bool
}

func (b *bounded) Write(p []byte) (int, error) {
	if b.full = b.full || b.text.Len()+len(p) > maxOutputBytes; b.full {
		return 0, io.ErrShortWrite
	}
	return b.text.Write(p)
}

// explanations replace git's words where those would send the model astray.
var explanations = []struct {
	sign    string
	code    core.Code
	message string
}{
	{".lock': File exists", core.ErrConflict, "another git process holds a lock in the repository; try again, and if it stays the user must remove the .lock file"},
	{"identity unknown", core.ErrUnavailable, "git has no identity to commit with; the user must set user.name and user.email with git config"},
	{"not a git repository", core.ErrNotFound, "the workspace's .git is not a git repository"},
	{"cannot switch branch while", core.ErrConflict, "a merge, rebase or the like is in progress; it must be finished first"},
	{"resolve your current index", core.ErrConflict, "there are unresolved conflicts; see git_status"},
	{"would be overwritten", core.ErrConflict, "that would overwrite uncommitted or ignored files, so nothing was changed; see git_status, and commit or move them first"},
	{"would lose untracked", core.ErrConflict, "that would lose untracked files, so nothing was changed; commit or move them first"},
}

func (s *Session) failure(verb string, exit core.Exit, stderr string) error {
	err := &core.Error{Code: core.ErrFailed, Cause: ExitCode(exit.Code)}
	for _, e := range explanations {
		if strings.Contains(stderr, e.sign) {
			err.Code, err.Message = e.code, e.message
			return err
		}
	}
	hostPaths := strings.NewReplacer(s.dir, ".git", s.Git, ".git", s.Common, ".git", s.Top, ".", expandHome("~/")+"/", "~/")
	err.Message = "git " + verb + ": " + cmp.Or(strings.TrimSpace(hostPaths.Replace(stderr)), exit.Signal, "it gave no reason")
	if strings.Contains(stderr, "unable to read") || strings.Contains(stderr, "bad object") || strings.Contains(stderr, "bad file") {
		err.Message += " (objects that a partial clone lacks are never fetched)"
	}
	return err
}
