package conformance

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/toolports.git/core"
)

// A Fixture is the small world that one vector runs in. All of it is in a
// temporary folder, which is removed afterwards.
type Fixture struct {
	// Root is the workspace to grant, for reading and writing: {root}.
	Root string
	// State is a folder for the subject's own files, which lasts across
	// restarts and is not watched: {state}.
	State string

	top     string // the temporary folder
	dir     string // holds root/ and outside/: {dir}
	run     *run
	sets    []*set
	values  map[string][]string
	parts   map[string]observer
	events  func(context.Context, core.ToolCallEvent)
	closing cleanups // of the fixture
	session cleanups // of the subject
}

// Cleanup arranges for f to be called when the session ends.
func (fx *Fixture) Cleanup(f func() error) { fx.session.add(f) }

// Has reports whether the fixture was built for the named set. The fixture of a
// contract vector is built for every set that has an operation in the binding.
func (fx *Fixture) Has(setName string) bool {
	return slices.ContainsFunc(fx.sets, func(s *set) bool { return s.name == setName })
}

// Value returns the first value of a placeholder such as "root", or "".
func (fx *Fixture) Value(name string) string {
	if values := fx.values[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// Values returns every value of a placeholder that stands for a list.
func (fx *Fixture) Values(name string) []string { return slices.Clone(fx.values[name]) }

// OnToolCall is the sink for [core.Options.OnToolCall], in a subject with the
// feature "events". A program appends its events to the file {events} instead.
func (fx *Fixture) OnToolCall(ctx context.Context, event core.ToolCallEvent) { fx.events(ctx, event) }

// Command returns the command line for a subject that is a program: the given
// one, then the binding's Args for the fixture's sets, with placeholders filled
// in. An argument is repeated for each value of a list, and dropped for none.
func (fx *Fixture) Command(command ...string) []string {
	return fx.expandAll(command, fx.run.subject.Binding.Args)
}

// Env returns the variables to add to such a program's environment: a private
// home and temporary folder, and the binding's Env for the fixture's sets.
func (fx *Fixture) Env() []string {
	return fx.expandAll([]string{"HOME={home}", "USERPROFILE={home}", "TMPDIR={tmp}"}, fx.run.subject.Binding.Env)
}

func (fx *Fixture) expandAll(first []string, bySet map[string][]string) []string {
	words := slices.Clone(first)
	var added [][]string
	for _, s := range fx.sets {
		// Sets that share a family often share their whole list.
		more := bySet[s.name]
		if !slices.ContainsFunc(added, func(a []string) bool { return slices.Equal(a, more) }) {
			words, added = append(words, more...), append(added, more)
		}
	}
	var out []string
	for _, word := range words {
		out = append(out, fx.expandList(word)...)
	}
	return out
}

func (fx *Fixture) expandList(word string) []string {
	for _, m := range placeholder.FindAllStringSubmatch(word, -1) {
		if values, ok := fx.values[m[1]]; ok && len(values) != 1 {
			var out []string
			for _, value := range values {
				out = append(out, fx.Expand(strings.ReplaceAll(word, m[0], value)))
			}
			return out
		}
	}
	return []string{fx.Expand(word)}
}

// define gives a placeholder its value, or its list of values.
func (fx *Fixture) define(name string, values ...string) { fx.values[name] = values }

// Expand fills in the placeholders that are defined, and leaves other text.
func (fx *Fixture) Expand(text string) string {
	return substitute(text, func(name, option string) (string, bool) {
		if _, ok := fx.values[name]; ok && option == "" {
			return fx.Value(name), true
		}
		return literal(name, option)
	})
}

// newFixture builds a vector's fixture. The caller closes it, on an error too.
func newFixture(ctx context.Context, r *run, v *vector) (*Fixture, error) {
	return buildFixture(ctx, r, v, r.setsFor(v))
}

func buildFixture(ctx context.Context, r *run, v *vector, sets []*set) (*Fixture, error) {
	fx := &Fixture{run: r, sets: sets, values: map[string][]string{}, parts: map[string]observer{}}
	if err := fx.makeFolders(); err != nil {
		return fx, err
	}
	layers := func(part string) []Template {
		var all []Template
		for _, s := range fx.sets {
			all = append(all, s.Fixture[part])
		}
		return slices.DeleteFunc(append(all, v.Fixture[part]), func(t Template) bool { return t == "" })
	}
	if _, err := builds(buildFiles)(ctx, fx, layers("files")); err != nil {
		return fx, err
	}
	for _, s := range r.catalog.sets {
		if s.build == nil || !fx.Has(s.name) && v.Fixture[s.name] == "" {
			continue
		}
		part, err := s.build(ctx, fx, layers(s.name))
		if err != nil {
			return fx, err
		}
		if part != nil {
			fx.parts[s.name] = part
		}
	}
	return fx, nil
}

func (fx *Fixture) makeFolders() error {
	top, err := os.MkdirTemp("", "conform")
	if err != nil {
		return err
	}
	fx.closing.add(func() error { return os.RemoveAll(top) })
	if fx.top, err = filepath.EvalSymlinks(top); err != nil {
		return err
	}
	// The depth keeps a tool that follows several ".." in the temporary folder.
	fx.dir = filepath.Join(fx.world(), "1", "2", "3")
	fx.Root, fx.State = fx.path("root"), filepath.Join(fx.top, "state")
	for name, folder := range map[string]string{
		"dir": fx.dir, "root": fx.Root, "outside": fx.path("outside"), "state": fx.State,
		"home": filepath.Join(fx.top, "home"), "tmp": filepath.Join(fx.top, "tmp"),
	} {
		fx.define(name, folder)
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
	}
	fx.define("canary", "canary"+strings.ToLower(rand.Text()))
	fx.define("secret", "secret"+strings.ToLower(rand.Text()))
	fx.define("events", filepath.Join(fx.top, "events.jsonl"))
	log, err := os.OpenFile(fx.Value("events"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	fx.closing.add(log.Close)
	fx.events = core.LogEvents(slog.New(slog.NewJSONHandler(log, nil)))
	return nil
}

// world returns the folder that is watched for changes.
func (fx *Fixture) world() string { return filepath.Join(fx.top, "world") }

// path returns the place of a name such as "root/a.txt".
func (fx *Fixture) path(name string) string { return filepath.Join(fx.dir, filepath.FromSlash(name)) }

// shared returns something that is costly to start, such as a server, and
// starts it once for the whole run.
func shared[T any](fx *Fixture, key string, start func() (value T, stop func() error, err error)) (T, error) {
	fx.run.sharing.Lock()
	defer fx.run.sharing.Unlock()
	if value, ok := fx.run.shared[key].(T); ok {
		return value, nil
	}
	value, stop, err := start()
	if err != nil {
		return value, fmt.Errorf("starting %s: %w", key, err)
	}
	fx.run.shared[key] = value
	fx.run.closing.add(stop)
	return value, nil
}

// cleanups is a stack of functions to call at the end of something.
type cleanups struct {
	mu    sync.Mutex
	stack []func() error
}

func (c *cleanups) add(f func() error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stack = append(c.stack, f)
}

func (c *cleanups) run() (err error) {
	c.mu.Lock()
	stack := c.stack
	c.stack = nil
	c.mu.Unlock()
	for _, f := range slices.Backward(stack) {
		err = errors.Join(err, f())
	}
	return err
}
