package notebook

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/budget"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/ipynb"
)

// A page of images ends once it has reached either of these, well within what a result may hold.
const (
	maxPageImages = 10
	maxPageBytes  = 16 << 20
)

// A plot is an image in a cell.
type plot struct {
	number, cell int
	core.Image
	damaged bool
}

// findPlots returns a page of images from the one numbered first, and counts all of them.
func (j *job) findPlots(ctx context.Context, first int) (plots []plot, total int, err error) {
	most, size := maxPageImages, 0
	if j.doc.Limit > 0 {
		most = min(most, j.doc.Limit)
	}
	err = j.read(ctx, ipynb.Visitor{Wants: j.cells.has, Image: func(cell int, mimeType, encoded string) {
		total++
		if total < first || len(plots) == most || size >= maxPageBytes {
			return
		}
		data, err := base64.StdEncoding.DecodeString(encoded)
		plots = append(plots, plot{total, cell, core.Image{MIMEType: mimeType, Data: data}, err != nil})
		size += len(data)
	}})
	if err == nil {
		_, err = budget.Reserve(ctx, 2*int64(size)) // for as long as the result is held, and sent on
	}
	return plots, total, err
}

func (j *job) showImages(ctx context.Context, pictures core.Decoder) (images []core.Image, _ error) {
	first, err := j.first(func() (int, error) {
		_, total, err := j.findPlots(ctx, math.MaxInt)
		return total, err
	})
	if err != nil {
		return nil, err
	}
	plots, total, err := j.findPlots(ctx, first)
	switch {
	case err != nil:
		return nil, err
	case total == 0:
		j.note("these cells have no PNG, JPEG, GIF or WebP image")
		return nil, nil
	case len(plots) == 0:
		return nil, core.Errorf(core.ErrInvalidInput, "offset %d is past the end: these cells of %s have %s", first, confine.Quote(j.doc.Name), plural(total, "image"))
	case j.doc.Region != "" && pictures == nil:
		return nil, core.Errorf(core.ErrUnavailable, "region needs a decoder for pictures, which this host has not linked")
	case j.doc.Region != "" && len(plots) > 1:
		return nil, core.Errorf(core.ErrInvalidInput, "region applies to one image; choose it with offset and limit=1")
	}
	next, size := first, 0
	for _, p := range plots {
		if size >= maxPageBytes {
			break
		}
		res, err := j.fit(ctx, pictures, p)
		if err != nil {
			return nil, err
		}
		j.page.Text += res.Text + "\n"
		for _, image := range res.Images {
			images = append(images, image)
			size += len(image.Data)
		}
		next++
	}
	if next <= total {
		j.more("images", next)
	}
	return images, nil
}

// fit returns a plot as every provider accepts it, or only the reason why it is not shown.
func (j *job) fit(ctx context.Context, pictures core.Decoder, p plot) (core.Result, error) {
	name := fmt.Sprintf("image %d, in cell %d", p.number, p.cell)
	if p.damaged {
		return core.Result{Text: name + " is not shown: its base64 is damaged"}, nil
	}
	var res core.Result
	var handled bool
	var err error
	if pictures != nil {
		doc := core.Document{Name: name, Content: bytes.NewReader(p.Data), Size: int64(len(p.Data)), Region: j.doc.Region}
		res, handled, err = core.Decode(ctx, []core.Decoder{pictures}, p.Data, doc)
	}
	if !handled {
		res, err = asItIs(ctx, name, p.Image)
	}
	isUnfit := errors.Is(err, core.ErrTooLarge) || errors.Is(err, core.ErrInvalidInput)
	if isUnfit && j.doc.Region == "" { // the other images are still of use
		_, reason, _ := strings.Cut(err.Error(), ": ")
		return core.Result{Text: name + " is not shown: " + reason}, nil
	}
	return res, err
}

func asItIs(ctx context.Context, name string, image core.Image) (core.Result, error) {
	if len(image.Data) > core.MaxImageBytes {
		return core.Result{}, core.Errorf(core.ErrTooLarge, "the image has %d bytes, and the limit is %d", len(image.Data), core.MaxImageBytes)
	}
	width, height, err := image.Check(ctx)
	if err != nil {
		return core.Result{}, err
	}
	return core.Result{Text: fmt.Sprintf("%s (%s, %d×%d pixels)", name, image.MIMEType, width, height), Images: []core.Image{image}}, nil
}
