package mcptools

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
)

// The scenarios of the official suite that apply to a server of tools. docs/testing.md
// says why the others do not.
var scenarios = map[string][]string{
	previous: {
		"server-initialize", "server-session-lifecycle", "ping", "server-sse-multiple-streams", "dns-rebinding-protection",
		"tools-list", "tools-call-simple-text", "tools-call-image", "tools-call-error", "tools-call-with-progress",
		"tools-call-elicitation", "json-schema-2020-12",
	},
	newest: {
		"server-stateless", "caching", "http-header-validation", "http-custom-header-server-validation",
		"server-sse-multiple-streams", "dns-rebinding-protection",
		"tools-list", "tools-call-simple-text", "tools-call-image", "tools-call-error", "tools-call-with-progress", "json-schema-2020-12",
		"input-required-result-request-state", "input-required-result-multi-round", "input-required-result-missing-input-response",
		"input-required-result-result-type", "input-required-result-unsupported-methods", "input-required-result-tampered-state",
		"input-required-result-validate-input",
	},
}

// inapplicable gives the reason for each check of those scenarios that may fail.
var inapplicable = map[string]string{
	"sep-2549-prompts-list-caching-hints":             "the server has no prompts",
	"sep-2549-resources-list-caching-hints":           "the server has no resources",
	"sep-2549-resources-templates-list-caching-hints": "the server has no resources",
	"sep-2575-server-rejects-undeclared-capability":   "it needs a tool that uses sampling",
	"sep-2575-missing-capability-http-400":            "it needs a tool that uses sampling",
}

func TestOfficialConformance(t *testing.T) {
	suite, err := filepath.Abs("../../.tools/node/bin/conformance")
	must(t, err)
	if _, err := os.Stat(suite); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip("the suite is not installed; run scripts/install-node-tools")
	}
	for version, names := range scenarios {
		t.Run(version, func(t *testing.T) {
			url, _ := listen(t, conformanceFixture(t), HTTPOptions{})
			dir := t.TempDir()
			// One process runs every scenario, and fails for those that do not apply.
			out, _ := exec.CommandContext(t.Context(), suite, "server", "--url", url, "--spec-version", version, "--suite", "all", "-o", dir).CombinedOutput()
			passed := 0
			for _, name := range names {
				reports, _ := filepath.Glob(filepath.Join(dir, "server-"+name+"-2*", "checks.json"))
				if len(reports) != 1 {
					t.Fatalf("%s left %d reports:\n%s", name, len(reports), out)
				}
				passed += judge(t, name, reports[0])
			}
			t.Logf("%d checks passed in %d scenarios", passed, len(names))
		})
	}
}

func judge(t *testing.T, scenario, report string) (passed int) {
	t.Helper()
	data, err := os.ReadFile(report)
	must(t, err)
	var checks []struct{ ID, Status, ErrorMessage string }
	must(t, json.Unmarshal(data, &checks))
	for _, check := range checks {
		switch {
		case check.Status == "SUCCESS":
			passed++
		case check.Status == "INFO":
		case check.Status == "SKIPPED":
			t.Logf("%s: the suite skipped %s", scenario, check.ID)
		case inapplicable[check.ID] != "":
			t.Logf("%s: %s does not apply: %s", scenario, check.ID, inapplicable[check.ID])
		default:
			t.Errorf("%s: %s: %s %s", scenario, check.ID, check.Status, check.ErrorMessage)
		}
	}
	if passed == 0 {
		t.Errorf("%s passed no check", scenario)
	}
	return passed
}

// conformanceFixture has the tools that the suite calls by name, as ordinary
// members of a Toolset.
func conformanceFixture(t *testing.T) *fixture {
	f := newFixture(t, core.Options{}, Options{})
	f.set.Remove("block", "crash") // some scenarios call whichever tool comes first
	add := func(name, schema string, run func(context.Context) (core.Result, error)) {
		must(t, f.set.Add(core.ToolDefinition{
			Name: name, Description: "A fixture.", InputSchema: []byte(schema), Effects: core.LocalRead(),
			Execute: func(ctx context.Context, _ core.Call) (core.Result, error) { return run(ctx) },
		}))
	}
	const anything = `{"type":"object","properties":{}}`
	plain := func(context.Context) (core.Result, error) { return core.Result{Text: "ok"}, nil }
	// The suite answers forms of its own design, so what it says is not read.
	asks := func(rounds int) func(context.Context) (core.Result, error) {
		return func(ctx context.Context) (core.Result, error) {
			for range rounds {
				if _, err := Approve(ctx, core.Request{}, "this is a test"); errors.Is(err, core.ErrUnavailable) {
					return core.Result{}, err
				}
			}
			return core.Result{Text: strings.Repeat("state-ok ", rounds)}, nil
		}
	}
	add("test_simple_text", anything, plain)
	add("test_logging_tool", anything, plain)
	add("test_image_content", anything, func(context.Context) (core.Result, error) {
		return core.Result{Images: []core.Image{{MIMEType: "image/png", Data: []byte("\x89PNG\r\n\x1a\n")}}}, nil
	})
	add("test_error_handling", anything, func(context.Context) (core.Result, error) { return core.Result{}, errors.New("on purpose") })
	add("test_tool_with_progress", anything, func(ctx context.Context) (core.Result, error) {
		for _, done := range []float64{0, 50, 100} {
			core.ReportProgress(ctx, core.Progress{Done: done, Total: 100})
			time.Sleep(50 * time.Millisecond) // the suite's client drops reports that come with the result
		}
		return plain(ctx)
	})
	add("test_trigger_tool_change", anything, func(context.Context) (core.Result, error) {
		f.set.Remove("echo")
		return core.Result{}, f.set.Add(tool("echo", core.LocalRead(), echo))
	})
	for _, name := range []string{"elicitation", "streaming_elicitation", "input_required_result_elicitation", "input_required_result_request_state", "input_required_result_tampered_state"} {
		add("test_"+name, anything, asks(1))
	}
	add("test_input_required_result_multi_round", anything, asks(2))
	add("test_header", `{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}},"required":["region"]}`, plain)
	add("json_schema_2020_12_tool", `{
		"$schema": "https://json-schema.org/draft/2020-12/schema", "type": "object", "additionalProperties": false,
		"$defs": {"address": {"$anchor": "addressDef", "type": "object"}},
		"properties": {"address": {"$ref": "#/$defs/address"}, "phone": {"type": "string"}, "email": {"type": "string"}},
		"allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
		"if": {"required": ["address"]}, "then": {"required": ["phone"]}, "else": {"required": ["email"]}
	}`, plain)
	return f
}
