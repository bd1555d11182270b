// Package search runs a pattern over a file or a tree. One goroutine walks,
// several read and match, and the caller gets the results in path order.
package search

import (
	"context"
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/budget"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/index"
	"example.com/toolports.git/tools-fs/internal/match"
	"example.com/toolports.git/tools-fs/internal/text"
	"example.com/toolports.git/tools-fs/internal/walk"
)

const (
	maxWorkers = 8
	// Files go to the workers in batches, of which only so many wait at a time.
	// That bounds the memory and the open folders of a search.
	batchFiles = 32
	maxWaiting = 32
	// searchBytes is the least that a search holds. A worker reserves more when
	// it meets a long line or its automaton grows.
	searchBytes = 2 * blockBytes
)

// A Query describes a search.
type Query struct {
	Pattern *match.Pattern
	// Wants, if set, chooses among the files and folders that are not ignored.
	Wants func(*walk.Item) bool
	// FirstOnly stops at each file's first match.
	FirstOnly bool
	// Multiline matches against a whole file. Each line that a match touches then counts.
	Multiline bool
	// WholeLines clips only very long lines, for a program that parses them.
	WholeLines bool
	// Encoding is that of the file, or in a folder that of the files that are not UTF-8.
	Encoding text.Encoding

	// Room, if positive, asks for the lines themselves, and says how many bytes
	// of them the caller can take in all. The first Skip matches are left out.
	Room, Skip, Context int
}

// filter returns nil if what the index knows of files does not hold for the query.
func (q *Query) filter() *index.Filter {
	if q.Encoding.Named() {
		return nil
	}
	filter := index.NewFilter(q.Pattern.ForWhole(0).String())
	if filter != nil && q.Multiline { // a file that is too large for the pattern is reported as that
		filter.Applies = func(fileBytes int64) bool { return q.Pattern.ForWhole(int(fileBytes)) != nil }
	}
	return filter
}

// Stats counts the files and folders that were not searched, or not surely.
type Stats struct {
	walk.Skipped
	Ignored, Binary, Irregular int
	// Guessed were searched, but what was found in them depends on a guess of their encoding.
	Guessed int
}

// Run calls found for each file that has a match, until it returns false. The
// stats are complete only if it never does. known may be nil.
func Run(ctx context.Context, root *confine.Root, known *index.Tree, start *confine.Place, q Query, found func(Result) bool) (Stats, error) {
	release, err := budget.Reserve(ctx, searchBytes)
	if err != nil {
		return Stats{}, err
	}
	defer release()
	inner, cancel := context.WithCancel(ctx)
	defer cancel()
	r := &run{ctx: inner, root: root, query: q, found: found, scanner: newScanner(inner, &q)}
	defer r.scanner.close()
	r.skip.Store(int64(q.Skip))
	if start.Info.Mode.IsDir() {
		r.pass = known.Begin()
		defer r.pass.End()
		if known != nil {
			r.filter = q.filter()
		}
		err = r.searchTree(start, cancel)
	} else {
		err = r.searchFile(start)
	}
	if ctx.Err() != nil {
		err = core.ContextError(ctx)
	}
	return r.stats, err
}

type run struct {
	ctx     context.Context
	root    *confine.Root
	pass    *index.Pass
	filter  *index.Filter
	query   Query
	found   func(Result) bool
	scanner *scanner
	skip    atomic.Int64 // how many matches are still to be left out
	stats   Stats
	failure error // why a file that may match was not searched
}

// A batch is a run of files, each holding its folder open.
type batch struct {
	files []file
	done  chan struct{}
}

// fileLists are used again, since they would be most of a search's garbage.
var fileLists = sync.Pool{New: func() any { return new([batchFiles]file) }}

func newFileList() []file {
	list, _ := fileLists.Get().(*[batchFiles]file)
	return list[:0]
}

func (b *batch) recycle() {
	if b.files != nil {
		clear(b.files)
		fileLists.Put((*[batchFiles]file)(b.files[:batchFiles]))
	}
}

type file struct {
	dir    *confine.Dir
	name   string
	path   string
	known  index.File
	result Result
	// counted says that the lines were not collected, as they might be skipped.
	counted bool
}

func (r *run) searchFile(p *confine.Place) error {
	f, err := p.Open()
	if err != nil {
		return err
	}
	defer f.Close()
	r.scanner.alone = true
	result := r.scanner.search(f, r.job(r.query.Skip, r.query.Room))
	result.Path = p.Path
	if result.err == nil {
		r.report(result)
	}
	return confine.Explain(result.err, p.Path)
}

func (r *run) job(skip, room int) job {
	if r.query.FirstOnly {
		return job{stopAt: 1}
	}
	return job{stopAt: math.MaxInt, skip: skip, room: room}
}

func (r *run) searchTree(start *confine.Place, cancel func()) error {
	work, inOrder := make(chan *batch, maxWaiting), make(chan *batch, maxWaiting)
	var group sync.WaitGroup
	var walked Stats
	var err error
	var crash any
	group.Go(func() {
		defer close(inOrder)
		defer close(work)
		defer func() { crash = recover() }() // the walk runs the host's policy
		walked, err = r.walk(start, func(b *batch) { inOrder <- b; work <- b })
	})
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		group.Go(func() { r.work(work) })
	}
	stopped, files := false, 0
	for b := range inOrder {
		<-b.done
		for i := range b.files {
			if !stopped && r.ctx.Err() == nil && !r.take(&b.files[i]) {
				stopped = true
				cancel()
			}
			b.files[i].dir.Close()
			files++
			if files%4096 == 0 {
				core.ReportProgress(r.ctx, core.Progress{Done: float64(files), Message: "files searched"})
			}
		}
		b.recycle()
	}
	group.Wait()
	if crash != nil {
		panic(crash) // on the caller's goroutine, where it fails one call and not the process
	}
	if stopped {
		return r.failure
	}
	walked.Binary, walked.Unreadable = r.stats.Binary, walked.Unreadable+r.stats.Unreadable
	walked.Guessed = r.stats.Guessed
	r.stats = walked
	return err
}

func (r *run) walk(start *confine.Place, send func(*batch)) (stats Stats, err error) {
	var files []file
	flush := func() {
		send(&batch{files: files, done: make(chan struct{})})
		files = nil
	}
	defer flush()
	everyFolder := true
	stats.Skipped, err = walk.Indexed(r.ctx, r.root, r.pass, start, func(item *walk.Item) walk.Action {
		switch {
		case r.query.Wants != nil && !r.query.Wants(item):
			everyFolder = everyFolder && !item.Type.IsDir()
		case item.Ignored:
			stats.Ignored++
		case item.Type.IsDir():
			return walk.Enter
		case !item.Type.IsRegular():
			stats.Irregular++
		default:
			if files == nil {
				files = newFileList()
			}
			item.Dir.Retain()
			files = append(files, file{dir: item.Dir, name: item.Name, path: item.Path, known: item.Known})
			if len(files) == batchFiles {
				flush()
			}
		}
		return walk.Next
	})
	if err == nil && everyFolder {
		r.pass.Sweep(start.Real)
	}
	return stats, err
}

func (r *run) work(batches <-chan *batch) {
	s := newScanner(r.ctx, &r.query)
	defer s.close()
	for b := range batches {
		// Once one batch holds a page of lines, nobody will ask for its other files.
		for i, size := 0, 0; i < len(b.files) && size <= r.query.Room && r.ctx.Err() == nil; i++ {
			f, j := &b.files[i], r.job(0, r.query.Room)
			if skip := r.skip.Load(); skip > 0 {
				f.counted, j = true, job{stopAt: int(min(skip, math.MaxInt-1)) + 1}
			}
			f.result = r.search(s, f, j)
			size += f.result.size
		}
		close(b.done)
	}
}

func (r *run) search(s *scanner, f *file, j job) Result {
	if verdict := f.known.Judge(f.dir, r.filter); verdict != index.Unknown {
		return Result{Path: f.path, binary: verdict == index.Binary}
	}
	opened, err := r.root.OpenIn(f.dir, f.name)
	if err != nil {
		return Result{Path: f.path, err: err}
	}
	defer opened.Close()
	f.known.Opened(opened.Info)
	result := s.search(opened, j)
	result.Path = f.path
	return result
}

// take hands on a worker's result, and reports whether to go on.
func (r *run) take(f *file) bool {
	skip := int(r.skip.Load())
	switch {
	case f.counted && f.result.Count > skip, f.result.Path == "": // or no worker got to it
		f.result = r.search(r.scanner, f, r.job(skip, r.query.Room))
		r.skip.Store(0)
	case f.counted:
		r.skip.Add(-int64(f.result.Count))
	}
	return r.report(f.result)
}

func (r *run) report(result Result) bool {
	// A guess is worth telling if it found nothing, or if what it found looks wrong.
	if result.garbled || result.guessed && result.Count == 0 {
		r.stats.Guessed++
	}
	switch {
	case confine.IsShortage(result.err):
		r.failure = confine.Explain(result.err, result.Path)
		return false
	case result.err != nil:
		r.stats.Unreadable++
	case result.binary:
		r.stats.Binary++
	case result.Count > 0:
		return r.found(result)
	}
	return true
}
