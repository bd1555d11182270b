package pdf

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime/debug"
	"sync"

	"github.com/klippa-app/go-pdfium"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/budget"
)

const (
	// maxInstances bounds the calls that run at once, and with them the memory.
	maxInstances = 2
	// firstTryBytes is enough for ordinary documents. One that needs more is read
	// again with the whole limit, so that only it has to wait for that much.
	firstTryBytes = 64 << 20
	// compileBytes is the peak of compiling the engine.
	compileBytes = 370 << 20
)

var errEncrypted = errors.New("encrypted")

// Options configures a [Decoder].
type Options struct {
	// CacheDir, if set, keeps the compiled engine between runs. It holds machine
	// code that this process executes, so no tool may be able to write there.
	CacheDir string
	// MaxMemoryBytes limits the engine in each call. The default is 256 MiB.
	MaxMemoryBytes int64
}

// A Decoder is a [core.Decoder] for PDF files. It is safe for concurrent use.
type Decoder struct {
	opts  Options
	slots chan struct{}

	start    sync.Once
	stop     context.CancelFunc
	compiled chan struct{} // closed once the fields below are set
	cache    wazero.CompilationCache
	keeper   pdfium.Pool // holds the compiled engine in the cache
	err      error
}

// New returns a decoder, which does no work until it meets a PDF.
func New(opts Options) (*Decoder, error) {
	if opts.MaxMemoryBytes < 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "MaxMemoryBytes cannot be negative")
	}
	opts.MaxMemoryBytes = min(cmp.Or(opts.MaxMemoryBytes, 256<<20), 4<<30)
	return &Decoder{opts: opts, slots: make(chan struct{}, maxInstances), compiled: make(chan struct{}), stop: func() {}}, nil
}

// Close frees the engine. It must not run beside a call.
func (d *Decoder) Close() error {
	closed := core.Errorf(core.ErrUnavailable, "the PDF decoder is closed")
	d.start.Do(func() { d.err = closed; close(d.compiled) })
	d.stop()
	<-d.compiled
	var err error
	if d.err == nil {
		err = d.keeper.Close()
	}
	if d.cache != nil {
		err = errors.Join(err, d.cache.Close(context.Background()))
	}
	d.cache, d.err = nil, closed
	return err
}

// compile outlives a call that gives up, so that the next one finds it done.
func (d *Decoder) compile() {
	var ctx context.Context
	ctx, d.stop = context.WithCancel(context.Background())
	go func() {
		defer close(d.compiled)
		defer debug.FreeOSMemory() // the engines cannot reuse what the compiler leaves
		if d.opts.CacheDir != "" {
			d.cache, d.err = wazero.NewCompilationCacheWithDir(d.opts.CacheDir)
			if d.err == nil {
				d.keeper, d.err = d.newPool(ctx)
				if d.err == nil {
					return
				}
			}
		}
		// A folder that cannot be used only costs time.
		d.cache = wazero.NewCompilationCache()
		d.keeper, d.err = d.newPool(ctx)
		if d.err != nil {
			d.err = &core.Error{Code: core.ErrUnavailable, Message: "the PDF engine cannot start on this system", Cause: d.err}
		}
	}()
}

// newPool returns an engine that stops when ctx ends. Its limit is that of the [memory]
// in ctx. One in the runtime would refuse first, and nobody would learn of it.
func (d *Decoder) newPool(ctx context.Context) (pdfium.Pool, error) {
	return webassembly.Init(webassembly.Config{
		Context: ctx, MaxTotal: 1,
		FSConfig: wazero.NewFSConfig(), // left nil, it would mount "/"
		Stdout:   io.Discard, Stderr: io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithCompilationCache(d.cache).
			WithCloseOnContextDone(true),
	})
}

// An openPDF is a document that an engine has loaded.
type openPDF struct {
	ctx    context.Context
	engine pdfium.Pdfium
	ref    references.FPDF_DOCUMENT
	pages  int
	memory *memory
	form   references.FPDF_FORMHANDLE // empty until a page has annotations
}

// awaitEngine starts the compilation if nobody has, and waits for its end.
func (d *Decoder) awaitEngine(ctx context.Context) error {
	select {
	case <-d.compiled:
		return d.err
	default:
	}
	release, err := budget.Reserve(ctx, compileBytes)
	if err != nil {
		return err
	}
	defer release()
	d.start.Do(d.compile)
	select {
	case <-d.compiled:
		return d.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// with opens a document in an engine of its own, which nothing outlives. It may
// call use twice, and then the first result is to be dropped.
func (d *Decoder) with(ctx context.Context, doc core.Document, use func(*openPDF) error) error {
	if err := d.awaitEngine(ctx); err != nil {
		return err
	}
	first := &memory{limit: min(firstTryBytes, d.opts.MaxMemoryBytes)}
	err := d.withMemory(ctx, first, doc, use)
	if !first.exhausted || first.limit == d.opts.MaxMemoryBytes {
		return err
	}
	return d.withMemory(ctx, &memory{limit: d.opts.MaxMemoryBytes}, doc, use)
}

func (d *Decoder) withMemory(ctx context.Context, m *memory, doc core.Document, use func(*openPDF) error) error {
	release, err := budget.Reserve(ctx, m.limit)
	if err != nil {
		return err
	}
	defer release()
	if m.limit > firstTryBytes {
		// The engine's memory is outside Go's heap, and cannot reuse what is idle there.
		debug.FreeOSMemory()
	}
	select {
	case d.slots <- struct{}{}:
		defer func() { <-d.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := m.open(); err != nil {
		return err
	}
	defer m.close()
	pool, err := d.newPool(experimental.WithMemoryAllocator(ctx, m))
	if err != nil {
		return err
	}
	defer pool.Close()
	b := &openPDF{ctx: ctx, memory: m}
	if b.engine, err = pool.GetInstanceWithContext(ctx); err != nil {
		return err
	}
	defer b.engine.Close()
	if err := b.open(doc); err != nil {
		return err
	}
	defer b.closeForm()
	return use(b)
}

func (b *openPDF) open(doc core.Document) error {
	opened, err := b.engine.OpenDocument(&requests.OpenDocument{FileReader: io.NewSectionReader(doc.Content, 0, doc.Size), FileReaderSize: doc.Size})
	if errors.Is(err, pdfiumerrors.ErrPassword) || errors.Is(err, pdfiumerrors.ErrSecurity) {
		return errEncrypted
	} else if err != nil {
		return err
	}
	b.ref = opened.Document
	count, err := b.engine.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: b.ref})
	if err == nil {
		b.pages = count.PageCount
	}
	return err
}

// page names a page, counted from 1.
func (b *openPDF) page(number int) requests.Page {
	return requests.Page{ByIndex: &requests.PageByIndex{Document: b.ref, Index: number - 1}}
}

// text returns the text of a page in one piece.
func (b *openPDF) text(number int) (string, error) {
	page, err := b.engine.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: b.page(number)})
	if err != nil {
		return "", err
	}
	defer b.engine.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: page.TextPage}) //nolint:errcheck // the engine is about to go
	chars, err := b.engine.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: page.TextPage})
	if err != nil || chars.Count <= 0 {
		return "", err
	}
	text, err := b.engine.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: page.TextPage, Count: chars.Count})
	if err != nil {
		return "", err
	}
	return b.orderLigatures(text.Text, page.TextPage, chars.Count)
}
