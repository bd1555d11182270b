// Package archive reads zip, tar and gzip files in place, within a budget of
// decompressed bytes.
package archive

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"math"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/budget"
)

// The formats.
const (
	Zip     = "zip"
	Tar     = "tar"
	TarGzip = "tar.gz"
	Gzip    = "gzip" // one file, which is the only member
)

const (
	// maxZipIndexBytes holds about 100,000 entries, all of which are loaded at once.
	maxZipIndexBytes = 12 << 20
	// smallZipIndexBytes is read without a reservation.
	smallZipIndexBytes = 64 << 10
	// zipIndexGrowth is how much larger an index of short names is once loaded.
	zipIndexGrowth = 6
)

// ErrBudget ends a read that has used up its budget.
var ErrBudget = errors.New("the budget is used up")

// Sniff returns the format that starts with head, or "". It takes TarGzip for Gzip.
func Sniff(head []byte) string {
	switch {
	case bytes.HasPrefix(head, []byte("PK\x03\x04")), bytes.HasPrefix(head, []byte("PK\x05\x06")), IsScript(head):
		return Zip
	case bytes.HasPrefix(head, []byte("\x1f\x8b\x08")):
		return Gzip
	case len(head) > 263 && (string(head[257:263]) == "ustar\x00" || string(head[257:264]) == "ustar  "):
		return Tar
	}
	return ""
}

// IsScript reports whether head is a short script that a zip follows, as in a Python
// zipapp or a jar that runs itself.
func IsScript(head []byte) bool {
	return bytes.HasPrefix(head, []byte("#!")) && bytes.Contains(head, []byte("\nPK\x03\x04"))
}

// An Archive is a file in one of the formats.
type Archive struct {
	Format string
	// AfterScript says that a script stands before the zip.
	AfterScript bool

	ctx     context.Context
	content *io.SectionReader
	budget  int64

	index   *zip.Reader // loaded by the first pass
	release func()
}

// Close gives back the memory of a zip file's index.
func (a *Archive) Close() {
	a.index = nil
	a.release()
}

// Open returns the archive in content. Each pass over it may decompress budget bytes.
func Open(ctx context.Context, content *io.SectionReader, budget int64) (*Archive, error) {
	a := &Archive{ctx: ctx, content: content, budget: budget, release: func() {}}
	head, err := Head(a.raw())
	a.Format, a.AfterScript = Sniff(head), IsScript(head)
	if a.Format != Gzip || err != nil {
		return a, err
	}
	inner, err := a.gunzip()
	if err != nil {
		return nil, err
	}
	if head, _ := Head(inner); Sniff(head) == Tar { // a later read reports any damage
		a.Format = TarGzip
	}
	return a, nil
}

// Head returns the first 8 KiB of r, or all of it.
func Head(r io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(r, 8<<10)) }

// A Member is one entry of an archive.
type Member struct {
	Name string
	Type fs.FileMode
	// Size is what the archive claims, or -1.
	Size int64
	// PackedSize is what a zip claims to store for it.
	PackedSize int64
	// Open starts its content. In a tar it works once, before the next member.
	Open func() (io.Reader, error)
}

// Members yields the entries in the order in which they are stored.
func (a *Archive) Members() iter.Seq2[Member, error] {
	return func(yield func(Member, error) bool) {
		each := a.tarMembers
		switch a.Format {
		case Zip:
			each = a.zipMembers
		case Gzip:
			each = a.gzipMember
		}
		if err := each(func(m Member) bool { return yield(m, nil) }); err != nil {
			yield(Member{}, err)
		}
	}
}

// Member starts a new pass, and returns the member at a place, counted from 0.
func (a *Archive) Member(place int) (Member, error) {
	for m, err := range a.Members() {
		place--
		if place < 0 || err != nil {
			return m, err
		}
	}
	return Member{}, io.ErrUnexpectedEOF
}

func (a *Archive) raw() *io.SectionReader { return io.NewSectionReader(a.content, 0, a.content.Size()) }

// gunzip watches the input too, since a stream of empty blocks gives no output.
func (a *Archive) gunzip() (*gzipStream, error) {
	from := bufio.NewReaderSize(&meter{a.ctx, a.raw(), math.MaxInt64}, 64<<10)
	r, err := gzip.NewReader(from)
	return &gzipStream{r, from}, err
}

// A gzipStream joins the members of a gzip file. Like the gzip program, it takes
// zeros after a member for padding.
type gzipStream struct {
	*gzip.Reader
	from *bufio.Reader
}

func (s *gzipStream) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 { // a member may be empty
		n, err = s.readMember(p)
	}
	return n, err
}

func (s *gzipStream) readMember(p []byte) (int, error) {
	s.Multistream(false)
	n, err := s.Reader.Read(p)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	for {
		next, err := s.from.Peek(1)
		switch {
		case err != nil:
			return n, err
		case next[0] != 0:
			return n, s.Reset(s.from)
		}
		_, _ = s.from.Discard(1) // it was just seen
	}
}

func (a *Archive) gzipMember(yield func(Member) bool) error {
	r, err := a.gunzip()
	if err == nil {
		yield(Member{Name: r.Name, Size: -1, Open: func() (io.Reader, error) { return &meter{a.ctx, r, a.budget}, nil }})
	}
	return err
}

func (a *Archive) tarMembers(yield func(Member) bool) error {
	var from io.Reader = a.raw() // tar seeks past what is not read
	if a.Format == TarGzip {
		inner, err := a.gunzip()
		if err != nil {
			return err
		}
		from = &meter{a.ctx, inner, a.budget}
	}
	r := tar.NewReader(from)
	for a.ctx.Err() == nil {
		h, err := r.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath): // no name is used as a path
			return err
		case h.Typeflag == tar.TypeXGlobalHeader:
			continue
		}
		m := Member{Name: h.Name, Type: h.FileInfo().Mode().Type(), Size: h.Size}
		if h.Typeflag == tar.TypeLink {
			m.Type = fs.ModeSymlink
		}
		// The holes of a sparse file come from nowhere, so they need a meter of their own.
		m.Open = func() (io.Reader, error) { return &meter{a.ctx, r, a.budget}, nil }
		if !yield(m) {
			return nil
		}
	}
	return core.ContextError(a.ctx)
}

// loadIndex learns that an index is large by failing to read it as a small one.
func (a *Archive) loadIndex() (err error) {
	a.index, err = a.readIndex(smallZipIndexBytes)
	if !errors.Is(err, ErrBudget) {
		return err
	}
	release, err := budget.Reserve(a.ctx, zipIndexGrowth*min(a.content.Size(), maxZipIndexBytes))
	if err != nil {
		return err
	}
	a.release = release
	a.index, err = a.readIndex(maxZipIndexBytes)
	if errors.Is(err, ErrBudget) {
		return core.Errorf(core.ErrTooLarge, "the zip file's index is over %d MiB", maxZipIndexBytes>>20)
	}
	return err
}

func (a *Archive) readIndex(limit int64) (*zip.Reader, error) {
	source := &meterAt{ctx: a.ctx, from: a.content, left: limit}
	r, err := zip.NewReader(source, a.content.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no name is used as a path
		return nil, err
	}
	source.left = math.MaxInt64
	return r, nil
}

func (a *Archive) zipMembers(yield func(Member) bool) error {
	if a.index == nil {
		if err := a.loadIndex(); err != nil {
			return err
		}
	}
	for _, f := range a.index.File {
		if err := core.ContextError(a.ctx); err != nil {
			return err
		}
		open := func() (io.Reader, error) {
			if f.Flags&1 != 0 {
				return nil, core.Errorf(core.ErrInvalidInput, "the entry is encrypted")
			}
			content, err := f.Open()
			if errors.Is(err, zip.ErrAlgorithm) {
				err = core.Errorf(core.ErrUnavailable, "the entry uses compression method %d; only stored and deflated entries can be read", f.Method)
			}
			return &meter{a.ctx, content, a.budget}, err
		}
		m := Member{Name: f.Name, Type: f.Mode().Type(), Open: open}
		m.Size, m.PackedSize = int64(min(f.UncompressedSize64, math.MaxInt64)), int64(min(f.CompressedSize64, math.MaxInt64))
		if !yield(m) {
			break
		}
	}
	return nil
}

// A meter ends a stream with the context, or after left more bytes.
type meter struct {
	ctx  context.Context
	from io.Reader
	left int64
}

func (m *meter) Read(p []byte) (int, error) {
	if err := spend(m.ctx, m.left); err != nil {
		return 0, err
	}
	n, err := m.from.Read(p)
	m.left -= int64(n)
	return n, err
}

type meterAt struct {
	ctx  context.Context
	from io.ReaderAt
	left int64
}

func (m *meterAt) ReadAt(p []byte, offset int64) (int, error) {
	if err := spend(m.ctx, m.left); err != nil {
		return 0, err
	}
	m.left -= int64(len(p))
	return m.from.ReadAt(p, offset)
}

func spend(ctx context.Context, left int64) error {
	if left < 0 {
		return ErrBudget
	}
	return core.ContextError(ctx)
}
