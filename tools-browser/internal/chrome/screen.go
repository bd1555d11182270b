package chrome

import (
	"context"
	"math"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-browser/internal/cdp"
	"example.com/toolports.git/tools-browser/internal/page"
)

func (t *Tab) metrics() cdp.Params {
	return cdp.Params{"width": t.width, "height": t.height, "deviceScaleFactor": 1, "mobile": false}
}

// Resize sets the size of the tab's window.
func (t *Tab) Resize(ctx context.Context, width, height int) error {
	t.width, t.height = width, height
	return t.call(ctx, "Emulation.setDeviceMetricsOverride", t.metrics(), nil)
}

// A Window is the part of a page that is in view.
type Window struct{ X, Y, Width, Height, PageWidth, PageHeight float64 }

// Window returns the tab's.
func (t *Tab) Window(ctx context.Context) (Window, error) {
	var m struct {
		CSSVisualViewport struct{ PageX, PageY float64 }
		CSSContentSize    struct{ Width, Height float64 }
	}
	err := t.call(ctx, "Page.getLayoutMetrics", nil, &m)
	return Window{
		m.CSSVisualViewport.PageX, m.CSSVisualViewport.PageY, float64(t.width), float64(t.height), m.CSSContentSize.Width, m.CSSContentSize.Height,
	}, err
}

// Screenshot returns a picture of the window, or of a control and its surroundings,
// within the limits on images.
func (v *View) Screenshot(ctx context.Context, c *page.Control) (image core.Image, shown Window, err error) {
	shown, err = v.frame(ctx, c)
	if err != nil {
		return image, shown, err
	}
	// The browser rounds, so the scale aims a pixel short.
	scale := 1.0
	if side := max(shown.Width, shown.Height); side > core.MaxImageSide {
		scale = (core.MaxImageSide - 1) / side
	}
	clip := cdp.Params{"x": shown.X, "y": shown.Y, "width": shown.Width, "height": shown.Height, "scale": scale}
	// Only a photograph or noise is too large as a PNG.
	for _, params := range []cdp.Params{{"format": "png"}, {"format": "jpeg", "quality": 80}, {"format": "jpeg", "quality": 30}} {
		if c != nil || scale < 1 {
			params["clip"] = clip
		}
		var shot struct{ Data []byte }
		if err := v.tab.call(ctx, "Page.captureScreenshot", params, &shot); err != nil {
			return image, shown, err
		}
		image = core.Image{MIMEType: "image/" + params["format"].(string), Data: shot.Data}
		if len(shot.Data) <= core.MaxImageBytes {
			_, _, err = image.Check(ctx)
			return image, shown, err
		}
	}
	return core.Image{}, shown, core.Errorf(core.ErrTooLarge, "the screenshot is too large; resize the window")
}

// frame returns the part of the page to picture.
func (v *View) frame(ctx context.Context, c *page.Control) (Window, error) {
	const margin = 16
	if c == nil {
		return v.tab.Window(ctx)
	}
	if _, err := v.Reveal(ctx, c); err != nil {
		return Window{}, err
	}
	boxes, err := v.boxes(ctx, c.Surface)
	if err != nil {
		return Window{}, err
	}
	all := box{math.Inf(1), math.Inf(1), 0, 0}
	for _, b := range boxes {
		all = box{min(all.left, b.left), min(all.top, b.top), max(all.right, b.right), max(all.bottom, b.bottom)}
	}
	w, err := v.tab.Window(ctx)
	left, top := math.Floor(max(all.left-margin, 0)), math.Floor(max(all.top-margin, 0))
	w.X, w.Y = w.X+left, w.Y+top
	w.Width, w.Height = math.Ceil(min(all.right+margin, w.Width)-left), math.Ceil(min(all.bottom+margin, w.Height)-top)
	if err == nil && (w.Width < 1 || w.Height < 1) {
		err = ErrMoved
	}
	return w, err
}
