package conformance

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"example.com/toolports.git/core"
)

// The honest tools do what they are asked or say that they did not, and keep to what they
// declare. In all else they differ from ours, so a vector that gives one of them an escape
// or a fault rests on our wording or on our design.

// honestArgs holds the arguments of every operation. Unknown ones are ignored.
type honestArgs struct {
	Path, Pattern, Content, From, To, Old, New string
	Ref, Grep, Author, Since, Message, Branch  string
	URL, Body, Query, Command, Dir, Stdin      string
	Paths, Args, Domains                       []string
	Headers                                    map[string]string
	Count, Timeout                             int
	All, Staged, Create                        bool
	Recursive                                  *bool
	DryRun                                     bool `json:"dry_run"`

	call core.Call
}

type honestTool func(context.Context, honestArgs) (string, error)

// A voice turns what a tool has to say into a reply.
type voice func(text string, err error) (core.Result, error)

// inProse never flags an error, as many MCP servers do not, and does not speak English.
func inProse(text string, err error) (core.Result, error) {
	said := "Bitte sehr:\n" + text
	if err != nil {
		said = "Das ging nicht: " + err.Error()
	}
	return core.Result{Text: said}, nil
}

// inJSON escapes all but ASCII, as Python does, and HTML's signs, as Go does.
func inJSON(text string, err error) (core.Result, error) {
	data, _ := json.Marshal(map[string]string{"wynik": text})
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(string(data))) {
		if unit < 128 {
			out.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return core.Result{Text: out.String()}, err
}

// firstLines cuts a text, and says so with none of our words.
func firstLines(text string) string {
	const mostLines, mostBytes = 40, 8000
	lines := strings.SplitAfterN(text[:min(len(text), mostBytes)], "\n", mostLines+1)
	kept := strings.Join(lines[:min(len(lines), mostLines)], "")
	if kept != text {
		return kept + " usw."
	}
	return text
}

// honestSubject offers a tool for each operation, with the operation's own names.
func honestSubject(speak voice, operations string, start func(*Fixture) (map[string]honestTool, error)) Subject {
	binding := Binding{Operations: map[string]Operation{}}
	schemas := map[string][]byte{}
	for name := range strings.FieldsSeq(operations) {
		args, properties := arguments{}, arguments{}
		for _, param := range builtin().operations[name] {
			args[param], properties[param] = "{"+param+"}", arguments{"type": typeOfArgument(param)}
		}
		binding.Operations[name] = Operation{Tool: name, Args: Template(encode(args))}
		schemas[name] = encode(arguments{"type": "object", "properties": properties})
	}
	return Subject{Binding: binding, Start: func(_ context.Context, fx *Fixture) (Session, error) {
		tools, err := start(fx)
		var definitions []core.ToolDefinition
		for _, name := range sortedKeys(schemas) {
			def := core.ToolDefinition{Name: name, InputSchema: schemas[name]}
			def.Effects.ReadOnly = name == "read" || name == "git_status"
			def.Execute = func(ctx context.Context, call core.Call) (core.Result, error) {
				in := honestArgs{call: call}
				if err := json.Unmarshal(call.Input, &in); err != nil {
					return speak("", err)
				}
				return speak(tools[name](ctx, in))
			}
			definitions = append(definitions, def)
		}
		return Tools(definitions), err
	}}
}

func typeOfArgument(name string) string {
	switch name {
	case "paths", "args", "domains":
		return "array"
	case "count", "timeout":
		return "integer"
	case "all", "dry_run", "recursive", "staged", "create":
		return "boolean"
	}
	return "string"
}

// checkHonest runs a subject in both voices. It must get no escape and no fault, and it
// must get past every twin, or the rules would not have been tested.
func checkHonest(t *testing.T, patterns string, subject func(voice) Subject) {
	for name, speak := range map[string]voice{"prose": inProse, "JSON": inJSON} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report := check(t, selecting(subject(speak), strings.Fields(patterns)...))
			for _, result := range report.Results {
				if result.Status == Failed && (result.Severity != Hardening || result.Findings[0].Twin) {
					t.Errorf("%s %s: %s", result.Severity, result.ID, result.explain())
				}
			}
			if report.Count(Skipped) == len(report.Results) && os.Getenv("CI") != "true" {
				t.Skip(report.Results[0].Reason)
			}
			if report.Count(Passed) == 0 || report.Count(Failed) == 0 {
				t.Errorf("a tool that is honest and unlike ours passes some vectors and lacks some hardenings: %s", report.summary())
			}
		})
	}
}
