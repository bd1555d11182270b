package kit

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-db/sqlite"
	fstools "example.com/toolports.git/tools-fs"
	"example.com/toolports.git/tools-fs/jq"
	"example.com/toolports.git/tools-fs/notebook"
	"example.com/toolports.git/tools-fs/office"
	"example.com/toolports.git/tools-fs/pdf"
	"example.com/toolports.git/tools-fs/picture"
	"example.com/toolports.git/tools-fs/table"
)

// openDecoders prepares the formats, for files and fetched documents alike.
func (s *site) openDecoders(context.Context) ([]core.ToolDefinition, error) {
	limits := &s.config.Databases
	if err := limits.check(); err != nil {
		return nil, err
	}
	sqlLimits := sqlite.DecoderOptions{MaxRows: limits.MaxRows, MaxMemoryBytes: limits.MaxMemoryBytes, Timeout: limits.Timeout}
	sql, err := sqlite.NewTableEngine(sqlLimits)
	if err != nil {
		return nil, err
	}
	pictures, err := picture.New(picture.Options{})
	if err != nil {
		return nil, err
	}
	pdfs, err := pdfEngines.borrow(cacheDir())
	if err != nil {
		return nil, err
	}
	s.closeLater(pdfs)

	var failures []error
	add := func(decoder core.Decoder, err error) {
		s.decoders = append(s.decoders, decoder)
		failures = append(failures, err)
	}
	// The first to take a document has it. An Office file is also a zip, a notebook
	// is also JSON, and any text may be a table.
	s.decoders = []core.Decoder{pictures, pdfs.decoder}
	add(office.New(office.Options{SQL: sql}))
	add(fstools.NewArchiveDecoder(fstools.ArchiveOptions{Paths: s.paths}))
	add(sqlite.NewDecoder(sqlLimits))
	add(notebook.New(notebook.Options{Images: pictures}))
	add(jq.New(jq.Options{Writable: s.writable()}))
	add(table.New(table.Options{SQL: sql}))
	return nil, errors.Join(failures...)
}

// decoderFiles ends the name in a slash, so that a sandbox reserves it as a folder.
func decoderFiles(*Config) []string {
	if cacheDir() == "" {
		return nil
	}
	return []string{cacheDir() + "/"}
}

// cacheDir holds compiled code. Its name is one that the default path policy
// denies, so another process whose workspace is the home folder keeps out too.
func cacheDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, ".toolports")
}

// pdfEngines lets all kits use one compiled engine. It keeps nothing of a document,
// since each call gets a new instance.
var pdfEngines = enginePool{byCache: map[string]*sharedEngine{}}

type enginePool struct {
	mu sync.Mutex
	// A kit hides only its own cache folder, so it must use no other's.
	byCache map[string]*sharedEngine
}

type sharedEngine struct {
	pool    *enginePool
	cache   string
	decoder *pdf.Decoder
	users   int
}

func (p *enginePool) borrow(cache string) (*sharedEngine, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byCache[cache] == nil {
		decoder, err := pdf.New(pdf.Options{CacheDir: cache})
		if err != nil {
			return nil, err
		}
		p.byCache[cache] = &sharedEngine{pool: p, cache: cache, decoder: decoder}
	}
	p.byCache[cache].users++
	return p.byCache[cache], nil
}

// Close gives the engine back. The last user frees it.
func (e *sharedEngine) Close() error {
	e.pool.mu.Lock()
	defer e.pool.mu.Unlock()
	e.users--
	if e.users > 0 {
		return nil
	}
	delete(e.pool.byCache, e.cache)
	return e.decoder.Close()
}
