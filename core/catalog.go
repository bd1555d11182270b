package core

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"unicode/utf8"
)

// What every provider accepts as a tool's name and description.

const maxDescription = 1024

// A catalog holds a Toolset's definitions. A change replaces the slice, so a
// call in progress keeps the definition that it started with.
type catalog struct {
	mu       sync.RWMutex
	tools    []ToolDefinition
	watchers map[*func()]bool
}

// Tools returns the definitions, to be advertised to a model. Run them with
// [Toolset.Call]: their own Execute knows nothing of the set's policy.
func (s *Toolset) Tools() []ToolDefinition {
	return slices.DeleteFunc(s.AllTools(), func(def ToolDefinition) bool { return def.Unlisted })
}

// AllTools is [Toolset.Tools] with the unlisted ones.
func (s *Toolset) AllTools() []ToolDefinition { return slices.Clone(s.catalog.current()) }

// Add adds all of the tools or none. A name that is taken is [ErrConflict].
func (s *Toolset) Add(tools ...ToolDefinition) error {
	return s.catalog.change(func(all []ToolDefinition) ([]ToolDefinition, error) {
		for _, def := range tools {
			if fault := def.fault(); fault != "" {
				return nil, Errorf(ErrInvalidInput, "the tool %s %s", quote(def.Name), fault)
			}
			if indexOf(all, def.Name) >= 0 {
				return nil, Errorf(ErrConflict, "there is already a tool %s", quote(def.Name))
			}
			all = append(all, def)
		}
		return all, nil
	})
}

// Remove takes the named tools out of the set. Calls in progress go on.
func (s *Toolset) Remove(names ...string) {
	_ = s.catalog.change(func(all []ToolDefinition) ([]ToolDefinition, error) { // cannot fail
		return slices.DeleteFunc(all, func(def ToolDefinition) bool { return slices.Contains(names, def.Name) }), nil
	})
}

// Watch calls changed after each Add or Remove that changes the set, on the
// goroutine that made the change, until stop is called.
func (s *Toolset) Watch(changed func()) (stop func()) {
	c := &s.catalog
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.watchers == nil {
		c.watchers = map[*func()]bool{}
	}
	c.watchers[&changed] = true
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.watchers, &changed)
	}
}

func (c *catalog) current() []ToolDefinition {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.tools
}

func (c *catalog) change(edit func([]ToolDefinition) ([]ToolDefinition, error)) error {
	var watchers []*func()
	c.mu.Lock()
	tools, err := edit(slices.Clone(c.tools))
	if err == nil && len(tools) != len(c.tools) {
		c.tools, watchers = tools, slices.Collect(maps.Keys(c.watchers))
	}
	c.mu.Unlock()
	for _, changed := range watchers {
		(*changed)()
	}
	return err
}

func (c *catalog) find(name string) (*ToolDefinition, error) {
	tools := c.current()
	if i := indexOf(tools, name); i >= 0 {
		return &tools[i], nil
	}
	names := make([]string, len(tools))
	for i := range tools {
		names[i] = tools[i].Name
	}
	return nil, Errorf(ErrNotFound, "there is no tool %s; %s", quote(name), suggest(name, "tools", names))
}

// root returns the first Root that any tool has.
func (c *catalog) root() string {
	tools := c.current()
	for i := range tools {
		if tools[i].Root != "" {
			return tools[i].Root
		}
	}
	return ""
}

func indexOf(tools []ToolDefinition, name string) int {
	for i := range tools {
		if tools[i].Name == name {
			return i
		}
	}
	return -1
}

func (def *ToolDefinition) fault() string {
	var root struct {
		Type string `json:"type"`
	}
	switch {
	case !portableName(def.Name, "-"):
		return "needs a name of up to 64 letters, digits, _ and -, which starts with a letter or _"
	case utf8.RuneCountInString(def.Description) > maxDescription:
		return fmt.Sprintf("has a description of more than %d characters", maxDescription)
	case def.Execute == nil:
		return "has no Execute function"
	case def.MaxOutputBytes < 0:
		return "has a negative MaxOutputBytes"
	case json.Unmarshal(def.InputSchema, &root) != nil || root.Type != typeObject:
		return `needs an input schema with "type": "object"`
	}
	return ""
}
