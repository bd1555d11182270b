// Package todo keeps a durable plan for each conversation, and gives the tool
// todo. At most one item of a plan is in progress, whoever is changing it.
package todo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/option"
	"example.com/toolports.git/tools-agent/internal/records"
	"example.com/toolports.git/tools-agent/internal/text"
	"example.com/toolports.git/tools-agent/store"
)

// A full plan can be shown within the default output limit.
const (
	defaultMaxItems = 100
	maxText         = 300
	idSize          = 6
)

// Options configures [Plans]. Every field is optional.
type Options struct {
	// MaxItems is how many a plan holds before it refuses more. The default is 100.
	MaxItems int
}

// Plans is the plan of every conversation. It is safe for concurrent use.
type Plans struct {
	db   *records.DB
	opts Options
}

// A State is how far an item has come.
type State string

// The states.
const (
	Pending    State = "pending"
	InProgress State = "in_progress"
	Done       State = "done"
)

// An Item is one step of a plan.
type Item struct {
	ID    string `json:"id"`
	Text  string `json:"text"`
	State State  `json:"state"`
	// Tainted says that the model had read untrusted content when it added this.
	Tainted bool `json:"tainted,omitempty"`
}

// A plan is a conversation's whole list. It is one record, so that each change reads
// and writes all of it at once.
type plan struct {
	Items []Item `json:"items"`
	// Workspaces gives, by id, the workspace of each item that has one.
	Workspaces map[string]string `json:"workspaces,omitempty"`
}

// split separates the items that a call may see from those of other workspaces.
func (p *plan) split(call core.Call) (own, others []Item) {
	own = []Item{}
	for _, item := range p.Items {
		if records.InWorkspace(call, p.Workspaces[item.ID]) {
			own = append(own, item)
		} else {
			others = append(others, item)
		}
	}
	return own, others
}

// with returns the plan with other items. The new ones belong to the call's workspace.
func (p *plan) with(items []Item, call core.Call) plan {
	next := plan{Items: append([]Item{}, items...), Workspaces: map[string]string{}}
	for _, item := range items {
		workspace := p.Workspaces[item.ID]
		if index(p.Items, item.ID) < 0 {
			workspace = records.Workspace(call)
		}
		if workspace != "" {
			next.Workspaces[item.ID] = workspace
		}
	}
	return next
}

const plans records.Kind[plan] = "plan"

// New returns the plans in st.
func New(st *store.Store, opts Options) (*Plans, error) {
	db, err := records.Of(st)
	if err := cmp.Or(err, option.Limit("MaxItems", &opts.MaxItems, defaultMaxItems)); err != nil {
		return nil, err
	}
	return &Plans{db: db, opts: opts}, nil
}

// List returns a conversation's plan, in the order in which it was added.
func (p *Plans) List(ctx context.Context, conversation string) ([]Item, error) {
	return p.list(ctx, core.Call{Conversation: conversation})
}

func (p *Plans) list(ctx context.Context, call core.Call) ([]Item, error) {
	found, err := plans.Load(ctx, p.db, call.Conversation)
	if len(found) == 0 {
		return []Item{}, err
	}
	own, _ := found[0].split(call)
	return own, nil
}

// Add appends items to a conversation's plan, and returns the plan.
func (p *Plans) Add(ctx context.Context, conversation string, items ...string) ([]Item, error) {
	return p.add(ctx, core.Call{Conversation: conversation, Tainted: core.CallFrom(ctx).Tainted}, items)
}

// Start puts an item in progress, and returns the plan. It is [core.ErrConflict]
// while another is.
func (p *Plans) Start(ctx context.Context, conversation, id string) ([]Item, error) {
	return p.edit(ctx, core.Call{Conversation: conversation}, id, start)
}

// Done marks an item as done, and returns the plan.
func (p *Plans) Done(ctx context.Context, conversation, id string) ([]Item, error) {
	return p.edit(ctx, core.Call{Conversation: conversation}, id, finish)
}

// Remove deletes an item, and returns the plan.
func (p *Plans) Remove(ctx context.Context, conversation, id string) ([]Item, error) {
	return p.edit(ctx, core.Call{Conversation: conversation}, id, remove)
}

func (p *Plans) add(ctx context.Context, call core.Call, texts []string) ([]Item, error) {
	if len(texts) == 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "add needs items")
	}
	for _, t := range texts {
		if err := text.Check("an item", t, maxText); err != nil {
			return nil, err
		}
	}
	return p.change(ctx, call, func(items []Item) ([]Item, error) {
		if len(items)+len(texts) > p.opts.MaxItems {
			return nil, core.Errorf(core.ErrTooLarge, "the plan has %d items and holds %d, so none was added; remove some that are done", len(items), p.opts.MaxItems)
		}
		for n := 0; len(texts) > 0; n++ {
			if id := "t" + records.ScopedID(call, n, idSize); index(items, id) < 0 {
				items, texts = append(items, Item{ID: id, Text: texts[0], State: Pending, Tainted: call.Tainted}), texts[1:]
			}
		}
		return items, nil
	})
}

func index(items []Item, id string) int {
	return slices.IndexFunc(items, func(item Item) bool { return item.ID == id })
}

func start(items []Item, i int) ([]Item, error) {
	if j := slices.IndexFunc(items, func(item Item) bool { return item.State == InProgress }); j >= 0 && j != i {
		return nil, core.Errorf(core.ErrConflict, "%s is in progress, and only one item can be; mark it done or remove it first", items[j].ID)
	}
	items[i].State = InProgress
	return items, nil
}

func finish(items []Item, i int) ([]Item, error) {
	items[i].State = Done
	return items, nil
}

func remove(items []Item, i int) ([]Item, error) { return slices.Delete(items, i, i+1), nil }

func (p *Plans) edit(ctx context.Context, call core.Call, id string, f func([]Item, int) ([]Item, error)) ([]Item, error) {
	if id == "" {
		return nil, core.Errorf(core.ErrInvalidInput, "this action needs an item's id")
	}
	return p.change(ctx, call, func(items []Item) ([]Item, error) {
		if i := index(items, id); i >= 0 {
			return f(items, i)
		}
		return nil, core.Errorf(core.ErrNotFound, "the plan has no item %q; the action list shows the ids", core.Clip(id, 40))
	})
}

func (p *Plans) change(ctx context.Context, call core.Call, f func([]Item) ([]Item, error)) ([]Item, error) {
	return records.Once(ctx, p.db, call, plans.Lock(call.Conversation), func(tx *records.Tx) ([]Item, error) {
		old, err := plans.Get(tx, call.Conversation, "")
		if err != nil {
			return nil, err
		}
		old = cmp.Or(old, &plan{})
		own, others := old.split(call)
		own, err = f(own)
		if err != nil {
			return nil, err
		}
		next := old.with(slices.Concat(others, own), call)
		tainted := slices.ContainsFunc(next.Items, func(item Item) bool { return item.Tainted })
		return own, plans.Put(tx, call.Conversation, "", next, records.Marks{Tainted: tainted})
	})
}

type todoArgs struct {
	Action string   `json:"action" enum:"add,start,done,remove,list"`
	Items  []string `json:"items,omitempty" desc:"For add."`
	ID     string   `json:"id,omitempty" desc:"For start, done and remove."`
}

// Tools returns todo, which works on the plan of each call's conversation.
func (p *Plans) Tools() []core.ToolDefinition {
	def := core.NewTool(core.Spec[todoArgs]{
		Name: "todo", Description: "Keep a durable plan for this conversation. One item can be in progress at a time.",
		Effects: records.Write(), Run: p.run,
		EffectsOf: func(in todoArgs) core.Effects {
			if in.Action == "list" {
				return core.LocalRead()
			}
			return records.Write()
		},
	})
	return []core.ToolDefinition{plans.Showing(p.db, def, func(_ context.Context, call core.Call) (string, string) { return call.Conversation, "" })}
}

func (p *Plans) run(ctx context.Context, in todoArgs) (_ core.Result, err error) {
	var items []Item
	call := core.CallFrom(ctx)
	switch {
	case in.Action != "add" && len(in.Items) > 0:
		err = core.Errorf(core.ErrInvalidInput, "items is only for add; %s takes one id", in.Action)
	case in.Action == "add":
		items, err = p.add(ctx, call, in.Items)
	case in.Action == "list":
		items, err = p.list(ctx, call)
	default:
		edits := map[string]func([]Item, int) ([]Item, error){"start": start, "done": finish, "remove": remove}
		items, err = p.edit(ctx, call, strings.TrimSpace(in.ID), edits[in.Action])
	}
	line := func(item Item) string {
		return fmt.Sprintf("%s [%s] %s", item.ID, item.State, text.Line(item.Text, 2*maxText))
	}
	return text.Result(text.List(ctx, items, line, "the plan is empty", "remove some that are done"), items, err)
}
