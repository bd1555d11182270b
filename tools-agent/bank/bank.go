// Package bank keeps free-text memories that outlast a conversation, and finds them by
// their relevance to a question. It gives the tools retain and recall.
//
// The host chooses the namespace, and no argument reaches another. A memory that was
// stored by a tainted conversation taints each one that is shown it, and no other.
package bank

import (
	"cmp"
	"context"
	"fmt"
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
	defaultMaxMemories = 100_000
	// maxText lets a few memories be shown whole within the default output limit.
	maxText = 8 << 10
	maxTags = 16
	maxTag  = 64
)

// Options configures a [Bank]. Every field is optional.
type Options struct {
	// Namespace keeps one user's or project's memories from another's.
	Namespace string
	// MaxMemories is how many the namespace holds before it refuses more. The
	// default is 100,000.
	MaxMemories int
}

// A Bank is the memories of one namespace. It is safe for concurrent use.
type Bank struct {
	db   *records.DB
	opts Options
}

// A Memory is a text of up to 8 KiB. Its id is never given to another.
type Memory struct {
	ID      string    `json:"id"`
	Text    string    `json:"text"`
	Tags    []string  `json:"tags,omitempty"`
	Updated time.Time `json:"updated"`
	// Tainted says that the model had read untrusted content when it stored this.
	Tainted bool `json:"tainted,omitempty"`
}

// New returns the bank in st.
func New(st *store.Store, opts Options) (*Bank, error) {
	db, err := records.Of(st)
	if err := cmp.Or(err, option.Limit("MaxMemories", &opts.MaxMemories, defaultMaxMemories)); err != nil {
		return nil, err
	}
	return &Bank{db: db, opts: opts}, nil
}

// Count returns how many memories the bank holds.
func (b *Bank) Count(ctx context.Context) (int, error) {
	head, err := b.head(ctx)
	return head.Held, err
}

// RetainArgs are the arguments of retain.
type RetainArgs struct {
	Text     string   `json:"text,omitempty"`
	Tags     []string `json:"tags,omitempty"`
	Replaces string   `json:"replaces,omitempty" desc:"The id of a memory to correct or, with no text, to forget."`
}

// An Action is what retain did.
type Action string

// The actions.
const (
	Stored    Action = "stored"
	Known     Action = "known" // the text was there already, and got any new tags
	Corrected Action = "corrected"
	Forgotten Action = "forgotten"
)

// Retained is the result of retain.
type Retained struct {
	ID     string `json:"id"`
	Action Action `json:"action"`
	// Forgot is the id of a replaced memory whose new text another already had.
	Forgot string `json:"forgot,omitempty"`
}

// String returns what the model reads.
func (r *Retained) String() string {
	switch {
	case r.Forgot != "":
		return fmt.Sprintf("forgot %s; the new text is already stored as %s", r.Forgot, r.ID)
	case r.Action == Known:
		return "already stored as " + r.ID
	case r.Action == Forgotten:
		return "forgot " + r.ID
	}
	return fmt.Sprint(r.Action, " ", r.ID)
}

// Retain stores, corrects or forgets a memory. A text that differs from a stored one
// only in case, spacing or a closing full stop is not stored again. A corrected memory
// keeps its id, and its tags unless others are given.
func (b *Bank) Retain(ctx context.Context, args RetainArgs) (*Retained, error) {
	return b.retain(ctx, core.Call{Tainted: core.CallFrom(ctx).Tainted}, args)
}

func (b *Bank) retain(ctx context.Context, call core.Call, args RetainArgs) (*Retained, error) {
	tags, err := cleanTags(args.Tags)
	if err != nil {
		return nil, err
	}
	memory := Memory{Text: strings.TrimSpace(args.Text), Tags: tags, Tainted: call.Tainted}
	forgets := args.Replaces != "" && memory.Text == ""
	if forgets && len(tags) > 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "replaces with no text forgets the memory, so it takes no tags; to change its tags, give its text too")
	}
	if !forgets {
		if err := text.Check("text", memory.Text, maxText); err != nil {
			return nil, err
		}
	}
	if err := b.claimShelf(ctx); err != nil {
		return nil, err
	}
	return records.Once(ctx, b.db, call, heads.Lock(b.opts.Namespace), func(tx *records.Tx) (*Retained, error) {
		s, err := b.openShelf(tx)
		if err != nil {
			return nil, err
		}
		memory.Updated = tx.Now
		done, err := b.change(s, memory, strings.TrimSpace(args.Replaces))
		if err != nil {
			return nil, err
		}
		return done, s.save()
	})
}

func (b *Bank) change(s *shelf, memory Memory, replaces string) (*Retained, error) {
	if replaces != "" {
		old, err := s.take(replaces)
		if err != nil {
			return nil, err
		}
		if memory.Text == "" {
			return &Retained{ID: old.ID, Action: Forgotten}, nil
		}
		memory.ID = old.ID
		if len(memory.Tags) == 0 && len(old.Tags) > 0 {
			memory.Tags, memory.Tainted = old.Tags, memory.Tainted || old.Tainted
		}
	}
	twin, err := s.withText(memory.Text)
	switch {
	case err != nil:
		return nil, err
	case twin != nil:
		return &Retained{ID: twin.ID, Action: Known, Forgot: memory.ID}, addTags(s, *twin, memory)
	case memory.ID != "":
		return &Retained{ID: memory.ID, Action: Corrected}, s.put(memory)
	case s.head.Held >= b.opts.MaxMemories:
		return nil, core.Errorf(core.ErrTooLarge, "the bank is full, with %d memories; forget or merge some first, with replaces", s.head.Held)
	}
	memory.ID = s.newID()
	return &Retained{ID: memory.ID, Action: Stored}, s.put(memory)
}

// addTags gives a memory the tags of its repeat. They are text too, and bring their taint.
func addTags(s *shelf, stored, repeat Memory) error {
	tags, err := cleanTags(slices.Concat(stored.Tags, repeat.Tags))
	if err != nil || len(tags) == len(stored.Tags) {
		return err
	}
	if _, err := s.take(stored.ID); err != nil {
		return err
	}
	stored.Tags, stored.Tainted = tags, stored.Tainted || repeat.Tainted
	return s.put(stored)
}

// cleanTags makes each tag one line with no leading #, and drops the repeats.
func cleanTags(given []string) (tags []string, _ error) {
	for _, tag := range given {
		tag = strings.TrimPrefix(strings.TrimSpace(tag), "#")
		if err := text.Check("a tag", tag, maxTag); err != nil {
			return nil, err
		}
		tag = text.Line(tag, maxTag)
		if !slices.ContainsFunc(tags, func(kept string) bool { return fold(kept) == fold(tag) }) {
			tags = append(tags, tag)
		}
		if len(tags) > maxTags {
			return nil, core.Errorf(core.ErrTooLarge, "a memory has %d tags at most", maxTags)
		}
	}
	return tags, nil
}
