// Package undo records what each call changes in a workspace, and takes it back.
//
//	history, err := undo.New(dir, undo.Options{})
//	defer history.Close()
//	set, err := core.NewToolset(core.Options{Around: history.Around}, files.Tools(), history.Tools())
//
// It looks at the workspace before and after each call that may write, so it does not matter
// which tool or program made a change. What changes between calls is the user's.
//
// Its guard:
//
//   - It follows no link, enters no .git, and reads nothing that the path policy denies
//     (scan.go). The policy is asked again before a step is shown or put back.
//   - A path is put back only if it is still as the steps left it, and whatever was not
//     recorded is never replaced or deleted (plan.go).
//   - What an undo replaces is recorded first, so an undo can be undone.
//   - The store lies outside the workspace. The host must hide it from its commands.
package undo

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/ledger"
	"example.com/toolports.git/tools-fs/internal/walk"
)

const (
	// maxFileBytes is the largest file that is recorded.
	maxFileBytes = 32 << 20

	defaultMaxBytes = 1 << 30
	// timeout bounds one look at the workspace, or one undo.
	timeout = 5 * time.Minute
)

// Options configures a [History].
type Options struct {
	// Dir holds a store for each workspace. The default is [DefaultDir].
	Dir string
	// MaxBytes bounds this workspace's store. The default is 1 GiB.
	MaxBytes int64
	// Paths says which paths may be copied and changed. The default is [core.DefaultPaths].
	Paths core.PathPolicy
	// Background, if set, reports whether a program that can change the workspace is
	// running outside any call.
	Background func() bool
}

// DefaultDir returns .local/state/toolports/undo in the user's home folder.
func DefaultDir() (string, error) {
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state", "toolports", "undo"), err
}

// A History is the steps of one workspace. It is safe for concurrent use, and several
// processes may keep the same one.
type History struct {
	opts  Options
	root  *confine.Root
	store string

	// listings spare a scan from listing a folder that has not changed, by its path.
	listings sync.Map

	mu     sync.Mutex
	closed bool
	ledger *ledger.Ledger
	// abandoned has the end of each window of ours that could not be closed.
	abandoned map[string]time.Time

	// These are used under the ledger's lock.
	owner    *ledger.Owner
	topRules *walk.Rules
	// watching says that a window of ours is open for a background process.
	watching bool
}

// New prepares to record the workspace at dir. It reads and writes nothing until a call needs it.
func New(dir string, opts Options) (_ *History, err error) {
	if opts.Dir == "" {
		opts.Dir, err = DefaultDir()
	}
	if err != nil || dir == "" || opts.MaxBytes < 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "undo needs a workspace, a folder for its store or a home folder, and a size that is not negative")
	}
	if opts.Paths == nil {
		opts.Paths = core.DefaultPaths()
	}
	opts.MaxBytes = cmp.Or(opts.MaxBytes, defaultMaxBytes)
	root, err := confine.Open(dir, opts.Paths, false)
	if err != nil {
		return nil, err
	}
	parent, _ := filepath.Abs(opts.Dir) // without a working directory, it cannot be made
	parent, links := core.FollowLinks(parent)
	for _, path := range append(links, parent) {
		if _, inside := root.Relative(path); inside {
			root.Close()
			return nil, core.Errorf(core.ErrInvalidInput, "the undo store %s must lie outside the workspace; name another folder with --undo-dir (Dir in Go)", opts.Dir)
		}
	}
	workspace, _ := filepath.Abs(dir) // it was just opened
	workspace, _ = core.FollowLinks(workspace)
	sum := sha256.Sum256([]byte(workspace))
	store := filepath.Join(parent, fmt.Sprintf("%s-%x", core.Clip(filepath.Base(workspace), 60), sum[:8]))
	return &History{opts: opts, root: root, store: store, abandoned: map[string]time.Time{}}, nil
}

// Close records what background processes have changed, so end those first. It must not run beside a call.
func (h *History) Close() (err error) {
	if h.watching {
		err = h.locked(context.Background(), h.catchUp)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return err
	}
	h.closed, h.watching = true, false
	if h.owner != nil {
		h.owner.Close()
	}
	if h.ledger != nil {
		h.ledger.Close()
	}
	return cmp.Or(err, h.root.Close())
}

// locked runs do with the store to itself.
func (h *History) locked(ctx context.Context, do func(context.Context) error) error {
	ctx, cancel := core.WithWorkLimit(ctx, timeout)
	defer cancel()
	if err := cmp.Or(h.root.Check(), h.openLedger()); err != nil {
		return err
	}
	unlock, err := h.ledger.Lock(ctx)
	if err != nil {
		return storeFailure(err)
	}
	defer unlock()
	if h.owner == nil {
		h.owner, err = h.ledger.NewOwner()
	}
	if err != nil {
		return storeFailure(err)
	}
	return do(ctx)
}

func (h *History) openLedger() (err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return core.Errorf(core.ErrUnavailable, "the history is closed")
	}
	if h.ledger == nil {
		h.ledger, err = ledger.Open(h.store, h.opts.MaxBytes)
	}
	return storeFailure(err)
}

// storeFailure keeps the store's path from the model.
func storeFailure(err error) error {
	if _, worded := errors.AsType[*core.Error](err); worded || err == nil {
		return err
	}
	why := "it failed"
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		why = e.Err.Error()
	}
	return &core.Error{Code: core.ErrUnavailable, Message: "the undo store cannot be used: " + why, Cause: err}
}

// Around is a [core.Options.Around] that records every call that is not read-only.
func (h *History) Around(ctx context.Context, req core.Request, run func(context.Context) (core.Result, error)) (core.Result, error) {
	if req.Effects.ReadOnly {
		return run(ctx)
	}
	return h.Record(ctx, req, run)
}

// Record runs a call, and makes a step of what changed meanwhile. If the workspace cannot
// be recorded first, the call does not run.
func (h *History) Record(ctx context.Context, req core.Request, run func(context.Context) (core.Result, error)) (res core.Result, err error) {
	if req.Call.Tool == "undo" { // it records itself
		return run(ctx)
	}
	var w ledger.Window
	err = h.locked(ctx, func(ctx context.Context) (err error) {
		w, err = h.openWindow(ctx, labelOf(req), h.scopeOf(req))
		return err
	})
	if err != nil {
		return res, core.Errorf(core.CodeOf(err), "the call did not run, because it could not be recorded for undo: %s", strings.TrimPrefix(err.Error(), string(core.CodeOf(err))+": "))
	}
	stop := h.keepBeating()
	defer func() {
		stop()
		succeeded := err == nil
		failure := h.locked(context.WithoutCancel(ctx), func(ctx context.Context) error { return h.closeWindow(ctx, w, succeeded) })
		if failure != nil {
			h.abandon(w)
			res.Text += "\n[the call ran, and its changes are not yet recorded for undo: " + failure.Error() + "]"
		}
	}()
	return run(ctx)
}

// narrowTools are those of package fstools, whose effects name all that they can change.
var narrowTools = strings.Fields("write_file edit_file apply_patch replace_text move_file delete_file")

// scopeOf returns where a call can change something, with no link in any path.
func (h *History) scopeOf(req core.Request) (paths []string) {
	if !slices.Contains(narrowTools, req.Call.Tool) || len(req.Effects.Resources) == 0 {
		return everything
	}
	for _, r := range req.Effects.Resources {
		for _, intent := range []confine.Intent{0, confine.NoFollow, confine.Loose, confine.Loose | confine.NoFollow} {
			p, err := h.root.Find(r.Name, intent|confine.Write)
			if errors.Is(err, core.ErrUnavailable) || errors.Is(err, core.ErrConflict) { // the call itself may have better luck
				return everything
			}
			if err == nil {
				paths = append(paths, p.Real)
				p.Close()
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// labelOf names a call without its arguments, which may hold a secret.
func labelOf(req core.Request) string {
	for _, r := range req.Effects.Resources {
		if r.Kind != "path" {
			return req.Call.Tool + " " + core.Clip(r.Name, 40)
		}
	}
	return req.Call.Tool
}

// Tools returns changes and undo.
func (h *History) Tools() []core.ToolDefinition {
	write := core.Effects{Local: true, Trusted: true}
	return h.root.Mark([]core.ToolDefinition{
		core.NewTool(core.Spec[ChangesArgs]{
			Name:        "changes",
			Description: "List the steps in which calls and commands changed files, newest first; or show one step's diff.",
			Run:         core.Presenting(h.Changes),
			Effects:     core.LocalRead(),
		}),
		core.NewTool(core.Spec[UndoArgs]{
			Name:        "undo",
			Description: "Put files back as they were after a step. It keeps the user's own edits, leaves .git alone, and is a step itself.",
			Run:         core.Presenting(h.Undo),
			Effects:     write,
			EffectsOf: func(a UndoArgs) core.Effects {
				if a.DryRun {
					return core.LocalRead()
				}
				return write
			},
			Destructive: true,
		}),
	})
}
