package walk

import (
	"context"
	"sync"

	"example.com/toolports.git/tools-fs/internal/budget"
)

const (
	// A folder is listed whole in order to sort it. Up to narrowEntries that is
	// not worth a reservation.
	narrowEntries = 4096
	// entryBytes is an entry and its name, in a slice that grows.
	entryBytes = 160
	// widthStep keeps the reservations few, so that most walks wait only once.
	widthStep = 16
)

// memory is what a walk has reserved for its widest folder.
type memory struct {
	mu       sync.Mutex
	entries  int
	releases []func()
}

// cover waits for room for a folder of which this many entries have been read.
func (m *memory) cover(ctx context.Context, read int) error {
	if read < narrowEntries {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if read <= m.entries {
		return nil
	}
	release, err := budget.Reserve(ctx, int64(read*widthStep-m.entries)*entryBytes)
	if err != nil {
		return err
	}
	m.entries, m.releases = read*widthStep, append(m.releases, release)
	return nil
}

// release is called once the walkers have ended.
func (m *memory) release() {
	for _, release := range m.releases {
		release()
	}
}
