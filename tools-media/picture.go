package mediatools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"example.com/toolports.git/core"
)

// A Picture is a diagram or a generated image.
type Picture struct {
	// Path is where it was saved, if it was, and Size the bytes of that file.
	Path string `json:"path,omitempty"`
	Size int64  `json:"size,omitempty"`
	// Width and Height are in pixels.
	Width  int `json:"width"`
	Height int `json:"height"`
	// Shown is within the limits on images, and so may be smaller. It is nil if that failed.
	Shown *core.Image `json:"-"`
	Notes []string    `json:"notes,omitempty"`
}

func (p *Picture) String() string {
	text := fmt.Sprintf("An image of %dx%d.", p.Width, p.Height)
	if p.Path != "" {
		text = fmt.Sprintf("Saved %s: %dx%d, %d bytes.", p.Path, p.Width, p.Height, p.Size)
	}
	return strings.Join(append([]string{text}, p.Notes...), "\n")
}

// picture fails if data is not an image.
func (m *Media) picture(ctx context.Context, data []byte) (*Picture, error) {
	image := core.Image{MIMEType: http.DetectContentType(data), Data: data}
	width, height, err := image.Check(ctx)
	if err != nil && !errors.Is(err, core.ErrTooLarge) {
		return nil, err
	}
	p := &Picture{Width: width, Height: height, Shown: &image}
	if err == nil && len(data) <= core.MaxImageBytes {
		return p, nil
	}
	doc := core.Document{Name: "image", Content: bytes.NewReader(data), Size: int64(len(data))}
	smaller, _, _ := core.Decode(ctx, m.opts.Decoders, data[:min(len(data), core.SniffBytes)], doc) // the note says enough
	if len(smaller.Images) == 0 {
		p.Shown, p.Notes = nil, []string{"It is too large to show."}
		return p, nil
	}
	p.Shown, p.Notes = &smaller.Images[0], []string{"The copy that is shown has been made smaller."}
	return p, nil
}
