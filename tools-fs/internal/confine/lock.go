package confine

import (
	"context"
	"hash/maphash"
	"slices"
	"time"

	"example.com/toolports.git/core"
)

// Writers in this process queue for a turn, so that only one of them polls the
// system's lock. Folders that share a turn merely wait for each other.
var (
	turnSeed = maphash.MakeSeed()
	turns    = func() (t [64]chan struct{}) {
		for i := range t {
			t[i] = make(chan struct{}, 1)
		}
		return t
	}()
)

// Lock excludes every other toolports writer, in any process, from the folders
// of the places, and then looks at each place again. The lock is on the folder
// because a write replaces the file; the system drops it if the process dies.
func Lock(ctx context.Context, places ...*Place) (unlock func(), err error) {
	var held []func()
	unlock = func() {
		for _, release := range slices.Backward(held) {
			release()
		}
	}
	if err = lockAll(ctx, places, &held); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

func lockAll(ctx context.Context, places []*Place, held *[]func()) error {
	byID := map[fileID]*Place{}
	var ids []fileID
	var queues []int
	for _, p := range places {
		id, err := p.Dir.h.id()
		if err != nil {
			return Explain(err, p.Path)
		}
		byID[id], ids = p, append(ids, id)
		queues = append(queues, int(maphash.Comparable(turnSeed, id)%uint64(len(turns))))
	}
	// A fixed order keeps two moves in opposite directions from deadlock.
	slices.Sort(queues)
	slices.SortFunc(ids, func(a, b fileID) int { return slices.Compare(a[:], b[:]) })
	for _, i := range slices.Compact(queues) {
		select {
		case turns[i] <- struct{}{}:
			*held = append(*held, func() { <-turns[i] })
		case <-ctx.Done():
			return lockTimeout(ctx, places[0])
		}
	}
	for _, id := range slices.Compact(ids) {
		release, err := byID[id].lockDir(ctx)
		if err != nil {
			return err
		}
		*held = append(*held, release)
	}
	for _, p := range places {
		if err := p.refresh(); err != nil {
			return err
		}
	}
	return nil
}

func (p *Place) lockDir(ctx context.Context) (release func(), err error) {
	for wait := 100 * time.Microsecond; ; wait = min(2*wait, 10*time.Millisecond) {
		release, err := p.Dir.h.tryLock()
		switch {
		case err != nil:
			return nil, core.Errorf(core.ErrUnavailable, "the folder of %s cannot be locked, so writes could be lost: %w", Quote(p.Path), bare(err))
		case release != nil:
			return release, nil
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, lockTimeout(ctx, p)
		}
	}
}

func lockTimeout(ctx context.Context, p *Place) error {
	return core.Errorf(core.CodeOf(ctx.Err()), "gave up waiting for another writer in the folder of %s; nothing was changed", Quote(p.Path))
}

// A fileID is a device and a file on it.
type fileID [2]int64
