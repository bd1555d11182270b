package httptools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-http/internal/content"
)

// hasSelector reports whether the part is one that only a decoder can give.
func (s Part) hasSelector() bool {
	return s.Entry+s.Query+s.Pages+s.Region != "" || s.View == core.ViewImage
}

func (s Part) document(name string) core.Document {
	return core.Document{
		Name: name, Entry: s.Entry, Query: s.Query, Pages: s.Pages, Offset: s.Offset, Limit: s.Limit,
		Encoding: s.Encoding, View: s.View, Region: s.Region,
	}
}

// decode fills p from a decoder, or with an image, or with the reason why it has neither.
// It returns nil and no error for text that is to be shown as it is.
func (w *Web) decode(ctx context.Context, d *document, p Page, s Part) (*Page, error) {
	page, err := w.offer(ctx, d, p, s)
	switch {
	case err != nil && d.failure == nil:
		return nil, w.explain(ctx, err)
	case err != nil:
		p.note("the body could not be decoded")
		return &p, nil //nolint:nilerr // the status matters more than the body
	case page != nil:
		return page, nil
	case !s.hasSelector() || d.failure != nil:
	case p.Truncated && d.kind != content.HTML:
		return nil, core.Errorf(core.ErrTooLarge, "the response is over the limit of %d bytes, and nothing can be selected from a part of it", w.opts.MaxBodyBytes)
	default:
		return nil, core.Errorf(core.ErrInvalidInput, "the response is %s, to which entry, query, pages, region and view=image do not apply here", p.MIMEType)
	}
	switch d.kind {
	case content.Binary:
		p.note("the content is binary, and is not shown")
		return &p, nil
	case content.Image:
		return w.withImage(ctx, p, d.raw)
	}
	return nil, nil
}

// withImage adds an image that no decoder took, if every provider would accept it.
// One that a provider refuses has the rest of the conversation refused too.
func (w *Web) withImage(ctx context.Context, p Page, raw []byte) (*Page, error) {
	if p.Truncated || len(raw) > core.MaxImageBytes {
		limit := int64(core.MaxImageBytes)
		if p.Truncated {
			limit = w.opts.MaxBodyBytes
		}
		p.note(fmt.Sprintf("the image is not shown: the limit is %d bytes", limit))
		return &p, nil
	}
	img := core.Image{MIMEType: p.MIMEType, Data: raw}
	width, height, err := img.Check(ctx)
	if refusal, ok := errors.AsType[*core.Error](err); ok && (refusal.Code == core.ErrTooLarge || refusal.Code == core.ErrInvalidInput) {
		p.note("not shown: " + refusal.Message)
		return &p, nil
	}
	if err != nil {
		return nil, err
	}
	p.note(fmt.Sprintf("%d×%d pixels", width, height))
	p.Image = &img
	return &p, nil
}

// offer gives a document to the decoders. It returns nil if none takes it.
func (w *Web) offer(ctx context.Context, d *document, p Page, s Part) (*Page, error) {
	secrets := w.transport.credentials
	doc, head, reserved := s.document(p.URL), d.raw, int64(decoderBytes)
	switch {
	case d.raw != nil:
		doc.Content, doc.Size = bytes.NewReader(d.raw), int64(len(d.raw))
	case d.kind != content.Text || p.Text == "" || p.Truncated || d.failure != nil:
		return nil, nil //nolint:nilerr // the caller reports an error status, with the text as it came
	default:
		text := p.Text
		if s.hasSelector() {
			text = secrets.redactEscaped(text)
		} else {
			reserved = 0 // decoders decline nearly all text, which must not wait behind heavy calls
		}
		head = []byte(text[:min(len(text), core.SniffBytes)])
		doc.Content, doc.Size, doc.Encoding = strings.NewReader(text), int64(len(text)), ""
	}
	if len(w.opts.Decoders) == 0 {
		return nil, nil
	}
	p.Text = ""
	return runDecoder(ctx, w, reserved, func() (*Page, error) {
		if d.raw != nil {
			if err := w.checkRedactable(ctx, d.raw, doc); err != nil {
				return nil, err
			}
		}
		res, handled, err := core.Decode(core.WithOutputLimit(ctx, p.room(ctx)), w.opts.Decoders, head, doc)
		if !handled || err != nil {
			return nil, err
		}
		p.Text, p.fromDecoder = secrets.redact(res.Text), true
		if p.Text == res.Text && !secrets.foundInValue(res.Data) {
			p.Decoded = res.Data
		}
		if len(res.Images) > 0 {
			p.Image, p.MoreImages = &res.Images[0], res.Images[1:]
		}
		return &p, nil
	})
}
