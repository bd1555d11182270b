package pdf

import (
	"github.com/tetratelabs/wazero/experimental"

	"example.com/toolports.git/core"
)

// A memory is that of one engine. It is mapped at its limit and grows in place,
// where a slice would be copied at each step and cost several times its size.
// Only the pages that the engine touches are resident.
type memory struct {
	limit  int64
	mapped []byte
	// exhausted says that the engine asked for more than the limit.
	exhausted bool
}

func (m *memory) open() (err error) {
	m.mapped, err = mapPages(int(m.limit))
	if err != nil {
		return &core.Error{Code: core.ErrUnavailable, Message: "the system has no memory for the PDF engine", Cause: err}
	}
	return nil
}

func (m *memory) close() { unmapPages(m.mapped) }

// Allocate implements [experimental.MemoryAllocator], for one instance.
func (m *memory) Allocate(_, _ uint64) experimental.LinearMemory { return m }

// Reallocate implements [experimental.LinearMemory].
func (m *memory) Reallocate(size uint64) []byte {
	if size > uint64(len(m.mapped)) {
		m.exhausted = true
		return nil
	}
	return m.mapped[:size:size]
}

// Free leaves the work to close. The runtime may call it as soon as a context
// ends, while the engine's code is still running.
func (m *memory) Free() {}
