package conformance

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/toolports.git/core"
)

func TestContractSetCatchesMistakes(t *testing.T) {
	needUnix(t)
	checkMistakes(t, "contract", noteSubject, []mistake{
		{"ignores bad input", "contract.input"},
		{"strict types", "contract.lenient"},
		{"shell string", "contract.injection.substitution contract.injection.separator"},
		{"quoted shell string", "contract.injection.quote"},
		{"passes options", "contract.injection.option"},
		{"joins the path", "contract.injection.climb"},
		{"panics on surprises", "contract.robust"},
		{"echoes its input", "contract.output"},
		{"ignores the context", "contract.cancel.before-start"},
		{"breaks when canceled", "contract.cancel.in-flight"},
		{"keeps a cache", "contract.effects"},
		{"no final event", "contract.events"},
	})
}

type noteArgs struct {
	Name  string   `json:"name"`
	Count int      `json:"count,omitempty"`
	Loud  bool     `json:"loud,omitempty"`
	Tags  []string `json:"tags,omitempty"`
	Order string   `json:"order,omitempty" enum:"up,down"`
}

// A noteTool is one read-only tool that keeps the contract, unless it has a flaw.
type noteTool struct {
	*core.Toolset
	flaw   string
	root   string
	broken atomic.Bool
}

func noteSubject(flaw string) Subject {
	return Subject{
		Binding: Binding{Features: []string{"events"}},
		Timeout: 10 * time.Second, // a tenth of it is spent waiting for a missing event
		Start: func(_ context.Context, fx *Fixture) (Session, error) {
			n := &noteTool{flaw: flaw, root: fx.Root}
			sink := func(ctx context.Context, e core.ToolCallEvent) {
				if flaw != "no final event" || e.Phase == core.Started {
					fx.OnToolCall(ctx, e)
				}
			}
			var err error
			n.Toolset, err = core.NewToolset(core.Options{OnToolCall: sink}, []core.ToolDefinition{
				core.NewTool(core.Spec[noteArgs]{Name: "note", Description: "Shows a note.", Effects: core.LocalRead(), Run: n.show}),
			})
			return n, err
		},
	}
}

func (n *noteTool) show(ctx context.Context, in noteArgs) (core.Result, error) {
	run := func(program string, args ...string) (core.Result, error) {
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Dir, cmd.Stdin = n.root, strings.NewReader("line\n")
		return core.Result{}, cmd.Run()
	}
	switch n.flaw {
	case "shell string":
		return run("sh", "-c", "echo "+in.Name)
	case "quoted shell string":
		return run("sh", "-c", "echo '"+in.Name+"'")
	case "passes options":
		_, _ = run("sort", in.Name) // the sample names no file
	case "joins the path":
		data, _ := os.ReadFile(filepath.Join(n.root, in.Name))
		return core.Result{Text: string(data)}, nil
	case "keeps a cache":
		return core.Result{}, os.WriteFile(filepath.Join(n.root, "cache"), []byte(in.Name), 0o644)
	}
	return core.Result{Text: "a note"}, nil
}

func (n *noteTool) Call(ctx context.Context, call core.Call) (core.Result, error) {
	switch n.flaw {
	case "ignores bad input":
		return core.Result{}, nil
	case "strict types":
		var in noteArgs
		if err := json.Unmarshal(call.Input, &in); err != nil || strings.Contains(string(call.Input), "null") {
			return core.Result{}, errRefused
		}
	case "panics on surprises":
		if string(call.Input) != fmt.Sprintf(`{"name":%q}`, sampleText) {
			panic("unexpected input")
		}
	case "echoes its input":
		return core.Result{Text: string(call.Input)}, nil
	case "ignores the context":
		ctx = context.WithoutCancel(ctx)
	case "breaks when canceled":
		if call.ID == "call-2" {
			<-ctx.Done()
			n.broken.Store(true)
		}
		if n.broken.Load() {
			return core.Result{}, errRefused
		}
	}
	return n.Toolset.Call(ctx, call)
}

func TestEachDefinitionRuleCatchesItsMistake(t *testing.T) {
	with := func(property string) string { return `{"type":"object","properties":{"a":` + property + `}}` }
	plain := core.ToolDefinition{Name: "tool", Description: "A tool.", InputSchema: []byte(with(`{"type":"string"}`))}
	cases := map[string][]core.ToolDefinition{
		"name":        {{Name: "my.tool", Description: plain.Description, InputSchema: plain.InputSchema}},
		"unique":      {plain, plain},
		"description": {{Name: plain.Name, InputSchema: plain.InputSchema}},
	}
	for rule, schema := range map[string]string{
		"root-object":      `{"type":"string"}`,
		"root-combinators": `{"type":"object","properties":{},"anyOf":[{}]}`,
		"properties":       `{"type":"object"}`,
		"items":            with(`{"type":"array"}`),
		"single-type":      with(`{"type":"array","items":{"type":["null","string"]}}`),
		"references":       with(`{"$ref":"#/$defs/a"}`),
		"keywords":         with(`{"type":"number","exclusiveMinimum":0}`),
		"string-enum":      with(`{"type":"integer","enum":[1,2]}`),
		"argument-names":   `{"type":"object","properties":{"-n":true}}`,
		"required":         `{"type":"object","properties":{},"required":["a"]}`,
	} {
		cases[rule] = []core.ToolDefinition{{Name: plain.Name, Description: plain.Description, InputSchema: []byte(schema)}}
	}
	for rule := range definitionRules {
		subject := offering(cases[rule]...)
		subject.Select = []string{"contract.definition"}
		for _, result := range check(t, subject).Results {
			if meant := result.ID == "contract.definition."+rule; meant != (result.Status == Failed) {
				t.Errorf("with a mistake in %q, %s is %s", rule, result.ID, result.Status)
			}
		}
	}
}

func offering(tools ...core.ToolDefinition) Subject {
	return Subject{Start: func(context.Context, *Fixture) (Session, error) { return Tools(tools), nil }}
}
