package exectools

import (
	"cmp"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"sync"

	"example.com/toolports.git/core"
)

// Ended commands are forgotten, the oldest first, beyond either of these.
const maxEnded, maxEndedBytes = 32, 24 << 20

// A table holds the background processes, and the commands whose output did not fit.
type table struct {
	mu sync.Mutex
	// maxRunning is zero unless there is a process tool to read the table.
	maxRunning int
	processes  []*process
	// told has the masked files that a conversation has heard of.
	told map[notice]bool
}

type notice struct{ conversation, path string }

// maxNotices bounds told, for a host that never says when a conversation ends.
const maxNotices = 4096

// isNews is true the first time that it is asked about a path in a conversation.
func (t *table) isNews(conversation, path string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.told == nil || len(t.told) >= maxNotices {
		t.told = map[notice]bool{}
	}
	heard := t.told[notice{conversation, path}]
	t.told[notice{conversation, path}] = true
	return !heard
}

// open is called when a process tool is made. A limit of zero means the default.
func (t *table) open(limit int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.maxRunning = cmp.Or(limit, t.maxRunning, 8)
}

// Busy reports whether a job is running in the background.
func (s *Sandbox) Busy() bool {
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	return slices.ContainsFunc(s.table.processes, (*process).running)
}

// addEnded adds a command that has ended, if there is a tool to read its output.
func (t *table) addEnded(p *process) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.maxRunning > 0 {
		t.add(p)
	}
}

// addRunning adds a process that runs or is about to, if there is room for one more.
func (t *table) addRunning(p *process) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	limit := t.maxRunning
	if limit == 0 {
		return core.Errorf(core.ErrUnavailable, "nothing can run in the background, since there is no process tool")
	}
	if running := slices.DeleteFunc(slices.Clone(t.processes), func(p *process) bool { return !p.running() }); len(running) >= limit {
		return core.Errorf(core.ErrConflict, "%d background processes are running, which is the limit; kill one, or wait for one", limit)
	}
	t.add(p)
	return nil
}

func (t *table) add(p *process) {
	// An id from before a restart must not name some other process.
	for p.id == "" || slices.ContainsFunc(t.processes, func(other *process) bool { return other.id == p.id }) {
		p.id = "p" + strings.ToLower(rand.Text()[:4])
	}
	t.processes = append(t.processes, p)
	count, size := 0, 0
	for i, old := range slices.Backward(t.processes) {
		if old.running() {
			continue
		}
		count++
		size += old.output.Size()
		if count > maxEnded || size > maxEndedBytes {
			t.processes = slices.Delete(t.processes, i, i+1)
		}
	}
}

func (t *table) drop(conversation string, ended []*process) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.told, func(n notice, _ bool) bool { return n.conversation == conversation })
	t.processes = slices.DeleteFunc(t.processes, func(p *process) bool { return slices.Contains(ended, p) })
}

// of returns the processes that a conversation started.
func (t *table) of(conversation string) []*process {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(t.processes), func(p *process) bool { return p.conversation != conversation })
}

// Forget kills a conversation's background processes, waits for them, and drops
// all of its kept output. A tool over [Sandbox.Capture] makes it its
// [core.ToolDefinition.Forget].
func (s *Sandbox) Forget(conversation string) {
	own := s.table.of(conversation)
	for _, p := range own {
		if p.running() {
			p.kill()
		}
	}
	for _, p := range own {
		<-p.done
	}
	s.table.drop(conversation, own)
}
