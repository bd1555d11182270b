package main

import (
	"strings"
	"testing"

	"example.com/toolports.git/conformance"
)

func TestOnlyVectorsThatBothRanAreCounted(t *testing.T) {
	result := func(id, cause string, status conformance.Status, severity conformance.Severity) conformance.Result {
		return conformance.Result{Vector: conformance.Vector{ID: id, Cause: cause}, Status: status, Severity: severity}
	}
	ours := []conformance.Result{
		result("a", "", conformance.Passed, ""),
		result("b", "", conformance.Passed, ""),
		result("c", "z", conformance.Failed, conformance.Fault),
		result("only theirs", "", conformance.Skipped, ""),
		result("only ours", "z", conformance.Failed, conformance.Escape),
	}
	theirs := []conformance.Result{
		result("a", "x", conformance.Failed, conformance.Escape),
		result("b", "x", conformance.KnownFailure, conformance.Escape),
		result("c", "y", conformance.Failed, conformance.Hardening),
		result("only theirs", "y", conformance.Failed, conformance.Fault),
		result("only ours", "", conformance.Inapplicable, ""),
	}
	var out strings.Builder
	writeTable(&out, ours, []peer{{"p 1.0", "files", theirs}, {"q 2.0", "files", theirs}})
	for _, want := range []string{
		"| p 1.0 | files | 3 | 2 (1 cause) | 0 | 0 | 1 (1 cause) |\n",
		"| **Sum over 2 peers** | | 6 | 4 (2 causes) | 0 | 0 | 2 (2 causes) |\n",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the table lacks %q:\n%s", want, &out)
		}
	}
}
