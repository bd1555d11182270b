package chrome

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"time"

	"example.com/toolports.git/tools-browser/internal/cdp"
	"example.com/toolports.git/tools-browser/internal/page"
)

// A Point is a place in the window, in CSS pixels.
type Point struct{ X, Y float64 }

// NotReady says why a control cannot be used yet, as in "is disabled".
type NotReady string

func (e NotReady) Error() string { return string(e) }

// A box is in the window's coordinates.
type box struct{ left, top, right, bottom float64 }

// boxes returns where a node is drawn: once for each line, if it is text.
func (v *View) boxes(ctx context.Context, n *page.Node) (all []box, _ error) {
	var answer struct{ Quads [][8]float64 }
	err := v.call(ctx, "DOM.getContentQuads", cdp.Params{"backendNodeId": n.ID}, &answer)
	for _, q := range answer.Quads {
		all = append(all, box{min(q[0], q[2], q[4], q[6]), min(q[1], q[3], q[5], q[7]), max(q[0], q[2], q[4], q[6]), max(q[1], q[3], q[5], q[7])})
	}
	return all, err
}

// middle returns that of the part of a node that is in the window.
func (v *View) middle(ctx context.Context, n *page.Node) (Point, error) {
	boxes, err := v.boxes(ctx, n)
	if err != nil {
		return Point{}, err
	}
	for _, b := range boxes {
		b = box{max(b.left, 0), max(b.top, 0), min(b.right, float64(v.tab.width)), min(b.bottom, float64(v.tab.height))}
		if b.right-b.left >= 1 && b.bottom-b.top >= 1 {
			return Point{math.Floor((b.left + b.right) / 2), math.Floor((b.top + b.bottom) / 2)}, nil
		}
	}
	return Point{}, NotReady("is not visible")
}

// Reveal scrolls a control into the window, and returns its middle.
func (v *View) Reveal(ctx context.Context, c *page.Control) (Point, error) {
	if err := v.call(ctx, "DOM.scrollIntoViewIfNeeded", cdp.Params{"backendNodeId": c.Surface.ID}, nil); err != nil {
		return Point{}, err
	}
	return v.middle(ctx, c.Surface)
}

// Aim puts the mouse on a control, and fails with [NotReady] unless a click there would go to it.
func (v *View) Aim(ctx context.Context, c *page.Control) (Point, error) {
	at, err := v.aim(ctx, c)
	if _, wait := errors.AsType[NotReady](err); !wait {
		return at, err
	}
	if err := v.runOn(ctx, c.Surface, "center", nil); err != nil {
		return at, err
	}
	return v.aim(ctx, c)
}

func (v *View) aim(ctx context.Context, c *page.Control) (Point, error) {
	t := v.tab
	at, err := v.Reveal(ctx, c)
	if err != nil {
		return at, err
	}
	if err := t.Move(ctx, at); err != nil {
		return at, err
	}
	if err := t.runInFrame(ctx, t.target, "nextFrame", nil); err != nil {
		return at, moved(err)
	}
	now, err := v.middle(ctx, c.Surface)
	if err != nil {
		return at, err
	}
	if math.Abs(now.X-at.X) > 2 || math.Abs(now.Y-at.Y) > 2 {
		return at, NotReady("keeps moving")
	}
	return at, v.checkHit(ctx, c, at)
}

func (v *View) checkHit(ctx context.Context, c *page.Control, at Point) error {
	window, err := v.tab.Window(ctx)
	if err != nil {
		return moved(err)
	}
	var hit struct{ BackendNodeID int }
	if err := v.call(ctx, "DOM.getNodeForLocation", cdp.Params{"x": int(at.X + window.X), "y": int(at.Y + window.Y)}, &hit); err != nil {
		return err
	}
	if node := v.Node(hit.BackendNodeID); !c.Takes(node) {
		return NotReady("is covered by " + v.Describe(node))
	}
	return nil
}

func (t *Tab) mouse(ctx context.Context, kind string, at Point, more cdp.Params) error {
	more["type"], more["x"], more["y"] = kind, at.X, at.Y
	return t.call(ctx, "Input.dispatchMouseEvent", more, nil)
}

// Move moves the mouse.
func (t *Tab) Move(ctx context.Context, to Point) error {
	return t.mouse(ctx, "mouseMoved", to, cdp.Params{})
}

// Click presses and releases the "left" or the "right" button, a number of times.
func (t *Tab) Click(ctx context.Context, at Point, button string, times int) error {
	for count := 1; count <= times; count++ {
		for _, kind := range []string{"mousePressed", "mouseReleased"} {
			if err := t.mouse(ctx, kind, at, cdp.Params{"button": button, "clickCount": count}); err != nil {
				return err
			}
		}
	}
	return nil
}

// Wheel turns the wheel at a point, by so many pixels.
func (t *Tab) Wheel(ctx context.Context, at, by Point) error {
	if err := t.mouse(ctx, "mouseWheel", at, cdp.Params{"deltaX": by.X, "deltaY": by.Y}); err != nil {
		return err
	}
	return t.runInFrame(ctx, t.target, "nextFrame", nil)
}

// Drag presses the button at a point, and releases it on a control.
func (v *View) Drag(ctx context.Context, from Point, target *page.Control) (err error) {
	t := v.tab
	t.takeDrag()
	held := func() cdp.Params { return cdp.Params{"button": "left", "buttons": 1, "clickCount": 1} }
	if err := t.mouse(ctx, "mousePressed", from, held()); err != nil {
		return err
	}
	to := from
	defer func() {
		err = errors.Join(err, t.mouse(ctx, "mouseReleased", to, cdp.Params{"button": "left", "clickCount": 1}))
	}()
	// A drag begins only after a few pixels, and must begin before the page scrolls.
	if err := t.mouse(ctx, "mouseMoved", Point{from.X + 6, from.Y + 6}, held()); err != nil {
		return err
	}
	end, err := v.Reveal(ctx, target)
	if err != nil {
		return errors.New("the place to drop it went away during the drag")
	}
	to = end
	const moves = 5
	for i := 1.0; i <= moves; i++ {
		if data := t.takeDrag(); data != nil {
			return t.drop(ctx, to, data)
		}
		on := Point{from.X + (to.X-from.X)*i/moves, from.Y + (to.Y-from.Y)*i/moves}
		if err := t.mouse(ctx, "mouseMoved", on, held()); err != nil {
			return err
		}
	}
	t.await(ctx, quietTime, func() bool { return t.drag != nil })
	if data := t.takeDrag(); data != nil {
		return t.drop(ctx, to, data)
	}
	return nil
}

func (t *Tab) takeDrag() (data json.RawMessage) {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	data, t.drag = t.drag, nil
	return data
}

// drop ends a drag that the browser has taken over from the mouse.
func (t *Tab) drop(ctx context.Context, at Point, data json.RawMessage) error {
	for _, kind := range []string{"dragEnter", "dragOver", "drop"} {
		if err := t.call(ctx, "Input.dispatchDragEvent", cdp.Params{"type": kind, "x": at.X, "y": at.Y, "data": data}, nil); err != nil {
			return err
		}
	}
	return nil
}

// Upload gives files to an input, or to the chooser that a click on another control opens.
func (v *View) Upload(ctx context.Context, c *page.Control, paths []string) error {
	const chooserLimit = 2 * time.Second
	t, input := v.tab, c.Node
	if input.Type() != "file" {
		at, err := v.Aim(ctx, c)
		if err != nil {
			return err
		}
		t.TakeChooser()
		if err := t.Click(ctx, at, "left", 1); err != nil {
			return err
		}
		if !t.await(ctx, chooserLimit, func() bool { return t.chooser != 0 }) {
			return errors.New("it was clicked, and asked for no file")
		}
		input = &page.Node{ID: t.TakeChooser()}
	}
	defer t.release()
	handle, err := v.resolve(ctx, input, 0)
	if err != nil {
		return err
	}
	return t.call(ctx, "DOM.setFileInputFiles", cdp.Params{"objectId": handle, "files": paths}, nil)
}

// TakeChooser returns the id of the input that has asked for a file since it was last called, or zero.
func (t *Tab) TakeChooser() (input int) {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	input, t.chooser = t.chooser, 0
	return input
}
