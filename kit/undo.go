package kit

import (
	"context"
	"slices"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/undo"
)

// Undo grants a history of the workspace. The fields without a comment are those of [undo.Options].
type Undo struct {
	// Record gives changes and undo, and has each call that writes recorded (--undo).
	Record   bool
	Dir      string // --undo-dir
	MaxBytes int64  // --undo-size
}

// undoFiles hides the stores of all workspaces, whether or not this one keeps its own.
func undoFiles(config *Config) []string {
	dir := config.Undo.Dir
	if dir == "" && config.Undo.Record {
		dir, _ = undo.DefaultDir() // without one, openUndo fails
	}
	if dir == "" {
		return nil
	}
	return []string{dir + "/"}
}

// openUndo comes before the commands, so that it is closed after their last change.
func (s *site) openUndo(context.Context) (_ []core.ToolDefinition, err error) {
	grant := &s.config.Undo
	switch {
	case !grant.Record:
		return nil, nil
	case !s.config.Write:
		return nil, invalid("--undo needs --write")
	}
	s.history, err = undo.New(s.root, undo.Options{Dir: grant.Dir, MaxBytes: grant.MaxBytes, Paths: s.paths, Background: s.isBusy})
	if err != nil {
		return nil, err
	}
	s.closeLater(s.history)
	return s.history.Tools(), nil
}

func (s *site) isBusy() bool { return s.sandbox != nil && s.sandbox.Busy() || s.code.isDebugging() }

// recording puts undo around the host's own work, which may write too.
func (s *site) recording(next around) around {
	if !s.config.Undo.Record {
		return next
	}
	return func(ctx context.Context, req core.Request, run func(context.Context) (core.Result, error)) (core.Result, error) {
		inner := run
		if next != nil {
			inner = func(ctx context.Context) (core.Result, error) { return next(ctx, req, run) }
		}
		waitsForCommand := req.Call.Tool == "process" && s.isBusy()
		if !slices.Contains(s.writers, req.Call.Tool) || req.Effects.ReadOnly && !waitsForCommand {
			return inner(ctx)
		}
		return s.history.Record(ctx, req, inner)
	}
}
