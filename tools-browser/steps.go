package browsertools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-browser/internal/chrome"
)

// maxSteps bounds a call. A long form takes a third of it.
const maxSteps = 100

// RunArgs are the arguments of browser.
type RunArgs struct {
	Steps []Step `json:"steps"`
}

// A Step is one thing that a person would do.
type Step struct {
	Do    string `json:"do" enum:"open,click,fill,select,press,hover,drag,scroll,upload,wait,back,dialog,tab,resize,eval,close"`
	Ref   string `json:"ref,omitempty" desc:"A control's REF, or its name or text"`
	Value string `json:"value,omitempty" desc:"open: URL. click: double, right or x,y. fill: text. select: option. press: keys (Control+a). drag: target ref. scroll: down, up, top, bottom. upload: file path. wait: text, gone:text, 2s or download. dialog: accept, dismiss or a prompt's text. tab: number or new. resize: WxH. eval: JavaScript"`
}

// address allows for a model that gives it as the ref.
func (s Step) address() string { return cmp.Or(s.Value, s.Ref) }

func (s Step) awaitsDownload() bool { return s.Do == "wait" && s.Ref == "" && s.Value == "download" }

// An action is a step whose arguments have been checked.
type action func(ctx context.Context, r *run) error

// plan checks a step, so that a mistake in the last is found before the first is taken.
func (s Step) plan() (action, error) {
	needsRef := slices.Contains([]string{"fill", "select", "hover", "drag", "upload"}, s.Do)
	needsValue := slices.Contains([]string{"select", "press", "drag", "upload", "resize", "eval"}, s.Do)
	switch {
	case needsRef && strings.TrimSpace(s.Ref) == "":
		return nil, invalid("it needs a ref")
	case needsValue && s.Value == "":
		return nil, invalid("it needs a value")
	}
	planner := planners[s.Do]
	if planner == nil {
		return nil, invalid("there is no such step")
	}
	return planner(s)
}

var planners = map[string]func(Step) (action, error){
	"open": planOpen, "back": planBack, "tab": planTab, "close": planClose, "resize": planResize, "dialog": planDialog, "wait": planWait,
	"click": planClick, "hover": planHover, "drag": planDrag, "scroll": planScroll,
	"fill": planFill, "select": planFill, "press": planPress, "upload": planUpload, "eval": planEval,
}

func invalid(format string, args ...any) error {
	return core.Errorf(core.ErrInvalidInput, format, args...)
}

func splitLines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}

// numberPair reads two numbers such as 390x844 or 10,20.
func numberPair(text string) (a, b int, ok bool) {
	parts := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune("x×, ", r) })
	if len(parts) != 2 {
		return 0, 0, false
	}
	a, errA := strconv.Atoi(parts[0])
	b, errB := strconv.Atoi(parts[1])
	return a, b, errA == nil && errB == nil
}

// onTab makes an action of work on the current tab.
func onTab(work func(context.Context, *chrome.Tab) error) action {
	return func(ctx context.Context, r *run) error {
		tab, err := r.current()
		if err != nil {
			return err
		}
		return work(ctx, tab)
	}
}

func planOpen(s Step) (action, error) {
	u, err := webAddress(s.address())
	return func(ctx context.Context, r *run) error { return r.open(ctx, u) }, err
}

func planBack(Step) (action, error) {
	return onTab(func(ctx context.Context, tab *chrome.Tab) error { return tab.Back(ctx) }), nil
}

func planResize(s Step) (action, error) {
	const least, most = 100, 4000
	width, height, ok := numberPair(s.Value)
	if !ok || min(width, height) < least || max(width, height) > most {
		return nil, invalid("the value must be a size such as 390x844, with each side from %d to %d", least, most)
	}
	return func(ctx context.Context, r *run) error {
		tab, err := r.currentOrNew(ctx)
		if err != nil {
			return err
		}
		return tab.Resize(ctx, width, height)
	}, nil
}

func planTab(s Step) (action, error) {
	if s.address() == "new" {
		return func(ctx context.Context, r *run) error { return r.newTab(ctx) }, nil
	}
	number, err := strconv.Atoi(s.address())
	if err != nil {
		return nil, invalid("the value must be a tab's number, or new")
	}
	return func(_ context.Context, r *run) error {
		tab, err := r.tabNumbered(number)
		if err == nil {
			r.switchTo(tab)
		}
		return err
	}, nil
}

func planClose(s Step) (action, error) {
	number, err := strconv.Atoi(cmp.Or(s.address(), "0"))
	if err != nil {
		return nil, invalid("the value must be a tab's number, or left out for the current tab")
	}
	return func(_ context.Context, r *run) error {
		tab, err := r.current()
		if number != 0 {
			tab, err = r.tabNumbered(number)
		}
		if err != nil {
			return err
		}
		tab.Close()
		if len(r.running.Tabs()) > 0 {
			return nil
		}
		r.note("The last tab is closed, so the browser has ended and its cookies are gone.")
		return r.stop()
	}, nil
}

func planDialog(s Step) (action, error) {
	return func(ctx context.Context, r *run) error {
		if _, err := r.current(); err != nil {
			return err
		}
		dialog := r.running.Dialog(ctx, r.owner.opts.StepTimeout/5)
		word := strings.ToLower(s.Value)
		switch {
		case dialog == nil && r.running.TakeAlerted(): // it needed no answer
		case dialog == nil:
			return core.Errorf(core.ErrNotFound, "no dialog is open; one that is part of the page has controls to click")
		case word == "" || word == "accept" || dialog.Type == "confirm" && (word == "ok" || word == "yes"):
			dialog.Answer(true, dialog.DefaultPrompt)
		case word == "dismiss" || dialog.Type == "confirm" && (word == "cancel" || word == "no"):
			dialog.Answer(false, "")
		case dialog.Type == "prompt":
			dialog.Answer(true, s.Value)
		default:
			return invalid("the value must be accept or dismiss")
		}
		return nil
	}, nil
}

func planWait(s Step) (action, error) {
	const longest = 30 * time.Second
	pause, notPause := time.ParseDuration(s.Value)
	text, gone := strings.CutPrefix(s.Value, "gone:")
	switch {
	case s.awaitsDownload():
		return func(ctx context.Context, r *run) error { return r.awaitDownload(ctx) }, nil
	case s.Ref != "" && s.Value != "":
		return nil, invalid("give a ref or a value, not both")
	case s.Ref != "":
		return onControl(s.Ref, func(context.Context, target) error { return nil }), nil
	case notPause == nil && pause > longest:
		return nil, invalid("the longest wait is %v", longest)
	case notPause == nil || s.Value == "":
		return func(ctx context.Context, _ *run) error { return sleep(ctx, pause) }, nil
	}
	return func(ctx context.Context, r *run) error {
		return r.patiently(ctx, func(view *chrome.View) error {
			switch {
			case view.Has(text) != gone:
				return nil
			case gone:
				return chrome.NotReady(fmt.Sprintf("the page still has %q", core.Clip(text, 100)))
			}
			return chrome.NotReady(fmt.Sprintf("the page does not have %q (for a pause, give a unit, as in 2s)", core.Clip(text, 100)))
		})
	}, nil
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return core.ContextError(ctx)
	}
}

func planEval(s Step) (action, error) {
	evaluate := func(ctx context.Context, t target) error {
		value, err := t.view.Evaluate(ctx, s.Value, t.node())
		if err == nil {
			t.run.report.Values = append(t.run.report.Values, value)
		}
		return err
	}
	if s.Ref != "" {
		return func(ctx context.Context, r *run) error { return r.withControl(ctx, s.Ref, evaluate) }, nil
	}
	return func(ctx context.Context, r *run) error {
		view, err := r.look(ctx)
		if err != nil {
			return cutShort(err)
		}
		return evaluate(ctx, target{run: r, view: view})
	}, nil
}
