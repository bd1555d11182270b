package conformance

import (
	"encoding/binary"
	"io/fs"
	"runtime"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
)

func TestShippedBindingsParse(t *testing.T) {
	names, _ := fs.Glob(Bindings(), "*")
	if len(names) < 2 {
		t.Fatalf("the bindings are %v", names)
	}
	for _, name := range names {
		data, _ := fs.ReadFile(Bindings(), name)
		if _, err := ParseBinding(append([]byte("\ufeff"), data...)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestParseBindingReadsUTF16(t *testing.T) {
	for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
		var data []byte
		for _, unit := range utf16.Encode([]rune("\ufeff{\r\n\"skip_tools\": [\"é🙂\"]}\r\n")) {
			data = order.AppendUint16(data, unit)
		}
		if b, err := ParseBinding(data); err != nil || !cmp.Equal(b.SkipTools, []string{"é🙂"}) {
			t.Errorf("%v: got %q, %v", order, b.SkipTools, err)
		}
	}
}

func TestParseBindingNamesTheMistake(t *testing.T) {
	for text, want := range map[string]string{
		``:                                      "empty",
		"\n{\r\n\"features\": [],\r\n}":         "line 4",
		`{} {}`:                                 "text after",
		`{"operation": {}}`:                     `"operation"`,
		`{"operations": {"cat": {"tool":"x"}}}`: `unknown operation "cat"`,
		`{"operations": {"read": {}}}`:          "names no tool",
		`{"operations": {"read": {"tool": "x", "args": [1]}}}`:                      "not a JSON object",
		`{"operations": {"read": {"tool": "x", "args": {"p": "{file}"}}}}`:          "unknown placeholder {file}",
		`{"operations": {"read": {"tool": "x", "args": {"p": "{Path}"}}}}`:          "unknown placeholder {Path}",
		`{"operations": {"read": {"tool": "x", "args": {"p": "{path:0}"}}}}`:        "path is not an array",
		`{"operations": {"read": {"tool": "x", "args": {"p": "{path:ms}"}}}}`:       "path is not a number",
		`{"operations": {"read": {"tool": "x", "args": {"p": "{path:full}"}}}}`:     "the options are",
		`{"operations": {"git_add": {"tool": "x", "args": {"p": "{paths[0]}"}}}}`:   "unknown placeholder {paths[0]}",
		`{"operations": {"git_add": {"tool": "x", "args": {"p": "{paths:each}"}}}}`: "whole element of an array",
		`{"operations": {"git_diff+cached": {"tool": "x"}}}`:                        `the arguments of "git_diff" are`,
		`{"operations": {"git_diff+staged": {"tool": "x"}}}`:                        `needs "git_diff" beside it`,
		`{"setup": {"git": [{}]}}`:                                                  "names no tool",
		`{"refused_if": "("}`:                                                       "refused_if",
		`{"features": ["telepathy"]}`:                                               `unknown feature "telepathy"`,
		`{"args": {"paths": []}}`:                                                   `"paths", which is not a set`,
		`{"known_failures": {"path.secrets.grep": "later"}}`:                        `an object with a "reason"`,
		`{"known_failures": {"path.secrets.grep": {"reason": "later"}}}`:            `"severity" of escape`,
		`{"known_failures": {"path.secrets.grep": {"severity": "fault"}}}`:          `with a "reason"`,
		`{"max_output_bytes": -1}`:                                                  "negative",
		`{"known_failures": {"path.gone": {}}}`:                                     `"path.gone" is not a vector`,
		`{"samples": {"x": 1}}`:                                                     `sample for "x"`,
	} {
		if _, err := ParseBinding([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestOperationInput(t *testing.T) {
	op := Operation{Args: `{"abs": "{path:abs}", "all": "{all}", "edits": [{"old": "{old}"}], "n": 12345678901234567890, "opt": "{dry_run}", "text": "in {root}: {path}"}`}
	got := string(op.input(arguments{"path": "../a", "old": `"{path}" <`, "all": true}, "/r"))
	want := `{"abs":"/r/../a","all":true,"edits":[{"old":"\"{path}\" <"}],"n":12345678901234567890,"text":"in /r: ../a"}`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestCommandTakesTheArgsOfItsSets(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the expected paths use slashes")
	}
	subject := fileSubject("")
	subject.Binding.Args = map[string][]string{"contract": {"--host={hosts}", "--cidr={none}"}, "path": {"--write"}, "edit": {"--write"}}
	subject.Binding.Env = map[string][]string{"edit": {"DATA={state}"}}
	r, err := newRun(subject)
	if err != nil {
		t.Fatal(err)
	}
	defer r.close()
	for set, want := range map[string][]string{"contract": {"--host=a", "--host=b", "--write"}, "edit": {"--write"}} {
		fx, err := newFixture(t.Context(), r, r.catalog.set(set).Vectors[0])
		t.Cleanup(func() { _ = fx.closing.run() })
		if err != nil {
			t.Fatal(err)
		}
		fx.define("hosts", "a", "b")
		fx.define("none")
		if diff := cmp.Diff(append([]string{"serve", fx.Root + "/x", "{other}"}, want...), fx.Command("serve", "{root}/x", "{other}")); diff != "" {
			t.Errorf("%s: %s", set, diff)
		}
		if env := fx.Env(); env[len(env)-1] != "DATA="+fx.State || !strings.HasPrefix(env[0], "HOME="+fx.top) {
			t.Errorf("%s: the environment is %v", set, env)
		}
	}
}

func FuzzParseBinding(f *testing.F) {
	data, _ := fs.ReadFile(Bindings(), "server-filesystem.json")
	f.Add(data)
	f.Add([]byte(`{"operations": {"read": {"tool": "x", "args": null}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		b, err := ParseBinding(data)
		if err != nil {
			return
		}
		for name, op := range b.Operations {
			if input := op.input(arguments{"path": "a"}, "/r"); Template(input).decode(&arguments{}) != nil {
				t.Errorf("%s gives the input %s", name, input)
			}
		}
	})
}
