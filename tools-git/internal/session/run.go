package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/owner"
	"example.com/toolports.git/tools-git/internal/stream"
)

const (
	// maxOutputBytes bounds output that is held whole: some 300,000 changed paths.
	maxOutputBytes = 48 << 20
	// maxRecordBytes is above any path, even when it is quoted twice on a line.
	maxRecordBytes = 64 << 10
	// Output that is held whole is reserved a step at a time, after the first. With what
	// is parsed from it, it takes heldCost times its size.
	reserveStepBytes = 256 << 10
	heldCost         = 5
)

// A Command is one run of git, at the top of the work tree.
type Command struct {
	Args  []string
	Stdin string
	Env   []string
	// Unmasked runs git alone, with no filter and no mask. It is for a command whose
	// output has no content of the work tree.
	Unmasked bool
	// NoWorkTree gives git an empty folder for its work tree.
	NoWorkTree bool
	// Stderr, if set, is also given what git says there.
	Stderr io.Writer
}

// Args returns a command that has only arguments.
func Args(args ...string) Command { return Command{Args: args} }

// An ExitCode is the cause of the error from a git that ran and failed.
type ExitCode int

func (ExitCode) Error() string { return "git failed" }

// Run runs git, and sends its output to stdout. After an error the caller must
// not use that output.
func (s *Session) Run(ctx context.Context, c Command, stdout io.Writer) error {
	r := s.roleOf(c)
	runner, err := s.runnerFor(r)
	if err != nil {
		return err
	}
	c.Env = slices.Concat(s.environment(r), c.Env)
	if s.sandboxPerRole() && r.filters && comparesWorkTree(c) {
		index, err := s.indexUnderMasks(ctx)
		if err != nil {
			return err
		}
		if index != "" {
			c.Env = append(c.Env, "GIT_INDEX_FILE="+index)
		}
	}
	if s.sandboxPerRole() && r.sign {
		return s.runToSign(ctx, runner, c, stdout)
	}
	return s.execute(ctx, runner, c, stdout)
}

// runToSign runs git where it can reach the keys, and nothing of the work tree.
func (s *Session) runToSign(ctx context.Context, runner core.Runner, c Command, stdout io.Writer) error {
	if err := s.CheckLinks(); err != nil { // a hook may have run since the session began
		return err
	}
	c.NoWorkTree = true
	err := s.execute(ctx, runner, c, stdout)
	return cmp.Or(err, owner.Of(s.Common).Give(s.Common))
}

// listSettings runs a git config command outside the host's runner, and returns its
// output.
func (s *Session) listSettings(ctx context.Context, c Command) (string, error) {
	out := heldOutput{ctx: ctx}
	err := s.execute(ctx, core.PlainRunner{}, c, &out)
	return out.text.String(), cmp.Or(out.err, err)
}

func (s *Session) execute(ctx context.Context, runner core.Runner, c Command, stdout io.Writer) error {
	if err := s.CheckPointers(); err != nil {
		return err
	}
	stderr := core.NewHeadTail(4000)
	cmd := core.Command{Path: s.path, Args: c.Args, Dir: s.Top, Env: c.Env, Stdout: stdout, Stderr: stderr}
	if c.Stderr != nil {
		cmd.Stderr = io.MultiWriter(stderr, c.Stderr)
	}
	if c.NoWorkTree {
		cmd.Dir = s.setting(emptyFolder)
		cmd.Env = append(cmd.Env, "GIT_WORK_TREE="+cmd.Dir)
	}
	// These are given no paths. Their hooks would inherit the variable, and then
	// find nothing to check in "*.go".
	verb := c.Args[0]
	if verb != "commit" && verb != "switch" && verb != hookAlias {
		cmd.Env = append(cmd.Env, "GIT_LITERAL_PATHSPECS=1")
	}
	if c.Stdin != "" {
		cmd.Stdin = strings.NewReader(c.Stdin)
	}
	exit, err := runner.Run(ctx, cmd)
	s.metLink = s.metLink || strings.Contains(strings.ToLower(stderr.String()), "symbolic link")
	// Git can exit with 0 though it could not write or remove a file.
	partly := convertsContent(c) && (strings.Contains(stderr.String(), "error: unable to ") || strings.Contains(stderr.String(), "warning: unable to unlink"))
	if err = cmp.Or(err, s.CheckPointers()); err != nil || exit.Code == 0 && !partly {
		return err
	}
	return s.failure(verb, exit, stderr.String())
}

// MetLink reports whether the sandbox has kept git from following a link.
func (s *Session) MetLink() bool { return s.metLink }

// Output returns all that git prints, without its last line feed.
func (s *Session) Output(ctx context.Context, c Command) (string, error) {
	out := heldOutput{ctx: ctx}
	err := s.Run(ctx, c, &out)
	if out.err != nil {
		return "", out.err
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

// A heldOutput keeps all that git prints, up to maxOutputBytes, and reserves memory as
// it grows.
type heldOutput struct {
	ctx  context.Context
	text strings.Builder
	err  error
}

func (b *heldOutput) Write(p []byte) (int, error) {
	before, after := b.text.Len(), b.text.Len()+len(p)
	if b.err == nil && after > maxOutputBytes {
		b.err = core.Errorf(core.ErrTooLarge, "git printed over %d MiB; ask for less at once", maxOutputBytes>>20)
	}
	if steps := after/reserveStepBytes - before/reserveStepBytes; b.err == nil && steps > 0 {
		_, b.err = core.Reserve(b.ctx, int64(steps)*reserveStepBytes*heldCost) // until the call ends
	}
	if b.err != nil {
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
	{"but expected", core.ErrConflict, "another git process moved the branch meanwhile; see git_log and git_status"},
	{"error while loading shared libraries", core.ErrUnavailable, "git, or a program that it starts, needs files that the sandbox does not show; the user can lend their folder with --exec-read"},
	{"identity unknown", core.ErrUnavailable, "git has no identity to commit with; the user must set user.name and user.email with git config"},
	{"not a git repository", core.ErrNotFound, "the workspace's .git is not a git repository"},
	{"cannot switch branch while", core.ErrConflict, "a merge, rebase or the like is in progress; it must be finished first"},
	{"resolve your current index", core.ErrConflict, "there are unresolved conflicts; see git_status"},
	{"would be overwritten", core.ErrConflict, "that would overwrite uncommitted or ignored files, so nothing was changed; see git_status, and commit or move them first"},
	{"not uptodate", core.ErrConflict, "that would overwrite uncommitted changes, so nothing was changed; see git_status, and commit, stash or restore them first"},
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
	hostPaths := strings.NewReplacer(s.dir, ".git", s.scratch, ".git", s.Git, ".git", s.Common, ".git", s.Top, ".", expandHome("~/")+"/", "~/")
	err.Message = cmp.Or(strings.TrimSpace(hostPaths.Replace(stderr)), exit.Signal, fmt.Sprintf("it printed nothing, and exited with code %d", exit.Code))
	if verb != hookAlias {
		err.Message = "git " + verb + ": " + err.Message
	}
	if strings.Contains(stderr, "unable to read") || strings.Contains(stderr, "bad object") || strings.Contains(stderr, "bad file") {
		err.Message += " (objects that a partial clone lacks are never fetched on demand)"
	}
	return err
}
