package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// An entry is one thing that a user can name: a tool, an argument, a command, a
// flag or a route. In the record it is one line, with tabs between the fields.
type entry struct {
	name     string // its parent's name, a space and its own, as in "serve --root"
	kind     string
	required bool
	values   []string // if there are any, the only ones that it accepts
}

func (e entry) parent() string {
	return e.name[:max(0, strings.LastIndex(e.name, " "))]
}

func (e entry) line() string {
	need := "optional"
	if e.required {
		need = "required"
	}
	return strings.Join(append([]string{e.name, e.kind, need}, e.values...), "\t") + "\n"
}

func parse(text string) ([]entry, error) {
	var entries []entry
	for line := range strings.Lines(text) {
		fields := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		if len(fields) < 3 {
			return nil, fmt.Errorf("%q is not a name, a kind and a need, with tabs between", line)
		}
		entries = append(entries, entry{name: fields[0], kind: fields[1], required: fields[2] == "required", values: fields[3:]})
	}
	if len(entries) == 0 {
		return nil, errors.New("it lists nothing")
	}
	return entries, nil
}

func write(file string, entries []entry) error {
	var lines []string
	for _, e := range entries {
		lines = append(lines, e.line())
	}
	slices.Sort(lines)
	return os.WriteFile(file, []byte(strings.Join(lines, "")), 0o644)
}

func check(file string, now []entry) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	released, err := parse(string(text))
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	var failures []error
	for _, found := range breaks(released, now) {
		failures = append(failures, fmt.Errorf("%s: %s", file, found))
	}
	return errors.Join(failures...)
}

// breaks lists the changes that would make a use of the release fail.
func breaks(released, now []entry) []string {
	var found []string
	before, after := byName(released), byName(now)
	for _, old := range released {
		if _, kept := after[old.name]; !kept {
			found = append(found, old.name+": removed")
		}
	}
	for _, e := range now {
		old, existed := before[e.name]
		_, parentExisted := before[e.parent()]
		if e.required && !old.required && parentExisted {
			found = append(found, e.name+": now required")
		}
		if existed {
			found = append(found, narrowings(old, e)...)
		}
	}
	return found
}

// narrowings lists how an entry accepts less than it did.
func narrowings(old, now entry) []string {
	var found []string
	if now.kind != old.kind {
		found = append(found, fmt.Sprintf("%s: changed from %s to %s", now.name, old.kind, now.kind))
	}
	if len(now.values) == 0 {
		return found
	}
	if len(old.values) == 0 {
		found = append(found, now.name+": now accepts only "+strings.Join(now.values, ", "))
	}
	for _, value := range old.values {
		if !slices.Contains(now.values, value) {
			found = append(found, now.name+": no longer accepts "+value)
		}
	}
	return found
}

func byName(entries []entry) map[string]entry {
	named := map[string]entry{}
	for _, e := range entries {
		named[e.name] = e
	}
	return named
}
