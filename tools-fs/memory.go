package fstools

import (
	"context"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/budget"
	"example.com/toolports.git/tools-fs/internal/confine"
)

// What a call reserves, for each byte of its file.
const (
	// imageCopies leaves room for the form in which a host sends the image on.
	imageCopies = 2
	// rewriteCopies is the old content, its text and its lines.
	rewriteCopies = 4
	// encodeCopies is new content in UTF-32, and its text again as a check.
	encodeCopies = 8
	// editCopies is that for the old, the new and a remembered version.
	editCopies = 10
)

const (
	// A host that calls the primitives itself may have no budget, so only
	// maxLargeLoads files of over largeBytes are in memory at a time in any case.
	largeBytes    = 1 << 20
	maxLargeLoads = 2
)

// loadedSize is how much of the place's file a call would hold.
func loadedSize(p *confine.Place) int64 {
	if p.Info.Size > MaxFileBytes {
		return 0
	}
	return p.Info.Size
}

// load waits for room to hold all of a file that is only read.
func (f *Files) load(ctx context.Context, p *confine.Place) (release func(), err error) {
	unreserve, err := budget.Reserve(ctx, loadedSize(p))
	if err != nil {
		return nil, err
	}
	leave, err := f.takeLoadSlot(ctx, p)
	if err != nil {
		unreserve()
		return nil, err
	}
	return func() { leave(); unreserve() }, nil
}

func (f *Files) takeLoadSlot(ctx context.Context, p *confine.Place) (leave func(), err error) {
	if loadedSize(p) <= largeBytes {
		return func() {}, nil
	}
	select {
	case f.loads <- struct{}{}:
		return func() { <-f.loads }, nil
	case <-ctx.Done():
		return nil, core.ContextError(ctx)
	}
}

// lock waits for the memory that a change of the place's file costs, and only
// then takes the lock, so that other writers in the folder do not wait with it.
func (f *Files) lock(ctx context.Context, p *confine.Place, cost func(fileBytes int64) int64) (unlock func(), err error) {
	for {
		size := loadedSize(p)
		unreserve, err := budget.Reserve(ctx, cost(size))
		if err != nil {
			return nil, err
		}
		unlockDir, err := confine.Lock(ctx, p)
		if err != nil {
			unreserve()
			return nil, err
		}
		release := func() { unlockDir(); unreserve() }
		if loadedSize(p) > size+largeBytes { // it grew during the wait
			release()
			continue
		}
		if err := f.root.Check(); err != nil { // the wait may have been long
			release()
			return nil, err
		}
		leave, err := f.takeLoadSlot(ctx, p)
		if err != nil {
			release()
			return nil, err
		}
		return func() { leave(); release() }, nil
	}
}

// cost is the memory of the edit, which the new text can make much larger than the file.
func (a EditArgs) cost(fileBytes int64) int64 {
	var added int64
	for _, p := range a.Patch {
		if p.Content != nil {
			added += int64(len(*p.Content))
		}
	}
	if a.NewString != nil {
		added += int64(len(*a.NewString))
	}
	if a.ReplaceAll && a.OldString != "" {
		mostPlaces := min(fileBytes/int64(len(a.OldString)), maxEditPlaces)
		added = mostPlaces * max(added-int64(len(a.OldString)), 0)
	}
	return editCopies*fileBytes + rewriteCopies*min(added, MaxFileBytes)
}
