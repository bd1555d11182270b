package browsertools

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-browser/internal/chrome"
	"example.com/toolports.git/tools-browser/internal/page"
)

// A target is the control that a step names, as it is now.
type target struct {
	*page.Control
	run  *run
	view *chrome.View
}

func (t target) node() *page.Node {
	if t.Control == nil {
		return nil
	}
	return t.Node
}

// refPattern takes 11, and what a model copies from the page: [11] and [11 button Refund].
var refPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:(\d+)|\[(\d+)(?: .*)?\])$`) })

// errAbsent is for a name that nothing on the page has, so far.
type errAbsent struct{ error }

func (e errAbsent) Unwrap() error { return e.error }

// find returns the one control that a ref or a name means.
func (s *session) find(view *chrome.View, ref string) (*page.Control, error) {
	ref = strings.TrimSpace(ref)
	if match := refPattern().FindStringSubmatch(ref); match != nil {
		number, _ := strconv.Atoi(match[1] + match[2]) // one that is too large is not found
		if c := view.ByRef(number); c != nil {
			return c, nil
		}
		stale := core.Errorf(core.ErrNotFound, "ref %d is not on this page now: its control has gone or changed, or is in another tab. Use a current ref", number)
		if view.MayReturn(number) {
			return nil, errAbsent{stale}
		}
		return nil, stale
	}
	found := view.Named(ref)
	switch len(found) {
	case 0:
		return nil, errAbsent{core.Errorf(core.ErrNotFound, "nothing on the page is named %q", core.Clip(ref, 100))}
	case 1:
		return found[0], nil
	}
	var examples []string
	for _, c := range found[:min(len(found), 5)] {
		examples = append(examples, core.Clip(c.String(), 80))
	}
	return nil, core.Errorf(core.ErrConflict, "%q fits %d things, such as %s; give a ref", core.Clip(ref, 100), len(found), strings.Join(examples, ", "))
}

// patiently looks at the page and tries, until that is no longer too early.
func (r *run) patiently(ctx context.Context, try func(*chrome.View) error) error {
	const firstPause, longestPause = 25 * time.Millisecond, 400 * time.Millisecond
	patience := r.owner.opts.StepTimeout
	deadline := time.Now().Add(patience)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		view, err := r.look(ctx)
		if err != nil {
			return cutShort(err)
		}
		err = try(view)
		_, notReady := errors.AsType[chrome.NotReady](err)
		absent, isAbsent := errors.AsType[errAbsent](err)
		switch {
		case !notReady && !isAbsent && !errors.Is(err, chrome.ErrMoved):
			return err
		case time.Now().Before(deadline):
		case isAbsent:
			return absent.error
		default:
			return core.Errorf(core.ErrTimeout, "after %v, %v", patience, err)
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// withControl waits for a control, and for work to find it ready. Each try looks at the
// page afresh, so a ref that has come to mean something else is never acted on.
func (r *run) withControl(ctx context.Context, ref string, work func(context.Context, target) error) error {
	return r.patiently(ctx, func(view *chrome.View) error {
		c, err := r.find(view, ref)
		if err != nil {
			return err
		}
		err = work(ctx, target{c, r, view})
		if why, notReady := errors.AsType[chrome.NotReady](err); notReady {
			return chrome.NotReady(fmt.Sprint(c, " ", why))
		}
		if err == nil {
			view.Use(c)
		}
		return err
	})
}

// onControl makes an action of work on a control, which must be enabled.
func onControl(ref string, work func(context.Context, target) error) action {
	return func(ctx context.Context, r *run) error {
		return r.withControl(ctx, ref, func(ctx context.Context, t target) error {
			if t.Disabled() {
				return chrome.NotReady("is disabled")
			}
			return work(ctx, t)
		})
	}
}
