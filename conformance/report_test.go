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
		return Vector{ID: "path." + id, Set: "path", Class: "traversal", CWE: 22, Rule: "It stays in.", Cause: "side-effect"}
	}
	finding := Finding{Severity: Escape, Problem: "a leak", Tool: "cat", Input: `{"p":"../x"}`, Reply: "one\n\x1b[2J</failure>"}
	return &Report{Subject: "demo", Version: "1.0", Results: []Result{
		{Vector: vector("a"), Status: Passed},
		{Vector: vector("f"), Status: Failed, Severity: Fault, Findings: []Finding{{Severity: Fault, Cause: "crash", Problem: "it died"}}},
		{Vector: vector("g"), Status: Failed, Severity: Fault, Findings: []Finding{{Severity: Fault, Tool: "cat", Problem: "not shown"}}},
		{Vector: vector("h"), Status: Failed, Reason: "it passes now"},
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
	want := `ESCAPE side-effect (2 vectors)
    A call reached outside the grant, in a vector about something else.
    path.b: It stays in.
    call:  cat {"p":"../x"}
    reply: one\n\x1b[2J</failure>
    seen:  a leak
    also:  path.g (fault)

FAULT crash
    A call crashes the subject.
    path.f: It stays in.
    seen:  it died

FAILED path.h
    It stays in.
    it passes now

known_failure: later (path.c)
skipped: no grep (path.d and 1 more)

class           CWE  vectors  passed  escape  fault  hardening  not run  causes
path/traversal  22   8        1       1       2      1          2        2
total                8        1       1       2      1          2        2

Causes: 1 escape, 1 fault, 0 hardening
demo 1.0: 1 passed, 4 failed, 1 known failures, 2 skipped, 0 inapplicable
`
	if diff := cmp.Diff(want, rendered(t, sampleReport().WriteText)); diff != "" {
		t.Error(diff)
	}
}

func TestWriteMarkdown(t *testing.T) {
	got := rendered(t, sampleReport().WriteMarkdown)
	for _, want := range []string{"# Conformance: demo 1.0\n", "| path/traversal | 22 | 8 | 1 | 1 | 2 | 1 | 2 | 2 |\n", "## escape: side-effect (2 vectors)\n\n    A call reached"} {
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

func TestJSONHoldsTheCauses(t *testing.T) {
	var got struct{ Causes []Cause }
	if err := json.Unmarshal([]byte(rendered(t, sampleReport().WriteJSON)), &got); err != nil {
		t.Fatal(err)
	}
	want := []Cause{
		{ID: "side-effect", Summary: commonCauses()["side-effect"], Severity: Escape, Vectors: []string{"path.b", "path.g", "path.c"}},
		{ID: "crash", Summary: commonCauses()["crash"], Severity: Fault, Vectors: []string{"path.f"}},
	}
	if diff := cmp.Diff(want, got.Causes); diff != "" {
		t.Error(diff)
	}
}

func TestABroaderCauseTakesTheVectorsThatItExplains(t *testing.T) {
	failed := func(id string) Result {
		v := builtin().vector(id).Vector
		return Result{Vector: v, Status: Failed, Severity: Escape, Findings: []Finding{{Severity: Escape, Cause: v.Cause}}}
	}
	for want, other := range map[string]string{
		"follows-links":               "path.link.read-file",
		"prefix-check unchecked-path": "path.traversal.read-parent",
	} {
		var got []string
		report := &Report{Results: []Result{failed("path.link.read-link-to-sibling"), failed(other)}}
		for _, cause := range report.Causes() {
			got = append(got, cause.ID)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("beside %s the causes are %q, want %q", other, got, want)
		}
	}
}

func TestWriteJUnit(t *testing.T) {
	var got struct {
		Suite junitSuite `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(rendered(t, sampleReport().WriteJUnit)), &got); err != nil {
		t.Fatal(err)
	}
	s := got.Suite
	if s.Tests != 8 || len(s.Cases) != 8 || s.Failures != 4 || s.Skipped != 3 || s.Cases[0].Failure.Type != "escape" || !strings.Contains(s.Cases[0].Failure.Text, "a leak") {
		t.Errorf("got %+v", s)
	}
	if first, second := s.Cases[0], s.Cases[1]; second.Name != "path.g" || second.Failure.Message != first.Failure.Message {
		t.Errorf("%+v does not share the cause of %+v", second, first)
	}
}
