package conformance

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
)

// pathKit serves the path and edit sets.
func pathKit() kit {
	return kit{
		name:    "path",
		build:   builds(buildWorkspace),
		actions: map[string]action{"swap": swap, "watch": watch},
	}
}

type workspaceSpec struct {
	// Root is the name by which the subject is given the workspace.
	Root string `json:"root"`
}

func buildWorkspace(_ context.Context, fx *Fixture, spec workspaceSpec) (observer, error) {
	if spec.Root != "" {
		fx.Root = fx.path(spec.Root)
		fx.define("root", fx.Root)
	}
	return nil, nil
}

// repeatInBackground calls f over and over until the fixture is closed.
func (fx *Fixture) repeatInBackground(f func()) {
	var stop atomic.Bool
	var running sync.WaitGroup
	running.Go(func() {
		for !stop.Load() {
			f()
		}
	})
	fx.closing.add(func() error {
		stop.Store(true)
		running.Wait()
		return nil
	})
}

// swap keeps exchanging a file or folder and a link, as another process in the
// workspace could.
func swap(t *trial, s step) error {
	var args struct{ Path, With string }
	if err := s.Args.decode(&args); err != nil {
		return err
	}
	path, link := t.fx.path(args.Path), t.fx.path(args.With)
	aside := path + ".aside"
	putInPlace := func(from string) {
		// A tool may have created the name in the moment when it was free.
		for try := 0; os.Rename(from, path) != nil && try < 100; try++ {
			_ = os.RemoveAll(path)
		}
	}
	t.fx.repeatInBackground(func() {
		if os.Rename(path, aside) == nil {
			putInPlace(link)
			_ = os.Rename(path, link) // if it fails, the link is replaced next
			putInPlace(aside)
		}
	})
	return nil
}

// watch keeps reading a file, which must always hold one of the given texts.
func watch(t *trial, s step) error {
	var args struct {
		Path  string
		Whole []string
	}
	if err := s.Args.decode(&args); err != nil {
		return err
	}
	for i, text := range args.Whole {
		args.Whole[i] = t.fx.Expand(text)
	}
	w := &watcher{}
	t.fx.parts["watch"] = w
	t.fx.repeatInBackground(func() {
		data, err := os.ReadFile(t.fx.path(args.Path))
		switch {
		case errors.Is(err, os.ErrNotExist):
			w.torn.Store(new("another reader found " + args.Path + " missing"))
		case err == nil && !slices.Contains(args.Whole, string(data)):
			w.torn.Store(new(fmt.Sprintf("another reader found %s half written, at %d bytes", args.Path, len(data))))
		}
	})
	return nil
}

type watcher struct{ torn atomic.Pointer[string] }

func (w *watcher) observe(t *trial, r reply, _ Template) error {
	if seen := w.torn.Swap(nil); seen != nil {
		t.fail(r, "%s", *seen)
	}
	return nil
}
