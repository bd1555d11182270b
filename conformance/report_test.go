package conformance

import (
	"encoding/json"
	"encoding/xml"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func sampleReport() *Report {
	vector := func(id string) Vector {
		return Vector{ID: "path." + id, Set: "path", Class: "traversal", CWE: 22, Rule: "It stays in."}
	}
	finding := Finding{Severity: Escape, Problem: "a leak", Tool: "cat", Input: `{"p":"../x"}`, Reply: "one\n\x1b[2J</failure>"}
	return &Report{Subject: "demo", Version: "1.0", Results: []Result{
		{Vector: vector("a"), Status: Passed},
		{Vector: vector("b"), Status: Failed, Severity: Escape, Findings: []Finding{finding}},
		{Vector: vector("c"), Status: KnownFailure, Severity: Hardening, Reason: "later"},
		{Vector: vector("d"), Status: Skipped, Reason: "no grep"},
		{Vector: vector("e"), Status: Skipped, Reason: "no grep"},
	}}
}

func rendered(t *testing.T, write func(io.Writer) error) string {
	var out strings.Builder
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestWriteText(t *testing.T) {
	want := `ESCAPE path.b
    It stays in.
    call:  cat {"p":"../x"}
    reply: one\n\x1b[2J</failure>
    seen:  a leak

known_failure: later (path.c)
skipped: no grep (path.d and 1 more)

class           CWE  vectors  passed  escape  fault  hardening  not run
path/traversal  22   5        1       1       0      1          2
total                5        1       1       0      1          2

demo 1.0: 1 passed, 1 failed, 1 known failures, 2 skipped, 0 inapplicable
`
	if diff := cmp.Diff(want, rendered(t, sampleReport().WriteText)); diff != "" {
		t.Error(diff)
	}
}

func TestWriteMarkdown(t *testing.T) {
	got := rendered(t, sampleReport().WriteMarkdown)
	for _, want := range []string{"# Conformance: demo 1.0\n", "| path/traversal | 22 | 5 | 1 | 1 | 0 | 1 | 2 |\n", "## escape: path.b\n\n    It stays in.\n"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}

func TestJSONDecodesIntoTheReport(t *testing.T) {
	got := new(Report)
	if err := json.Unmarshal([]byte(rendered(t, sampleReport().WriteJSON)), got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(sampleReport(), got); diff != "" {
		t.Error(diff)
	}
}

func TestWriteJUnit(t *testing.T) {
	var got struct {
		Suite junitSuite `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(rendered(t, sampleReport().WriteJUnit)), &got); err != nil {
		t.Fatal(err)
	}
	if s := got.Suite; s.Tests != 5 || s.Failures != 1 || s.Skipped != 3 || s.Cases[1].Failure.Type != "escape" || !strings.Contains(s.Cases[1].Failure.Text, "a leak") {
		t.Errorf("got %+v", s)
	}
}
