package undo

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/ledger"
	"example.com/toolports.git/tools-fs/internal/walk"
)

// maxHelpers is above the number of processors, so that one that falls idle finds a folder waiting.
const maxHelpers = 12

// A finding is a path that is not as it was last seen.
type finding struct {
	path          string
	before, after ledger.Entry
	// stamp is the path's own or, if it is gone, its folder's.
	stamp ledger.Stamp
	// revealed says that it lies in a folder that was not recorded, so it may not be new.
	revealed bool
	// born is set for a file at a new path, if it has no other name and the system tells.
	born time.Time
}

// A scan compares the workspace with the ledger's tree. It stores content, and leaves the tree as it is.
type scan struct {
	*History
	ctx   context.Context
	began time.Time
	// keeps says that what is recorded stays so, even if it is now ignored. Or a command
	// could make its changes final with one line in .gitignore.
	keeps bool
	// claimed says that a window is open.
	claimed bool

	helpers chan struct{}
	group   sync.WaitGroup
	// large is held while a large file is in memory.
	large sync.Mutex

	results  sync.Mutex
	findings []finding
	// lacking counts the bytes for which there was no room.
	lacking int64
	failure error
}

// A folder is one that a scan is in.
type folder struct {
	dir      *confine.Dir
	path     string
	stamp    ledger.Stamp
	rules    *walk.Rules
	known    map[string]ledger.Entry
	revealed bool
}

func (h *History) scan(ctx context.Context, within scope, claimed bool) (*scan, error) {
	s := &scan{History: h, ctx: ctx, began: time.Now(), keeps: claimed || within != nil, claimed: claimed, helpers: make(chan struct{}, maxHelpers)}
	top, err := h.root.Top()
	if err != nil {
		return nil, err
	}
	defer top.Close()
	rules, err := walk.RepositoryRules(h.root, top)
	info, statErr := top.Lstat(".")
	if err = cmp.Or(err, statErr); err != nil {
		return nil, confine.Explain(err, ".")
	}
	if !rules.Same(h.topRules) {
		h.topRules = rules
	}
	s.enter(folder{dir: top, path: ".", stamp: ledger.Stamp(info.Stamp()), rules: h.topRules}, within)
	s.group.Wait()
	slices.SortFunc(s.findings, func(a, b finding) int { return strings.Compare(a.path, b.path) })
	return s, cmp.Or(s.failure, core.ContextError(ctx))
}

func (s *scan) fail(err error) {
	s.results.Lock()
	defer s.results.Unlock()
	s.failure = cmp.Or(s.failure, err)
}

// enter looks at a folder, whose rules are still those of the folder above it.
func (s *scan) enter(f folder, within scope) {
	defer func() {
		if crash := recover(); crash != nil { // the scan runs the host's policy
			s.fail(core.Errorf(core.ErrFailed, "the path policy crashed"))
		}
	}()
	if s.ctx.Err() != nil {
		return
	}
	f.known = s.ledger.Tree[f.path]
	l, err := s.list(f, within == nil)
	if err != nil {
		s.fail(confine.Explain(err, f.path))
		return
	}
	f.rules = l.rules
	for name, inner := range within {
		s.look(&f, listed{name: name, path: path.Join(f.path, name)}, inner)
	}
	if within != nil {
		return
	}
	seen := 0
	for _, item := range l.items {
		if s.look(&f, item, nil) {
			seen++
		}
	}
	if seen == len(f.known) {
		return
	}
	for name, entry := range f.known {
		if _, there := slices.BinarySearchFunc(l.items, name, byName); !there {
			s.report(&f, path.Join(f.path, name), entry, ledger.Entry{}, f.stamp)
		}
	}
}

// look compares one name with its entry, and reports whether it had one.
func (s *scan) look(f *folder, item listed, within scope) (wasKnown bool) {
	before, wasKnown := f.known[item.name]
	info, err := f.dir.Lstat(item.name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		s.report(f, item.path, before, ledger.Entry{}, f.stamp)
		return wasKnown
	case err != nil:
		s.cannotRead(f, item, before, err)
		return wasKnown
	}
	if !item.judged {
		item.ignored = f.rules.Covers(item.path, info.Mode.IsDir())
	}
	stamp := ledger.Stamp(info.Stamp())
	ignored := item.ignored && (!s.keeps || !wasKnown || !before.State.Recorded())
	if before.Settled && before.Stamp == stamp && ignored == (before.State.Kind == ledger.Ignored) {
		return wasKnown
	}
	after := ledger.Entry{State: ledger.State{Kind: s.kindOf(item, info, ignored)}, Stamp: stamp, Settled: s.settled(stamp)}
	switch after.State.Kind {
	case ledger.Protected, ledger.Repository: // not even its times are kept
		after = ledger.Entry{State: after.State}
	case ledger.Folder:
		s.descend(f, item, before, info, within)
		return wasKnown
	case ledger.Link:
		after.State.Content, err = f.dir.Readlink(item.name)
	case ledger.File:
		after, err = s.read(f, item, before, info)
	default:
	}
	if err != nil {
		s.cannotRead(f, item, before, err)
	} else {
		s.report(f, item.path, before, after, stamp)
	}
	return wasKnown
}

func (s *scan) kindOf(item listed, info confine.Info, ignored bool) ledger.Kind {
	access := core.ReadAccess
	if info.Mode.IsDir() {
		access = core.ListAccess
	}
	switch {
	case strings.EqualFold(item.name, ".git"):
		return ledger.Repository
	case !s.root.Allows(item.path, access):
		return ledger.Protected
	case ignored:
		return ledger.Ignored
	case len(item.path) >= confine.MaxPathBytes:
		return ledger.Unreadable
	case info.Mode.IsDir():
		return ledger.Folder
	case info.Mode&fs.ModeSymlink != 0:
		return ledger.Link
	case !info.Mode.IsRegular():
		return ledger.Special
	case info.Size > maxFileBytes:
		return ledger.TooLarge
	}
	return ledger.File
}

// settled reports whether a later change must give a later stamp. Clocks tick up to every
// 10 ms, and on a file system that keeps whole seconds, up to every two.
func (s *scan) settled(stamp ledger.Stamp) bool {
	margin := 20 * time.Millisecond
	if stamp.Changed%int64(time.Second) == 0 {
		margin = 3 * time.Second
	}
	return stamp.Changed < s.began.Add(-margin).UnixNano()
}

func (s *scan) descend(f *folder, item listed, before ledger.Entry, info confine.Info, within scope) {
	after, stamp := ledger.Entry{State: ledger.State{Kind: ledger.Folder, Mode: info.Mode.Perm() | info.Special}}, ledger.Stamp(info.Stamp())
	dir, err := f.dir.OpenDir(item.name)
	if err == nil && info.Mode&0o111 != 0o111 { // perhaps it can be listed, and not entered
		_, err = dir.Lstat(".")
		if err != nil {
			dir.Close()
		}
	}
	if errors.Is(err, fs.ErrPermission) && before.State.Kind == ledger.Folder { // it has been closed, and holds what it held
		s.report(f, item.path, before, after, stamp)
		return
	}
	if err != nil {
		s.cannotRead(f, item, before, err)
		return
	}
	s.report(f, item.path, before, after, stamp)
	inner := folder{dir: dir, path: item.path, stamp: stamp, rules: f.rules, revealed: f.revealed || !before.State.Recorded()}
	if inner.revealed { // or the rest of it would later pass for new
		within = nil
	}
	visit := func() {
		defer dir.Close()
		s.enter(inner, within)
	}
	select {
	case s.helpers <- struct{}{}:
		s.group.Go(func() {
			defer func() { <-s.helpers }()
			visit()
		})
	default:
		visit()
	}
}

// read stores a file's content.
func (s *scan) read(f *folder, item listed, before ledger.Entry, info confine.Info) (ledger.Entry, error) {
	file, err := s.root.OpenIn(f.dir, item.name)
	stamp := ledger.Stamp(info.Stamp())
	if errors.Is(err, fs.ErrPermission) && before.State.Kind == ledger.File && sameContent(before.Stamp, stamp) {
		before.State.Mode, before.Stamp = info.Mode.Perm(), stamp // only its mode has changed
		return before, nil
	}
	if err != nil {
		return ledger.Entry{}, err
	}
	defer file.Close()
	const largeBytes = 1 << 20
	if file.Info.Size > largeBytes {
		s.large.Lock()
		defer s.large.Unlock()
	}
	stamp = ledger.Stamp(file.Info.Stamp())
	content, fits, err := file.ReadAll(maxFileBytes)
	if err != nil || !fits {
		return ledger.Entry{State: ledger.State{Kind: ledger.TooLarge}, Stamp: stamp}, err
	}
	hash, err := s.ledger.Put(content)
	if err != nil {
		s.fail(storeFailure(err))
	}
	if hash == "" {
		s.results.Lock()
		defer s.results.Unlock()
		s.lacking += int64(len(content))
		return ledger.Entry{State: ledger.State{Kind: ledger.NoRoom}, Stamp: stamp}, nil
	}
	return ledger.Entry{State: ledger.State{Kind: ledger.File, Mode: file.Info.Mode.Perm(), Content: hash, Size: int64(len(content))}, Stamp: stamp, Settled: s.settled(stamp)}, nil
}

func sameContent(a, b ledger.Stamp) bool {
	return a.File == b.File && a.Size == b.Size && a.Modified == b.Modified
}

// cannotRead never takes a path for absent, which would let an undo delete it later.
func (s *scan) cannotRead(f *folder, item listed, before ledger.Entry, cause error) {
	switch {
	case confine.IsShortage(cause):
		s.fail(confine.Explain(cause, item.path))
	case !errors.Is(cause, fs.ErrPermission) && before.State.Kind != ledger.Absent: // it is being changed, and the next scan sees how
	default:
		s.report(f, item.path, before, ledger.Entry{State: ledger.State{Kind: ledger.Unreadable}}, f.stamp)
	}
}

func (s *scan) report(f *folder, name string, before, after ledger.Entry, stamp ledger.Stamp) {
	if before == after {
		return
	}
	found := finding{path: name, before: before, after: after, stamp: stamp, revealed: f.revealed}
	if s.claimed && before.State.Kind == ledger.Absent && after.State.Kind == ledger.File {
		info, _ := f.dir.Lstat(path.Base(name)) // then it has no links
		if born, known := f.dir.Born(path.Base(name)); known && info.Links == 1 {
			found.born = born
		}
	}
	s.results.Lock()
	s.findings = append(s.findings, found)
	s.results.Unlock()
	if before.State.Kind != ledger.Folder || after.State.Kind == ledger.Folder {
		return
	}
	s.listings.Delete(name)
	if after.State.Kind == ledger.Absent || after.State.Kind == ledger.File || after.State.Kind == ledger.Link {
		for inner, entry := range s.ledger.Tree[name] {
			s.report(f, name+"/"+inner, entry, ledger.Entry{}, stamp)
		}
	}
}
