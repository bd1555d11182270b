package browsertools

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-browser/internal/chrome"
	"example.com/toolports.git/tools-browser/internal/page"
)

// These are the steps that use the mouse and the keyboard.

func planClick(s Step) (action, error) {
	button, times := "left", 1
	x, y, isPoint := numberPair(s.Value)
	switch {
	case isPoint && s.Ref == "":
		at := chrome.Point{X: float64(x), Y: float64(y)}
		return onTab(func(ctx context.Context, tab *chrome.Tab) error {
			if err := tab.Move(ctx, at); err != nil {
				return err
			}
			return tab.Click(ctx, at, button, times)
		}), nil
	case s.Ref == "":
		return nil, invalid("it needs a ref, or as its value a point of the window such as 200,150")
	case s.Value == "double":
		times = 2
	case s.Value == "right":
		button = "right"
	case s.Value != "" && s.Value != "left":
		return nil, invalid("with a ref, the value can only be double or right")
	}
	return onControl(s.Ref, func(ctx context.Context, t target) error { return t.click(ctx, button, times) }), nil
}

func (t target) click(ctx context.Context, button string, times int) error {
	at, err := t.view.Aim(ctx, t.Control)
	if err != nil {
		return cutShort(err)
	}
	return t.run.tab.Click(ctx, at, button, times)
}

func planHover(s Step) (action, error) {
	return func(ctx context.Context, r *run) error {
		return r.withControl(ctx, s.Ref, func(ctx context.Context, t target) error {
			_, err := t.view.Aim(ctx, t.Control)
			return err
		})
	}, nil
}

func planDrag(s Step) (action, error) {
	return onControl(s.Ref, func(ctx context.Context, t target) error {
		place, err := t.run.find(t.view, s.Value)
		if err != nil {
			return err
		}
		from, err := t.view.Aim(ctx, t.Control)
		if err != nil {
			return cutShort(err)
		}
		return t.view.Drag(ctx, from, place)
	}), nil
}

func planScroll(s Step) (action, error) {
	const screen, far = 0.85, 10_000 // in windows
	directions := map[string]chrome.Point{
		"": {Y: screen}, "down": {Y: screen}, "up": {Y: -screen}, "right": {X: screen}, "left": {X: -screen}, "bottom": {Y: far}, "top": {Y: -far},
	}
	direction, isNamed := directions[strings.ToLower(s.Value)]
	pixels, notNumber := strconv.Atoi(s.Value)
	if !isNamed && notNumber != nil {
		return nil, invalid("the value must be down, up, left, right, top, bottom or a number of pixels")
	}
	turn := func(ctx context.Context, tab *chrome.Tab, over *chrome.Point) error {
		window, err := tab.Window(ctx)
		if err != nil {
			return err
		}
		if over == nil {
			over = &chrome.Point{X: window.Width / 2, Y: window.Height / 2}
		}
		return tab.Wheel(ctx, *over, chrome.Point{X: direction.X * window.Width, Y: direction.Y*window.Height + float64(pixels)})
	}
	if s.Ref == "" {
		return onTab(func(ctx context.Context, tab *chrome.Tab) error { return turn(ctx, tab, nil) }), nil
	}
	return func(ctx context.Context, r *run) error {
		return r.withControl(ctx, s.Ref, func(ctx context.Context, t target) error {
			at, err := t.view.Reveal(ctx, t.Control)
			if err != nil || s.Value == "" {
				return err
			}
			return turn(ctx, r.tab, &at)
		})
	}, nil
}

func planPress(s Step) (action, error) {
	keys, err := chrome.ParseKeys(s.Value)
	if err != nil {
		return nil, invalid("%w", err)
	}
	if s.Ref == "" {
		return onTab(func(ctx context.Context, tab *chrome.Tab) error { return tab.Press(ctx, keys...) }), nil
	}
	return onControl(s.Ref, func(ctx context.Context, t target) error {
		if err := t.view.Focus(ctx, t.Control, false); err != nil {
			return cutShort(err)
		}
		return t.run.tab.Press(ctx, keys...)
	}), nil
}

// pickerFormats are examples for the inputs that take no typing.
var pickerFormats = map[string]string{
	"date": "2026-12-31", "time": "23:59", "datetime-local": "2026-12-31T23:59", "month": "2026-12", "week": "2026-W52",
	"color": "#ff8800", "range": "a number on its scale",
}

// planFill serves select too, since models take one for the other.
func planFill(s Step) (action, error) {
	return onControl(s.Ref, func(ctx context.Context, t target) error {
		checkable, _ := t.Checkable()
		switch {
		case t.Node.Tag == "select":
			return t.choose(ctx, s.Value)
		case checkable:
			return t.check(ctx, s.Value)
		case s.Do == "select":
			return invalid("%v is not a plain list; click it, and then click the option by its name", t.Control)
		case t.Role == "file":
			return invalid("%v takes a file; use upload", t.Control)
		case !t.TakesText():
			return invalid("%v is not a field", t.Control)
		case t.ReadOnly():
			return chrome.NotReady("is read-only")
		}
		if _, err := t.view.Reveal(ctx, t.Control); err != nil {
			return err
		}
		format, hasPicker := pickerFormats[t.Node.Type()]
		if !hasPicker {
			return cutShort(t.view.Type(ctx, t.Control, s.Value))
		}
		taken, err := t.view.SetValue(ctx, t.Control, s.Value)
		if err == nil && !taken {
			return invalid("%v takes a value such as %s", t.Control, format)
		}
		return err
	}), nil
}

func (t target) check(ctx context.Context, value string) error {
	wanted, err := strconv.ParseBool(value)
	_, on := t.Checkable()
	switch {
	case err != nil:
		return invalid("%v takes true or false, or a click", t.Control)
	case on == wanted:
		return nil
	case t.Role == "radio" && !wanted:
		return invalid("%v is turned off by choosing another", t.Control)
	}
	return t.click(ctx, "left", 1)
}

// choose takes an option's text or value, or one on each line for a list that takes several.
func (t target) choose(ctx context.Context, value string) error {
	options := t.Options()
	places := []int{}
	for _, wanted := range splitLines(value) {
		place := slices.IndexFunc(options, func(o page.Option) bool { return strings.EqualFold(o.Label, strings.TrimSpace(wanted)) })
		if place < 0 {
			place = slices.IndexFunc(options, func(o page.Option) bool { return o.Node.Attr("value") == wanted })
		}
		switch {
		case place < 0:
			return chrome.NotReady("has no option " + strconv.Quote(core.Clip(wanted, 100)) + " (browser_read with its ref lists them)")
		case options[place].Disabled():
			return chrome.NotReady("has that option disabled")
		}
		places = append(places, place)
	}
	if len(places) != 1 && !t.Multiple() {
		return invalid("%v takes one option", t.Control)
	}
	if _, err := t.view.Reveal(ctx, t.Control); err != nil {
		return err
	}
	return t.view.Choose(ctx, t.Control, places)
}
