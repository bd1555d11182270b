package walk

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/index"
)

const (
	maxWalkers = 4
	// maxAhead is how many results a walker may have that nobody has read.
	maxAhead = 512
)

// Find is [Indexed] on several goroutines. They call visit concurrently and in no
// order, and found gets the paths that it kept, in order, until it returns
// false. The counts are complete only if it never does.
func Find(ctx context.Context, root *confine.Root, pass *index.Pass, start *confine.Place, visit func(*Item) Action, found func(path string) bool) (Skipped, error) {
	inner, cancel := context.WithCancel(ctx)
	defer cancel()
	w, top, err := begin(inner, root, pass, start, visit)
	if err != nil {
		return Skipped{}, err
	}
	defer w.memory.release()
	c := &crew{tree: w.tree, cancel: cancel, busy: make(chan struct{}, min(runtime.GOMAXPROCS(0), maxWalkers))}
	c.busy <- struct{}{}
	c.start(top).read(found)
	cancel()
	c.group.Wait()
	if c.crash != nil {
		panic(c.crash) // on the caller's goroutine, where it fails one call and not the process
	}
	return c.skipped, cmp.Or(core.ContextError(ctx), c.failure)
}

// A crew is the walkers of one [Find].
type crew struct {
	*tree
	cancel func()
	busy   chan struct{} // holds a token for each walker
	group  sync.WaitGroup

	mu      sync.Mutex
	skipped Skipped
	crash   any
	failure error
}

// A part is one walker's share of the tree: a run of one folder's entries, and
// all below them. Listing a single folder is quicker than waking a thread, so a
// part that has a free walker beside it gives away as much as it can at once.
type part struct {
	crew    *crew
	results chan result
	open    []level // the outermost first
}

// A result is a path, or a part whose results belong at this point.
type result struct {
	path string
	part *part
}

type level struct {
	*folder
	given []*part // these follow the folder's entries, the latest first
	flat  bool    // no folder is left among the entries
}

// start walks a folder's entries and closes it. The caller has put in a token.
func (c *crew) start(f *folder) *part {
	p := &part{crew: c, results: make(chan result, maxAhead)}
	c.group.Go(func() {
		w := &walker{tree: c.tree, part: p}
		defer func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			if crash := recover(); crash != nil { // the walk runs the host's policy
				c.crash = crash
				c.cancel()
			}
			c.skipped.Denied += w.skipped.Denied
			c.skipped.Unreadable += w.skipped.Unreadable
			f.dir.Close()
			close(p.results)
			<-c.busy
		}()
		if err := w.walk(f); err != nil {
			c.fail(err)
		}
	})
	return p
}

// fail ends the walk with an error, unless it has already been ended.
func (c *crew) fail(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() == nil {
		c.failure = err
		c.cancel()
	}
}

func (p *part) read(found func(string) bool) (more bool) {
	for r := range p.results {
		if r.part != nil && !r.part.read(found) || r.part == nil && !found(r.path) {
			return false
		}
	}
	return true
}

func (p *part) send(r result) {
	select {
	case p.results <- r:
	case <-p.crew.ctx.Done():
	}
}

func (p *part) push(f *folder) {
	p.open = append(p.open, level{folder: f})
	select {
	case p.crew.busy <- struct{}{}:
		if !p.share() {
			<-p.crew.busy
		}
	default:
	}
}

func (p *part) pop() {
	last := len(p.open) - 1
	for _, given := range slices.Backward(p.open[last].given) {
		p.send(result{part: given})
	}
	p.open = p.open[:last]
}

// share gives a new walker the later half of the outermost folders that wait.
// It leaves the innermost level alone, or a lone folder would be passed on for ever.
func (p *part) share() bool {
	for i := range len(p.open) - 1 {
		l := &p.open[i]
		if l.flat {
			continue
		}
		var folders []int
		for at, e := range l.entries {
			if e.Type.IsDir() {
				folders = append(folders, at)
			}
		}
		l.flat = folders == nil
		if l.flat {
			continue
		}
		later, cut := *l.folder, folders[len(folders)/2]
		l.entries, later.entries = l.entries[:cut], l.entries[cut:]
		later.next += cut
		later.dir.Retain()
		l.given = append(l.given, p.crew.start(&later))
		return true
	}
	return false
}
