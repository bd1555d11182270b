// Package macro lets a model make tools of its own, which last, with create_tool,
// list_user_tools and delete_user_tool.
//
// A macro holds instructions, which calling it returns, or steps, which calling
// it runs. Each step is an ordinary call through the caller's Toolset, so it
// meets the policy, approvals, limits and journal of the day, and a macro gains
// no right. A macro cannot take a tool's name, nor call a macro.
//
// If a step is refused or fails for a passing reason, such as a rate limit, a retry
// with the same call id goes on from that step: the journal replays those before it.
package macro

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/caller"
	"example.com/toolports.git/tools-agent/internal/option"
	"example.com/toolports.git/tools-agent/internal/records"
	"example.com/toolports.git/tools-agent/store"
)

// Options configures [Macros]. Every field is optional.
type Options struct {
	// Namespace keeps one user's or project's macros from another's.
	Namespace string
	// MaxMacros is how many the namespace holds before it refuses more. The
	// default is 50: each is a definition that the model pays for.
	MaxMacros int
	// Reserved names the tools that the set lacks now, but may have another time.
	// A macro with such a name could mislead a model.
	Reserved []string
	// Offer, if set, says which names a macro may have. One that is stored under
	// another stays stored, and is not added to the set.
	Offer func(name string) bool
	// Unlisted makes every macro [core.ToolDefinition.Unlisted].
	Unlisted bool
	// Refresh, if set, is how often to look for changes by other processes.
	Refresh time.Duration
}

// Macros is the macros of one namespace. It is safe for concurrent use.
type Macros struct {
	db   *records.DB
	set  *core.Toolset
	opts Options

	syncing  sync.Mutex
	offered  sync.Map // the Macro of each name that is in the set
	stop     context.CancelFunc
	watching sync.WaitGroup
}

// A Macro is a tool made of either Action or Steps. Each {{name}} in the action,
// or in a string of a step's input, is an argument of the tool.
type Macro struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Action      string `json:"action,omitempty"`
	Steps       []Step `json:"steps,omitempty"`
	// Tainted says that the model had read untrusted content when it made this.
	Tainted bool `json:"tainted,omitempty"`
}

// A Step is one call.
type Step struct {
	Tool  string          `json:"tool"`
	Input json.RawMessage `json:"input"`
}

const macros records.Kind[Macro] = "macro"

// New adds the stored macros to set, and keeps them there as they change. Add the
// host's own tools first, and those of [Macros.Tools] after.
func New(ctx context.Context, st *store.Store, set *core.Toolset, opts Options) (*Macros, error) {
	db, err := records.Of(st)
	err = cmp.Or(err, option.Required("a Toolset", set != nil), option.Limit("MaxMacros", &opts.MaxMacros, 50), option.Limit("Refresh", &opts.Refresh, 0))
	if err != nil {
		return nil, err
	}
	m := &Macros{db: db, set: set, opts: opts}
	if err := m.sync(ctx); err != nil {
		return nil, err
	}
	ctx, m.stop = context.WithCancel(context.Background())
	if opts.Refresh > 0 {
		m.watching.Go(func() {
			for records.Sleep(ctx, opts.Refresh) == nil {
				_ = m.sync(ctx) // a macro is checked against the store when it is called
			}
		})
	}
	return m, nil
}

// Close stops looking for changes.
func (m *Macros) Close() error {
	m.stop()
	m.watching.Wait()
	return nil
}

// List returns the stored macros, by name.
func (m *Macros) List(ctx context.Context) ([]Macro, error) {
	all, err := macros.Load(ctx, m.db, m.opts.Namespace)
	slices.SortFunc(all, func(a, b Macro) int { return strings.Compare(a.Name, b.Name) })
	return all, err
}

// Create stores a macro and adds it to the set, in place of any of that name.
func (m *Macros) Create(ctx context.Context, macro Macro) (replaced bool, err error) {
	return m.create(ctx, core.Call{}, macro)
}

func (m *Macros) create(ctx context.Context, call core.Call, macro Macro) (bool, error) {
	if err := m.check(ctx, macro); err != nil {
		return false, err
	}
	space := m.opts.Namespace
	replaced, err := records.Once(ctx, m.db, call, macros.Lock(space), func(tx *records.Tx) (bool, error) {
		all, err := macros.List(tx, space)
		if err != nil {
			return false, err
		}
		replaced := slices.ContainsFunc(all, func(old Macro) bool { return old.Name == macro.Name })
		if len(all) >= m.opts.MaxMacros && !replaced {
			return false, core.Errorf(core.ErrTooLarge, "there are %d user tools, which is the limit; delete one first", len(all))
		}
		return replaced, macros.Put(tx, space, macro.Name, macro, records.Marks{Tainted: macro.Tainted})
	})
	if err != nil {
		return false, err
	}
	return replaced, m.sync(context.WithoutCancel(ctx))
}

// Delete removes a macro from the store and the set.
func (m *Macros) Delete(ctx context.Context, name string) error {
	return m.delete(ctx, core.Call{}, name)
}

func (m *Macros) delete(ctx context.Context, call core.Call, name string) error {
	missing := core.Errorf(core.ErrNotFound, "there is no user tool %q; list_user_tools shows them", core.Clip(name, 64))
	if err := macros.Remove(ctx, m.db, call, m.opts.Namespace, name, missing); err != nil {
		return err
	}
	return m.sync(context.WithoutCancel(ctx))
}

// sync makes the set agree with the store. A macro whose name a real tool has
// taken stays stored, and is not offered.
func (m *Macros) sync(ctx context.Context) error {
	m.syncing.Lock()
	defer m.syncing.Unlock()
	stored, err := m.List(ctx)
	if err != nil {
		return err
	}
	for name, old := range m.offered.Range {
		if !slices.ContainsFunc(stored, func(now Macro) bool { return reflect.DeepEqual(now, old) }) {
			m.set.Remove(name.(string))
			m.offered.Delete(name)
		}
	}
	for _, macro := range stored {
		if _, present := caller.Find(m.set, macro.Name); present || m.checkName(macro.Name) != nil {
			continue
		}
		// It is known as a macro before it can be called, so no step can reach it.
		m.offered.Store(macro.Name, macro)
		if def, err := m.define(macro); err != nil || m.set.Add(def) != nil {
			m.offered.Delete(macro.Name)
		}
	}
	return nil
}

func (m *Macros) isMacro(name string) bool {
	_, ok := m.offered.Load(name)
	return ok
}
