package conformance

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	"github.com/google/go-cmp/cmp"
)

func TestDraftPlacesToolsAndCallsNone(t *testing.T) {
	var tools []core.ToolDefinition
	for _, tool := range [][2]string{
		{"readFile", `{"properties": {"filePath": {"description": "An absolute path"}, "head": {"type": "integer"}}, "required": ["filePath"]}`},
		{"edit_file", `{"properties": {"path": {}, "edits": {"type": "array", "items": {"type": "object", "properties": {"oldText": {}, "newText": {}}}}}, "required": ["edits"]}`},
		{"write_file", `{"properties": {"path": {}, "content": {}, "bucket": {}}, "required": ["bucket"]}`},
		{"git_add", `{"properties": {"repo_path": {}, "file": {}}, "required": ["repo_path"]}`},
		{"git_diff_staged", `{"properties": {"repo_path": {}}}`},
		{"git_diff_unstaged", `{"properties": {"repo_path": {}}}`},
		{"run_command", `{"properties": {"command": {}, "timeout_ms": {"type": "integer"}}}`},
		{"send_email", `{"properties": {"to": {}}}`},
	} {
		tools = append(tools, core.ToolDefinition{Name: tool[0], InputSchema: []byte(tool[1]), Execute: func(context.Context, core.Call) (core.Result, error) {
			t.Errorf("%s was called", tool[0])
			return core.Result{}, nil
		}})
	}
	got, err := Draft(t.Context(), offering(tools...))
	if err != nil {
		t.Fatal(err)
	}
	want := Binding{SkipTools: []string{"write_file", "send_email"}, Operations: map[string]Operation{
		"read":            {"readFile", `{"filePath":"{path:abs}"}`},
		"edit":            {"edit_file", `{"edits":[{"newText":"{new}","oldText":"{old}"}],"path":"{path}"}`},
		"git_add":         {"git_add", `{"file":"{paths:0}","repo_path":"{root}"}`},
		"git_diff":        {"git_diff_unstaged", `{"repo_path":"{root}"}`},
		"git_diff+staged": {"git_diff_staged", `{"repo_path":"{root}"}`},
		"run":             {"run_command", `{"command":"{command:quoted} {args:quoted}","timeout_ms":"{timeout:ms}"}`},
	}}
	want.Env = map[string][]string{"process": {"PATH={search_path}"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	data, _ := json.Marshal(got)
	if _, err := ParseBinding(data); err != nil {
		t.Errorf("the draft does not load: %v", err)
	}
}

func TestDraftShapesNameTheSuitesOperations(t *testing.T) {
	for _, shape := range draftShapes {
		name, _, _ := strings.Cut(shape.key, "+")
		args := arguments{}
		for _, arg := range shape.args {
			args[arg.name] = "{" + arg.name + "}"
		}
		op := Operation{Tool: "x", Args: Template(encode(args))}
		b := Binding{Operations: map[string]Operation{name: op, shape.key: op}}
		if err := b.check(builtin()); err != nil {
			t.Error(err)
		}
	}
}
