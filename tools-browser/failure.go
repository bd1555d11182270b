package browsertools

import (
	"context"
	"errors"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-browser/internal/cdp"
	"example.com/toolports.git/tools-browser/internal/chrome"
)

// explain gives a failure its code. It clears away what has hung or ended, so that the next call works.
func (s *session) explain(ctx context.Context, err error) error {
	thrown, threw := errors.AsType[chrome.ScriptError](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return core.ContextError(ctx)
	case errors.Is(err, chrome.ErrHung):
		return s.recover(ctx, err)
	case errors.Is(err, cdp.ErrClosed):
		_ = s.stop() // at worst a temporary folder is left
		return core.Errorf(core.ErrFailed, "the browser has ended, and its tabs and cookies are gone; open starts another")
	case errors.Is(err, chrome.ErrCrashed):
		return core.Errorf(core.ErrFailed, "the page crashed, as it does when it runs out of memory, and its tab is closed")
	case errors.Is(err, chrome.ErrDialog):
		return errBlocked
	case errors.Is(err, cdp.ErrTooLarge):
		return core.Errorf(core.ErrTooLarge, "the page or the value is too large to read")
	case threw:
		return core.Errorf(core.ErrFailed, "the script failed, with this untrusted message: %q", string(thrown))
	}
	if e, ok := errors.AsType[*core.Error](err); ok {
		return e
	}
	return core.Errorf(core.ErrFailed, "%s", core.Clip(err.Error(), 300))
}

func (s *session) recover(ctx context.Context, cause error) error {
	closed := s.running.Recover(ctx)
	switch {
	case s.running.Ended():
		return s.explain(ctx, cdp.ErrClosed)
	case len(closed) > 0:
		return core.Errorf(core.ErrTimeout, "the page stopped answering, as in an endless loop, so its tab was closed; cookies are kept")
	case errors.Is(cause, chrome.ErrSlow):
		return core.Errorf(core.ErrTimeout, "%w", chrome.ErrSlow)
	}
	return core.Errorf(core.ErrTimeout, "the page did not finish this within %v, and is still open", s.owner.opts.StepTimeout)
}
