package core_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/toolports.git/core"
)

type step struct {
	Op string `json:"op" enum:"add,remove"`
	N  int    `json:"n,omitempty"`
}

type sample struct {
	Path    string   `json:"path" desc:"Where"`
	Content *string  `json:"content,omitempty"`
	Limit   int      `json:"limit,omitempty" min:"0" max:"100"`
	Big     int64    `json:"big,omitempty"`
	Ratio   float64  `json:"ratio,omitempty"`
	All     bool     `json:"all,omitempty"`
	Mode    string   `json:"mode,omitempty" enum:"lines,files"`
	Paths   []string `json:"paths,omitempty"`
	Steps   []step   `json:"steps,omitempty"`
}

func echo[In any](name string) core.ToolDefinition {
	return core.NewTool(core.Spec[In]{Name: name, Run: func(_ context.Context, in In) (core.Result, error) {
		return core.Result{Text: "ok", Data: in}, nil
	}})
}

func execute(def core.ToolDefinition, input string) (core.Result, error) {
	return def.Execute(context.Background(), core.Call{Input: json.RawMessage(input)})
}

func TestSchemaIsPortable(t *testing.T) {
	type input struct {
		Path  string `json:"path" desc:"Where" min:"1"`
		Steps []step `json:"steps,omitempty"`
		Skip  int    `json:"-"`
	}
	for _, c := range []struct {
		def  core.ToolDefinition
		want string
	}{
		{echo[struct{}]("none"), `{"type":"object","properties":{},"additionalProperties":false}`},
		{echo[input]("some"), `{"type":"object","properties":{"path":{"type":"string","description":"Where"},` +
			`"steps":{"type":"array","items":{"type":"object","properties":{"op":{"type":"string","enum":["add","remove"]},` +
			`"n":{"type":"integer"}},"required":["op"],"additionalProperties":false}}},"required":["path"],"additionalProperties":false}`},
	} {
		if got := string(c.def.InputSchema); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.def.Name, got, c.want)
		}
	}
}

func TestUnportableInputPanics(t *testing.T) {
	type tree struct{ Kids []tree }
	for name, define := range map[string]func(string) core.ToolDefinition{
		"map": echo[struct{ M map[string]string }], "any": echo[struct{ V any }], "recursive": echo[tree], "scalar": echo[int],
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("NewTool accepted it")
				}
			}()
			define(name)
		})
	}
}

func TestInputAsModelsSendIt(t *testing.T) {
	for input, want := range map[string]sample{
		`{"path":"a","limit":"5","paths":"[\"a\"]","big":null,"mode":""}`: {Path: "a", Limit: 5, Paths: []string{"a"}},
		`{"path":7,"all":"True","ratio":" 0.5 ","limit":5.0}`:             {Path: "7", All: true, Ratio: 0.5, Limit: 5},
		`{"path":"","content":"","limit":"","paths":""}`:                  {Content: new("")},
		`{"path":"a","content":null,"mode":"FILES"}`:                      {Path: "a", Mode: "files"},
		`{"path":"a","big":9007199254740993}`:                             {Path: "a", Big: 9007199254740993},
		`{"path":"a","steps":["{\"op\":\"add\",\"n\":\"2\"}"]}`:           {Path: "a", Steps: []step{{"add", 2}}},
		`"{\"path\":\"\\ud83d\\ude42\"}"`:                                 {Path: "🙂"},
		" {\n\"path\" : \"a,}\\\"\" }\n":                                  {Path: `a,}"`},
	} {
		if res, err := execute(echo[sample]("t"), input); err != nil || !reflect.DeepEqual(res.Data, want) {
			t.Errorf("%s: got %+v, %v; want %+v", input, res.Data, err, want)
		}
	}
	for _, input := range []string{"", "null", `""`, "{}"} {
		if _, err := execute(echo[struct{}]("t"), input); err != nil {
			t.Errorf("%q: %v", input, err)
		}
	}
}

func TestBadInputNamesItsCause(t *testing.T) {
	for input, want := range map[string]string{
		`{}`:                                     `required argument "path" is missing`,
		`{"path":null}`:                          `required argument "path" is missing`,
		`{"file_path":"a"}`:                      `did you mean "path"?`,
		`{"Path":"a"}`:                           `did you mean "path"?`,
		`{"path":"a","zzzzzz":1}`:                `the arguments are path, content`,
		`{"path":"a","path":"b"}`:                `"path" is given twice`,
		`{"path":"a","limit":"end"}`:             `"limit" must be a whole number`,
		`{"path":"a","limit":1.5}`:               `"limit" must be a whole number`,
		`{"path":"a","limit":-1}`:                `at least 0`,
		`{"path":"a","limit":101}`:               `at most 100`,
		`{"path":"a","big":1e30}`:                `at most 64 bits`,
		`{"path":"a","ratio":"NaN"}`:             `"ratio" must be a number`,
		`{"path":"a","all":1}`:                   `true or false`,
		`{"path":"a","mode":"x"}`:                `one of lines, files`,
		`{"path":["a"]}`:                         `"path" must be a string`,
		`{"path":"a","paths":"a"}`:               `an array of strings`,
		`{"path":"a","steps":[{"op":"add"},{}]}`: `"steps[1].op" is missing`,
		`{"path":"\ud83d"}`:                      `half of a character`,
		"{\"path\":\"\xff\"}":                    `not valid UTF-8`,
		`{"path":"a"`:                            `not valid JSON`,
		`[1]`:                                    `must be a JSON object`,
		strings.Repeat("[", 65):                  `more than 64 levels`,
	} {
		res, err := execute(echo[sample]("t"), input)
		if !errors.Is(err, core.ErrInvalidInput) || !strings.HasPrefix(res.Text, "invalid_input: ") || !strings.Contains(res.Text, want) {
			t.Errorf("%s: got %q, want %q", input, res.Text, want)
		}
	}
	padded := func(size int) string { return `{"path":"` + strings.Repeat("a", size-len(`{"path":""}`)) + `"}` }
	if _, err := execute(echo[sample]("t"), padded(core.MaxInputBytes+1)); !errors.Is(err, core.ErrTooLarge) {
		t.Errorf("over the limit: %v", err)
	}
	if _, err := execute(echo[sample]("t"), padded(1<<20)); err != nil {
		t.Errorf("under the limit: %v", err)
	}
}

// Whatever is accepted must mean the same when it is sent back in strict form.
func FuzzArguments(f *testing.F) {
	f.Add(`{"path":"a","limit":"5","paths":"[\"a\"]","steps":[{"op":"ADD","n":1e1}],"all":"true"}`)
	f.Add(`"{\"path\":\"\\ud83d\\ude42\", \"ratio\": -0}"`)
	f.Add(`{"path":"\\","content":"\u0000"}`)
	def := echo[sample]("t")
	f.Fuzz(func(t *testing.T, input string) {
		res, err := execute(def, input)
		if err != nil {
			if !errors.Is(err, core.ErrInvalidInput) || !utf8.ValidString(res.Text) {
				t.Fatalf("got %q (%v)", res.Text, errors.Unwrap(err))
			}
			return
		}
		strict, _ := json.Marshal(res.Data)
		again, err := execute(def, string(strict))
		if twice, _ := json.Marshal(again.Data); err != nil || string(twice) != string(strict) {
			t.Fatalf("%s became %s, %v", strict, twice, err)
		}
	})
}

func TestRawTool(t *testing.T) {
	spec := core.Spec[json.RawMessage]{Name: "raw", Run: func(_ context.Context, in json.RawMessage) (core.Result, error) {
		return core.Result{Text: string(in)}, nil
	}}
	def, err := core.NewRawTool(spec, json.RawMessage(`{"type":"object","properties":{"id":{"type":"integer"}},"required":["id"]}`))
	if err != nil {
		t.Fatal(err)
	}
	if res, _ := execute(def, `{"id":"5"}`); res.Text != `{"id":5}` {
		t.Errorf("got %s", res.Text)
	}
	for _, schema := range []string{
		`{"type":"string"}`, `{"type":"object","oneOf":[]}`, `{"type":"object","required":["a"]}`, `{"type":"object","additionalProperties":true}`,
		`{"type":"object","properties":{"a":{"type":"array"}}}`, `{"type":"object","properties":{"a-b":{"type":"string"}}}`,
		`{"type":"object","properties":{"a":{"type":["null","string"]}}}`, `{"type":"object","properties":{"a":null}}`,
	} {
		if _, err := core.NewRawTool(spec, json.RawMessage(schema)); !errors.Is(err, core.ErrInvalidInput) {
			t.Errorf("%s: %v", schema, err)
		}
	}
}

func TestExecuteContainsWhatRunDoes(t *testing.T) {
	long := strings.Repeat("é", 500)
	for name, c := range map[string]struct {
		run    func() (core.Result, error)
		code   core.Code
		prefix string
	}{
		"panic":      {func() (core.Result, error) { panic("CANARY") }, core.ErrFailed, "failed: the tool crashed"},
		"long text":  {func() (core.Result, error) { return core.Result{Text: long + "\xff"}, nil }, "", "éé"},
		"long error": {func() (core.Result, error) { return core.Result{}, errors.New(long) }, core.ErrFailed, "failed: éé"},
		"text and error": {
			func() (core.Result, error) { return core.Result{Text: long}, core.Errorf(core.ErrTimeout, "slow") },
			core.ErrTimeout, "timeout: slow\néé",
		},
		"wrapped": {
			func() (core.Result, error) {
				return core.Result{}, fmt.Errorf("CANARY: %w", core.Errorf(core.ErrDenied, "no"))
			}, core.ErrDenied, "denied: no",
		},
		"standard": {func() (core.Result, error) { return core.Result{}, context.Canceled }, core.ErrCanceled, "canceled: "},
	} {
		def := core.NewTool(core.Spec[struct{}]{Name: "t", MaxOutputBytes: 200, Run: func(context.Context, struct{}) (core.Result, error) { return c.run() }})
		res, err := execute(def, "")
		if core.CodeOf(err) != c.code || !strings.HasPrefix(res.Text, c.prefix) || len(res.Text) > 200 ||
			!utf8.ValidString(res.Text) || strings.Contains(res.Text, "CANARY") {
			t.Errorf("%s: got %q, %v", name, res.Text, err)
		}
	}
}

func TestErrorsWorkWithIs(t *testing.T) {
	cause := errors.New("cause")
	err := fmt.Errorf("outer: %w", core.Errorf(core.ErrNotFound, "gone: %w", cause))
	for target, want := range map[error]bool{core.ErrNotFound: true, fs.ErrNotExist: true, cause: true, core.ErrDenied: false, fs.ErrPermission: false} {
		if errors.Is(err, target) != want {
			t.Errorf("errors.Is(err, %v) is not %v", target, want)
		}
	}
}

func TestNearest(t *testing.T) {
	names := []string{"read_file", "write_file", "grep", "old_string"}
	for name, want := range map[string]string{"readFile": "read_file", "gerp": "grep", "old_str": "old_string", "read": "read_file", "database": ""} {
		if got, _ := core.Nearest(name, names); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", name, got, want)
		}
	}
}
