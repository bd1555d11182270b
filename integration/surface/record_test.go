package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhatBreaksATool(t *testing.T) {
	const released = `{"type": "object", "required": ["path"], "properties": {
		"path": {"type": "string"},
		"mode": {"type": "string", "enum": ["a", "b"]},
		"edits": {"type": "array", "items": {"type": "object", "properties": {"old": {"type": "string"}}}}}}`
	entries := func(name, text string) []entry {
		var s schema
		if err := json.Unmarshal([]byte(text), &s); err != nil {
			t.Fatal(err)
		}
		return s.entries(name, false)
	}
	file := filepath.Join(t.TempDir(), "tools.tsv")
	if err := write(file, entries("edit", released)); err != nil {
		t.Fatal(err)
	}

	for _, c := range []struct{ from, to, want string }{
		{`"mode"`, `"way"`, "edit mode: removed"},
		{`"old"`, `"before"`, "edit edits [] old: removed"},
		{`"path": {"type": "string"`, `"path": {"type": "integer"`, "edit path: changed from string to integer"},
		{`"path": {`, `"path": {"enum": ["x"], `, "edit path: now accepts only x"},
		{`["a", "b"]`, `["a"]`, "edit mode: no longer accepts b"},
		{`["path"]`, `["path", "mode"]`, "edit mode: now required"},
		{`["path"], "properties": {`, `["path", "why"], "properties": {"why": {"type": "string"},`, "edit why: now required"},
		{`"items": {`, `"items": {"required": ["old"], `, "edit edits [] old: now required"},

		{`["a", "b"]`, `["c", "b", "a"]`, ""},
		{`, "enum": ["a", "b"]`, ``, ""},
		{`["path"]`, `[]`, ""},
		{`"mode":`, `"more": {"type": "object", "required": ["x"], "properties": {"x": {"type": "string"}}}, "mode":`, ""},
	} {
		if !strings.Contains(released, c.from) {
			t.Fatalf("the schema has no %s", c.from)
		}
		now := entries("edit", strings.Replace(released, c.from, c.to, 1))
		now = append(now, entries("added", released)...)
		got := ""
		if err := check(file, now); err != nil {
			got = strings.TrimPrefix(err.Error(), file+": ")
		}
		if got != c.want {
			t.Errorf("%s to %s: got %q, want %q", c.from, c.to, got, c.want)
		}
	}
}

func TestADamagedRecordIsRefused(t *testing.T) {
	for _, text := range []string{"", "edit object optional\n"} {
		if _, err := parse(text); err == nil {
			t.Errorf("%q passed", text)
		}
	}
}
