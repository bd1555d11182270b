// Package picture fits images to what every model provider accepts, for read_file
// and http_get.
//
//	decoder, err := picture.New(picture.Options{})
//	files, err := fstools.New(dir, fstools.Options{Decoders: []core.Decoder{decoder}})
//
// It reads PNG, JPEG, GIF, WebP, BMP and TIFF. What it returns decodes, is upright,
// and is within [core.MaxImageSide] and [core.MaxImageBytes]. A PNG, JPEG or WebP
// that is all of this already is returned byte for byte. The selector region shows
// a part at full detail.
package picture

import (
	"cmp"
	"context"
	"errors"
	"image"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/budget"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/raster"
)

// defaultMemoryBytes leaves a quarter of the default budget to the program, and to the
// small calls that run beside a large one.
const defaultMemoryBytes = core.DefaultMaxMemoryBytes / 4 * 3

// Options configures [New].
type Options struct {
	// MaxBytes is the largest image to return. The default is [core.MaxImageBytes].
	MaxBytes int
	// MaxMemoryBytes limits one call: the file, its pixels and the result. An image
	// that needs more is refused before it is decoded. The default is 384 MiB.
	MaxMemoryBytes int64
}

type decoder struct {
	opts  Options
	slots chan struct{}
}

// New returns the decoder. Its Data is an [*Info]. An image that is damaged, or of a
// kind that cannot be decoded, is described and not shown.
func New(opts Options) (core.Decoder, error) {
	if opts.MaxBytes < 0 || opts.MaxMemoryBytes < 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "MaxBytes and MaxMemoryBytes cannot be negative")
	}
	opts.MaxBytes = cmp.Or(opts.MaxBytes, core.MaxImageBytes)
	opts.MaxMemoryBytes = cmp.Or(opts.MaxMemoryBytes, defaultMemoryBytes)
	return &decoder{opts: opts, slots: make(chan struct{}, maxDecodes)}, nil
}

func (*decoder) Sniff(head []byte) bool { return formatOf(head) != nil }

func (d *decoder) Decode(ctx context.Context, doc core.Document) (core.Result, error) {
	head, err := read(doc, core.SniffBytes)
	if err != nil {
		return core.Result{}, err
	}
	f := formatOf(head)
	if f == nil {
		return core.Result{}, errors.ErrUnsupported
	}
	accepted := []string{"view", "region"}
	if f.paged {
		accepted = append(accepted, "pages")
	}
	if err := doc.CheckSelectors("an image", accepted...); err != nil {
		return core.Result{}, err
	}
	j := &job{decoder: d, doc: doc, format: f, info: &Info{Path: doc.Name, MIMEType: f.mimeType, Size: doc.Size}}
	shown, err := j.run(ctx)
	if reason, ok := errors.AsType[unreadable](err); ok {
		j.info.Withheld = string(reason)
		return core.Result{Text: j.info.String(), Data: j.info}, nil
	}
	if err != nil {
		return core.Result{}, err
	}
	return core.Result{Text: j.info.String(), Data: j.info, Images: []core.Image{shown}}, nil
}

// A job is one call of Decode.
type job struct {
	*decoder
	doc    core.Document
	format *format
	info   *Info
}

// run reads the file twice: once to learn what decoding it costs, and again when that
// much is reserved. So a call that waits for its turn holds nothing.
func (j *job) run(ctx context.Context) (core.Image, error) {
	if j.format.decode == nil {
		return core.Image{}, unreadable("this format cannot be decoded here; convert it to PNG or JPEG")
	}
	if j.doc.Size > j.opts.MaxMemoryBytes/2 {
		return core.Image{}, core.Errorf(core.ErrTooLarge, "%s is an image of %d MiB, and the limit is %d MiB; scale it down first",
			confine.Quote(j.doc.Name), j.doc.Size>>20, j.opts.MaxMemoryBytes>>21)
	}
	var cost int64
	err := withMemory(ctx, j.doc.Size, func() error {
		p, err := j.plan()
		if err == nil {
			cost = p.cost
		}
		return err
	})
	if err != nil {
		return core.Image{}, err
	}
	var shown core.Image
	err = withMemory(ctx, cost, func() error {
		p, err := j.plan()
		if err != nil {
			return err
		}
		if p.cost > cost {
			return core.Errorf(core.ErrConflict, "%s changed while it was read; try again", confine.Quote(j.doc.Name))
		}
		if shown, err = j.render(ctx, p); err != nil {
			return err
		}
		_, err = budget.Reserve(ctx, resultCopies*int64(len(shown.Data))) // for as long as the result is held
		return err
	})
	return shown, err
}

// A plan is a file in memory, and what is to be made of it.
type plan struct {
	*source
	part image.Rectangle // of the upright image
	size image.Point     // of the result
	cost int64
}

// plan reads the file and its headers, and decodes no pixel.
func (j *job) plan() (*plan, error) {
	raw, err := read(j.doc, j.doc.Size)
	if err != nil {
		return nil, err
	}
	s, err := j.format.open(raw, j.doc.Pages)
	if err != nil {
		return nil, err
	}
	upright := s.orientation.size(s.stored)
	j.info.Width, j.info.Height, j.info.Notes = upright.X, upright.Y, s.notes
	p := &plan{source: s}
	if p.part, err = raster.Region(j.doc.Region, upright); err != nil {
		return nil, err
	}
	p.size = raster.Fit(p.part.Size(), core.MaxImageSide)
	p.cost = int64(len(raw)) + s.decodeBytes + raster.WorkBytes(p.size)
	if max(upright.X, upright.Y) > maxSourceSide {
		return nil, core.Errorf(core.ErrTooLarge, "%s is %d×%d pixels, and the limit is %d a side", confine.Quote(j.doc.Name), upright.X, upright.Y, maxSourceSide)
	}
	if p.cost > j.opts.MaxMemoryBytes {
		return nil, core.Errorf(core.ErrTooLarge, "%s is %d×%d pixels, and decoding it, even for a region, needs %d MiB where the limit is %d MiB; scale it down first",
			confine.Quote(j.doc.Name), upright.X, upright.Y, p.cost>>20, j.opts.MaxMemoryBytes>>20)
	}
	return p, nil
}

// render decodes even an image that it passes on, since a provider that refuses a
// damaged one refuses the rest of the conversation too.
func (j *job) render(ctx context.Context, p *plan) (core.Image, error) {
	leave, err := j.takeSlot(ctx)
	if err != nil {
		return core.Image{}, err
	}
	defer leave()
	pixels, err := j.format.decode(newWatchedReader(ctx, p.raw))
	if ctx.Err() != nil {
		return core.Image{}, core.ContextError(ctx)
	}
	if err != nil {
		return core.Image{}, whyUnreadable(err)
	}
	if j.doc.Region != "" {
		j.info.Region = raster.Selector(p.part)
	}
	if p.portable && p.orientation == asStored && p.size == p.stored && len(p.raw) <= j.opts.MaxBytes {
		j.info.ShownWidth, j.info.ShownHeight = p.size.X, p.size.Y
		return core.Image{MIMEType: j.format.mimeType, Data: p.raw}, nil
	}
	small, err := raster.Shrink(ctx, pixels, p.orientation.storedPart(p.part, p.stored), p.orientation.size(p.size))
	if err != nil {
		return core.Image{}, err
	}
	shown, size, err := raster.Encode(ctx, p.orientation.apply(small), p.lossy, j.opts.MaxBytes)
	j.info.ShownWidth, j.info.ShownHeight = size.X, size.Y
	j.info.explain(p)
	return shown, err
}
