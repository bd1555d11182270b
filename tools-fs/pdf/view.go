package pdf

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"math"
	"slices"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/requests"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/budget"
	"example.com/toolports.git/tools-fs/internal/raster"
)

const (
	// maxViewedPages is low because each image stays in the conversation.
	maxViewedPages = 5
	// These are in pixels for each point, of which an inch has 72. The first is enough
	// for small print, and the second is all that a scan holds.
	pageScale   = 150.0 / 72
	regionScale = 600.0 / 72
	// resultCopies leaves room for the form in which a host sends the images on.
	resultCopies = 2
)

// A View describes the pages that one call returns as images.
type View struct {
	Path       string `json:"path"`
	TotalPages int    `json:"total_pages"`
	// Pages has one entry for each image, in order.
	Pages []ViewedPage `json:"pages"`
	// NextPages asks for the rest, if there is more.
	NextPages string   `json:"next_pages,omitempty"`
	Notes     []string `json:"notes,omitempty"`
}

// A ViewedPage is a page, or a part of one, as an image.
type ViewedPage struct {
	Number int `json:"number"`
	// Width and Height are those of the whole page, in the pixels that a region counts.
	Width  int `json:"width"`
	Height int `json:"height"`
	// Region is the part that was shown, as "x,y,w,h", if one was asked for.
	Region string `json:"region,omitempty"`
	// ShownWidth and ShownHeight are the size of the image.
	ShownWidth  int `json:"shown_width"`
	ShownHeight int `json:"shown_height"`
}

// String returns the text that goes with the images.
func (v *View) String() string {
	var out strings.Builder
	out.WriteString(heading(v.Path, v.TotalPages, v.Notes))
	for i, page := range v.Pages {
		fmt.Fprintf(&out, "\nimage %d: page %d, %d×%d pixels", i+1, page.Number, page.Width, page.Height)
		if page.Region != "" {
			fmt.Fprintf(&out, "; its region %s, shown at %d×%d", page.Region, page.ShownWidth, page.ShownHeight)
		}
	}
	if len(v.Pages) > 0 && v.Pages[0].Region == "" {
		out.WriteString("\n[region=x,y,w,h, in these pixels, shows a part of a page enlarged]")
	}
	if v.NextPages != "" {
		out.WriteString("\n[more follows; continue with read_file and view=image pages=" + v.NextPages + "]")
	}
	return out.String()
}

// view returns the first few of the chosen pages as images.
func (d *Decoder) view(ctx context.Context, doc core.Document, spans []span) (core.Result, error) {
	release, err := budget.Reserve(ctx, raster.WorkBytes(image.Pt(core.MaxImageSide, core.MaxImageSide))+maxViewedPages*core.MaxImageBytes)
	if err != nil {
		return core.Result{}, err
	}
	defer release()
	var v *View
	var images []core.Image
	err = d.with(ctx, doc, func(b *openPDF) (err error) {
		v = &View{Path: doc.Name, TotalPages: b.pages}
		images, err = v.read(b, slices.Clone(spans), doc.Region)
		return err
	})
	if err != nil {
		return core.Result{}, err
	}
	var held int64
	for _, img := range images {
		held += resultCopies * int64(len(img.Data))
	}
	if _, err := budget.Reserve(ctx, held); err != nil { // for as long as the result is held
		return core.Result{}, err
	}
	return core.Result{Text: v.String(), Data: v, Images: images}, nil
}

func (v *View) read(b *openPDF, spans []span, region string) ([]core.Image, error) {
	spans, err := within(spans, b.pages)
	if err != nil {
		return nil, err
	}
	if v.Notes, err = b.formNotes(); err != nil {
		return nil, err
	}
	var images []core.Image
	for ; len(spans) > 0 && len(images) < maxViewedPages; spans = afterFirst(spans) {
		page, img, err := b.viewPage(spans[0].first, region)
		if err != nil {
			return nil, err
		}
		v.Pages, images = append(v.Pages, page), append(images, img)
		core.ReportProgress(b.ctx, core.Progress{Done: float64(len(images)), Message: "pages drawn"})
	}
	v.NextPages = format(spans)
	return images, nil
}

// fit returns the scale, at most the one given, at which an area fits an image, and its size then.
func fit(width, height, scale float64) (float64, image.Point) {
	scale = min(scale, core.MaxImageSide/max(width, height))
	pixels := func(points float64) int { return max(int(math.Round(points*scale)), 1) }
	return scale, image.Pt(pixels(width), pixels(height))
}

func (b *openPDF) viewPage(number int, region string) (ViewedPage, core.Image, error) {
	points, err := b.engine.GetPageSize(&requests.GetPageSize{Page: b.page(number)})
	if err != nil {
		return ViewedPage{}, core.Image{}, err
	}
	scale, size := fit(points.Width, points.Height, pageScale)
	page := ViewedPage{Number: number, Width: size.X, Height: size.Y}
	request := &requests.RenderPageInPixels{Page: b.page(number), RenderFlags: enums.FPDF_RENDER_FLAG_ANNOT, RenderForm: true}
	if region != "" {
		part, err := raster.Region(region, size)
		if err != nil {
			return page, core.Image{}, err
		}
		page.Region = raster.Selector(part)
		request.Crop = &requests.RenderPageCrop{
			X: float64(part.Min.X) / scale, Y: float64(part.Min.Y) / scale,
			Width: float64(part.Dx()) / scale, Height: float64(part.Dy()) / scale,
		}
		_, size = fit(request.Crop.Width, request.Crop.Height, regionScale)
	}
	pixels, err := b.draw(request, size)
	if err != nil {
		return page, core.Image{}, err
	}
	photograph, err := b.isMostlyPicture(number)
	if err != nil {
		return page, core.Image{}, err
	}
	img, shown, err := raster.Encode(b.ctx, pixels, photograph, core.MaxImageBytes)
	page.ShownWidth, page.ShownHeight = shown.X, shown.Y
	return page, img, err
}

// draw returns a copy of the engine's pixels, on white paper, in exactly this size.
func (b *openPDF) draw(request *requests.RenderPageInPixels, size image.Point) (*image.RGBA, error) {
	request.Width, request.Height = size.X, size.Y
	drawn, err := b.engine.RenderPageInPixels(request)
	if err != nil {
		return nil, err
	}
	defer drawn.Cleanup()
	if b.memory.exhausted { // the engine leaves out a picture that does not fit, and reports success
		return nil, errors.New("out of memory")
	}
	bitmap, ok := drawn.Result.RenderedImage.(*image.RGBA)
	if !ok {
		return nil, errors.New("the engine drew no colour image")
	}
	paper := image.NewRGBA(image.Rectangle{Max: size})
	draw.Draw(paper, paper.Rect, image.White, image.Point{}, draw.Src)
	// Whatever the type says, the engine's colours are not premultiplied.
	ink := &image.NRGBA{Pix: bitmap.Pix, Stride: bitmap.Stride, Rect: bitmap.Rect}
	draw.Draw(paper, paper.Rect, ink, image.Point{}, draw.Over)
	return paper, nil
}
