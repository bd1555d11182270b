// Package memory keeps facts that outlast a conversation, and gives the tools
// memory_store, memory_recall, memory_list and memory_forget.
//
// The host chooses the namespace, and no argument reaches another. A fact that
// was stored by a tainted conversation taints each one that reads it.
package memory

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/option"
	"example.com/toolports.git/tools-agent/internal/records"
	"example.com/toolports.git/tools-agent/internal/text"
	"example.com/toolports.git/tools-agent/store"
)

const (
	defaultMaxFacts = 1000
	maxKey          = 200
	// maxValue lets a fact be recalled whole within the default output limit.
	maxValue = 16 << 10
)

// Options configures a [Memory]. Every field is optional.
type Options struct {
	// Namespace keeps one user's or project's facts from another's.
	Namespace string
	// MaxFacts is how many the namespace holds before it refuses more. The
	// default is 1000.
	MaxFacts int
}

// A Memory is the facts of one namespace. It is safe for concurrent use.
type Memory struct {
	db   *records.DB
	opts Options
}

// A Fact is a value of up to 16 KiB under a key of up to 200 bytes.
type Fact struct {
	Key     string    `json:"key"`
	Value   string    `json:"value"`
	Updated time.Time `json:"updated"`
	// Tainted says that the model had read untrusted content when it stored this.
	Tainted bool `json:"tainted,omitempty"`
}

const facts records.Kind[Fact] = "fact"

// New returns the memory in st.
func New(st *store.Store, opts Options) (*Memory, error) {
	db, err := records.Of(st)
	if err := cmp.Or(err, option.Limit("MaxFacts", &opts.MaxFacts, defaultMaxFacts)); err != nil {
		return nil, err
	}
	return &Memory{db: db, opts: opts}, nil
}

// StoreArgs are the arguments of memory_store.
type StoreArgs struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Store keeps a fact, and reports whether it replaced one.
func (m *Memory) Store(ctx context.Context, args StoreArgs) (replaced bool, err error) {
	return m.store(ctx, core.Call{Tainted: core.CallFrom(ctx).Tainted}, args)
}

func (m *Memory) store(ctx context.Context, call core.Call, args StoreArgs) (bool, error) {
	key, value := args.Key, args.Value
	if err := cmp.Or(text.Check("key", key, maxKey), text.Check("value", value, maxValue)); err != nil {
		return false, err
	}
	if text.Line(key, 2*maxKey) != key {
		return false, core.Errorf(core.ErrInvalidInput, "key must be one line, with single spaces between its words and none around them")
	}
	space := m.opts.Namespace
	return records.Once(ctx, m.db, call, facts.Lock(space), func(tx *records.Tx) (bool, error) {
		replaced, err := facts.Delete(tx, space, key)
		if err != nil {
			return false, err
		}
		if n, err := facts.Count(tx, space); err != nil {
			return false, err
		} else if n >= m.opts.MaxFacts && !replaced {
			return false, core.Errorf(core.ErrTooLarge, "memory is full, with %d facts; forget or merge some first", n)
		}
		return replaced, facts.Put(tx, space, key, Fact{key, value, tx.Now, call.Tainted}, records.Marks{Tainted: call.Tainted})
	})
}

// Recall returns the fact under key, or [core.ErrNotFound].
func (m *Memory) Recall(ctx context.Context, key string) (Fact, error) {
	var fact Fact
	err := m.db.View(ctx, func(tx *records.Tx) error {
		found, err := facts.Get(tx, m.opts.Namespace, key)
		if found == nil {
			return cmp.Or(err, missing(key))
		}
		fact = *found
		return nil
	})
	return fact, err
}

func missing(key string) error {
	return core.Errorf(core.ErrNotFound, "nothing is stored under %q; search with memory_list", core.Clip(key, maxKey))
}

// ListArgs are the arguments of memory_list.
type ListArgs struct {
	Query string `json:"query,omitempty" desc:"Words to search for."`
}

// List returns the facts whose key or value holds any word of the query, in any
// letter case: those with the most words first, then by key. With no words it
// returns them all.
func (m *Memory) List(ctx context.Context, args ListArgs) ([]Fact, error) {
	if len(args.Query) > maxKey {
		return nil, text.Check("query", args.Query, maxKey)
	}
	all, err := facts.Load(ctx, m.db, m.opts.Namespace)
	words, score := strings.Fields(fold(args.Query)), map[string]int{}
	if len(words) > 0 {
		all = slices.DeleteFunc(all, func(f Fact) bool {
			content := fold(f.Key + " " + f.Value)
			for _, word := range words {
				if strings.Contains(content, word) {
					score[f.Key]++
				}
			}
			return score[f.Key] == 0
		})
	}
	slices.SortFunc(all, func(a, b Fact) int { return cmp.Or(score[b.Key]-score[a.Key], strings.Compare(a.Key, b.Key)) })
	return all, err
}

// fold returns text in a form for comparing without case. It goes through upper case,
// so that letters with two lower forms match.
func fold(s string) string { return strings.ToLower(strings.ToUpper(s)) }

// Forget deletes the fact under key, or returns [core.ErrNotFound].
func (m *Memory) Forget(ctx context.Context, key string) error {
	return m.forget(ctx, core.Call{}, key)
}

func (m *Memory) forget(ctx context.Context, call core.Call, key string) error {
	return facts.Remove(ctx, m.db, call, m.opts.Namespace, key, missing(key))
}
