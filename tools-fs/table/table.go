// Package table lets read_file run SQL on a CSV or TSV file.
//
//	engine, err := sqlite.NewTableEngine(sqlite.DecoderOptions{}) // from tools-db
//	decoder, err := table.New(table.Options{SQL: engine})
//	files, err := fstools.New(dir, fstools.Options{Decoders: []core.Decoder{decoder}})
//
// It takes any text that comes with a query, so it belongs last among the decoders.
package table

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/tabular"
	"example.com/toolports.git/tools-fs/internal/text"
)

// Options configures [New].
type Options struct {
	// SQL runs the statements, under its own limits. It is required.
	SQL core.TableEngine
}

// New returns a decoder that answers query, and declines every other read. Its Data
// is the engine's.
func New(opts Options) (core.Decoder, error) {
	if opts.SQL == nil {
		return nil, core.Errorf(core.ErrInvalidInput, "the SQL engine is not given")
	}
	return decoder(opts), nil
}

type decoder Options

func (decoder) Sniff([]byte) bool { return true }

const guessNote = "\n[the file is not Unicode, and was read as windows-1252, which is a guess; give encoding if letters look wrong]"

func (d decoder) Decode(ctx context.Context, doc core.Document) (core.Result, error) {
	if doc.Query == "" {
		return core.Result{}, errors.ErrUnsupported
	}
	source, err := text.OpenSource(doc)
	if err != nil {
		return core.Result{}, err
	}
	if err := doc.CheckSelectors("text", "query", "encoding"); err != nil {
		return core.Result{}, err
	}
	release, err := core.Reserve(ctx, min(doc.Size, maxRowBytes)*rowCopies)
	if err != nil {
		return core.Result{}, err
	}
	defer release()
	start, err := io.ReadAll(io.LimitReader(source.Reader(), sampleBytes))
	if err != nil {
		return core.Result{}, err
	}
	f := file{source: source, dialect: findDialect(string(start)), guessed: new(atomic.Bool)}
	ctx = core.WithOutputLimit(ctx, core.OutputLimit(ctx)-len(guessNote))
	res, err := tabular.Query(ctx, d.SQL, doc, f.table(f.quotedRows))
	if errors.Is(err, errQuotes) {
		res, err = tabular.Query(ctx, d.SQL, doc, f.table(f.lineRows))
	}
	if f.guessed.Load() && res.Text != "" {
		res.Text += guessNote
	}
	return res, err
}
