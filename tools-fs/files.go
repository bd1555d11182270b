package fstools

import (
	"cmp"
	"context"
	"slices"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/hashline"
	"example.com/toolports.git/tools-fs/internal/index"
)

// MaxFileBytes is the largest file that can be edited or read whole. Reading by
// lines and searching have no such limit.
const MaxFileBytes = 32 << 20

const (
	// An edit keeps a record of every line and every place, so a file's size
	// alone does not bound its memory or its time.
	maxEditLines  = 2_000_000
	maxEditPlaces = 250_000
	maxPatches    = 2000

	// snapshotBytes is how much text is kept behind recent versions.
	snapshotBytes = 64 << 20

	defaultImageBytes = core.MaxImageBytes

	// recoveryTimeout bounds the wait for the folders of another process's batch.
	recoveryTimeout = 20 * time.Second
)

// Options configures [Files]. The zero value only reads.
type Options struct {
	// Write grants writing, editing, moving and deleting.
	Write bool
	// Paths says which paths may be used. The default is [core.DefaultPaths].
	Paths core.PathPolicy
	// Strict refuses every symbolic link, every file that has a second hard
	// link, every absolute path, and paths over 512 bytes.
	Strict bool
	// Decoders let read_file render binary formats. The first whose Sniff
	// accepts a file is used.
	Decoders []core.Decoder
	// Timeout bounds each call, apart from its wait for memory. The default is
	// one minute.
	Timeout time.Duration
	// MaxImageBytes is the largest image to return as it is, where no decoder takes it. The default is [core.MaxImageBytes].
	MaxImageBytes int64
	// Index, if set, makes repeated searches faster.
	Index *Index
}

// Files is one folder tree, confined and under a path policy. Its methods are
// the guarded primitives behind its [Files.Tools], and are safe for concurrent
// use. Their errors are [*core.Error]s.
//
// A path is slash-separated, and relative to the root or absolute inside it.
type Files struct {
	opts      Options
	root      *confine.Root
	known     *index.Tree // nil without an index
	snapshots *hashline.Snapshots
	loads     chan struct{}
}

// New opens the tree at dir. With Write, it finishes or rolls back a change of several
// files that a crash has cut short.
func New(dir string, opts Options) (*Files, error) {
	if dir == "" {
		return nil, core.Errorf(core.ErrInvalidInput, "the root folder is not given")
	}
	if opts.Timeout < 0 || opts.MaxImageBytes < 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "Timeout and MaxImageBytes cannot be negative")
	}
	if opts.Paths == nil {
		opts.Paths = core.DefaultPaths()
	}
	opts.Decoders = slices.Clone(opts.Decoders)
	opts.Timeout, opts.MaxImageBytes = cmp.Or(opts.Timeout, time.Minute), cmp.Or(opts.MaxImageBytes, defaultImageBytes)
	root, err := confine.Open(dir, opts.Paths, opts.Strict)
	if err != nil {
		return nil, err
	}
	if opts.Write {
		_ = recoverBatch(context.Background(), root) // each write tries again, and reports a failure
	}
	known := opts.Index.inner().Open(root)
	return &Files{opts: opts, root: root, known: known, snapshots: hashline.NewSnapshots(snapshotBytes), loads: make(chan struct{}, maxLargeLoads)}, nil
}

// Close releases the root. Calls in progress finish, and later ones fail.
func (f *Files) Close() error {
	f.known.Close()
	return f.root.Close()
}

// checkCall is what every operation starts with.
func (f *Files) checkCall(ctx context.Context, intent confine.Intent) error {
	if intent&confine.Write != 0 && !f.opts.Write {
		return core.Errorf(core.ErrDenied, "this workspace is read-only")
	}
	if err := core.ContextError(ctx); err != nil {
		return err
	}
	if err := f.root.Check(); err != nil || !f.opts.Write {
		return err
	}
	err := recoverBatch(ctx, f.root)
	if intent&confine.Write != 0 {
		return err
	}
	return nil // reading goes on, whatever holds the folders
}

func recoverBatch(ctx context.Context, root *confine.Root) error {
	if !root.HasBatch() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, recoveryTimeout)
	defer cancel()
	return root.Recover(ctx)
}

// at runs one operation on the place that a path leads to, within the timeout.
func at[T any](ctx context.Context, f *Files, path string, intent confine.Intent, do func(context.Context, *confine.Place) (T, error)) (T, error) {
	var none T
	if err := f.checkCall(ctx, intent); err != nil {
		return none, err
	}
	p, err := f.root.Find(path, intent)
	if err != nil {
		return none, err
	}
	defer p.Close()
	ctx, cancel := core.WithWorkLimit(ctx, f.opts.Timeout)
	defer cancel()
	return do(ctx, p)
}

// atExisting is at for something that must exist, perhaps under a name that
// only looks the same.
func atExisting[T any](ctx context.Context, f *Files, path string, intent confine.Intent, do func(context.Context, *confine.Place) (T, error)) (T, error) {
	return at(ctx, f, path, intent|confine.Loose, func(ctx context.Context, p *confine.Place) (none T, _ error) {
		if !p.Exists {
			return none, f.notFound(ctx, p)
		}
		return do(ctx, p)
	})
}
