package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// everyGrant connects to nothing: listing the tools calls none of them. A new
// family adds its grant here when it is first recorded.
var everyGrant = []string{
	"--write", "--github", "--net", "--http-post", "--search=searxng=http://127.0.0.1:1",
	"--allow-cmd=git", "--allow-cmd=ast-grep", "--shell", "--ssh=build",
	"--db=app=sqlite:app.db", "--db-write=app",
	"--state=state.db", "--model=m", "--model-url=http://127.0.0.1:1",
	"--undo", "--git-remote=origin=http://127.0.0.1:1/app.git", "--git-push=agent/*",
	"--lsp=go", "--debug=go", "--eval=js", "--browser",
	"--diagrams", "--speech=espeak-ng", "--image-model=m", "--media-url=http://127.0.0.1:1",
}

type schema struct {
	Type       any // a name, or a list of names
	Enum       []any
	Required   []string
	Items      *schema
	Properties map[string]schema
}

func askTools(ctx context.Context, b binary) ([]entry, error) {
	for _, program := range []string{"git", "gh", "ssh"} {
		if _, err := exec.LookPath(program); err != nil {
			return nil, fmt.Errorf("%w: %w", errMachine, err)
		}
	}
	if _, err := b.output(ctx, "doctor", "--allow-cmd=git"); err != nil {
		return nil, fmt.Errorf("%w: %w", errMachine, err)
	}
	git := binary{path: "git", root: b.root, home: b.home}
	if _, err := git.output(ctx, "init", "-q"); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(b.root, "app.db"), nil, 0o644); err != nil {
		return nil, err
	}

	out, err := b.output(ctx, append([]string{"list", "--json"}, everyGrant...)...)
	if err != nil {
		return nil, err
	}
	var tools []struct {
		Name   string
		Schema schema `json:"input_schema"`
	}
	if err := json.Unmarshal(out, &tools); err != nil {
		return nil, err
	}
	var entries []entry
	for _, tool := range tools {
		entries = append(entries, tool.Schema.entries(tool.Name, false)...)
	}
	return entries, nil
}

// entries describes a value and all that it holds. The items of a list are named "[]".
func (s schema) entries(name string, required bool) []entry {
	own := entry{name: name, kind: fmt.Sprint(s.Type), required: required}
	for _, value := range s.Enum {
		own.values = append(own.values, fmt.Sprint(value))
	}
	entries := []entry{own}
	if s.Items != nil {
		entries = append(entries, s.Items.entries(name+" []", false)...)
	}
	for key, property := range s.Properties {
		entries = append(entries, property.entries(name+" "+key, slices.Contains(s.Required, key))...)
	}
	return entries
}
