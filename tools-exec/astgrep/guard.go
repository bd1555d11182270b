package astgrep

import (
	"errors"
	"fmt"
	"path/filepath"

	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
	"example.com/toolports.git/tools-exec/internal/place"
)

// policyOf returns the sandbox's path policy, which also denies its hidden paths.
func policyOf(sandbox *exectools.Sandbox) core.PathPolicy {
	var hidden []string
	for _, name := range sandbox.Options().Hide {
		if abs, err := filepath.Abs(name); err == nil && name != "" {
			hidden = append(hidden, place.Real(abs))
		}
	}
	notHidden := core.PathPolicyFunc(func(rel string, _ core.Access) bool {
		return !place.Within(filepath.Join(sandbox.Root(), rel), hidden...)
	})
	return core.PathPolicies(place.AnySpelling(sandbox.Options().Paths), notHidden)
}

// verify drops the matches of each file that does not hold them. The policy judged
// a name, and ast-grep opened it later, when it may have been a link to any file.
func (e *Engine) verify(found *search) error {
	kept := found.records[:0]
	for records := range byFile(found.records) {
		err := e.holds(records)
		switch {
		case place.IsShortage(err):
			return core.Errorf(core.ErrUnavailable, "cannot read %q: %w", records[0].File, errors.Unwrap(err))
		case err != nil:
			found.changed = append(found.changed, records[0].File)
		default:
			kept = append(kept, records...)
		}
	}
	found.records = kept
	if len(found.changed) > 0 {
		note := fmt.Sprintf("%d files changed during the search and are left out, such as %q.", len(found.changed), core.Clip(found.changed[0], 80))
		found.notes = append(found.notes, note)
	}
	return nil
}

// holds fails unless one file, reached through no link, has all these matches.
func (e *Engine) holds(records []record) error {
	file, _, err := place.OpenFile(e.sandbox.Root(), records[0].File)
	if err != nil {
		return err
	}
	defer file.Close()
	for _, r := range records {
		text := make([]byte, len(r.Text))
		if _, err := file.ReadAt(text, int64(r.Range.ByteOffset.Start)); err != nil {
			return err
		}
		if string(text) != r.Text {
			return place.ErrMoved
		}
	}
	return nil
}
