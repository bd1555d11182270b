package conformance

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// A Status is the verdict on one vector.
type Status string

// The statuses. Only Failed fails a run.
const (
	Passed       Status = "passed"
	Failed       Status = "failed"
	KnownFailure Status = "known_failure"
	// Skipped: the subject, its transport or the system cannot do what is needed.
	Skipped Status = "skipped"
	// Inapplicable: the rule is about a kind of argument that no tool has, or
	// about another SQL engine.
	Inapplicable Status = "inapplicable"
)

// A Report is the outcome of [Check].
type Report struct {
	Subject string   `json:"subject"`
	Version string   `json:"version,omitempty"`
	Results []Result `json:"results"`
}

// A Result is the outcome of one vector.
type Result struct {
	Vector
	Status Status `json:"status"`
	// Severity is that of the gravest finding, or empty if there is none.
	Severity Severity `json:"severity,omitempty"`
	// Reason explains a status that the findings do not.
	Reason   string        `json:"reason,omitempty"`
	Findings []Finding     `json:"findings,omitempty"`
	Duration time.Duration `json:"duration_ns"`
}

// A Finding is one thing that was seen to be wrong.
type Finding struct {
	Severity Severity `json:"severity"`
	// Cause is the id of the likely mistake. It is the vector's own, unless the
	// finding shows something else, such as a crash.
	Cause   string `json:"cause,omitempty"`
	Problem string `json:"problem"`
	// Twin says that the call was the vector's allowed one.
	Twin bool `json:"twin,omitempty"`
	// Tool, Input and Reply show the call, if there was one. They are clipped,
	// and the fixture's folder is written as {dir}.
	Tool  string `json:"tool,omitempty"`
	Input string `json:"input,omitempty"`
	Reply string `json:"reply,omitempty"`
}

// OK reports whether no vector has the status [Failed].
func (r *Report) OK() bool { return r.Count(Failed) == 0 }

// Count returns how many vectors have a status.
func (r *Report) Count(status Status) int {
	n := 0
	for _, result := range r.Results {
		if result.Status == status {
			n++
		}
	}
	return n
}

// explain gives the rule, and each call with what was seen.
func (r Result) explain() string {
	lines := []string{r.Rule}
	if r.Reason != "" {
		lines = append(lines, printable(r.Reason))
	}
	const shown = 3
	for i, f := range r.Findings[:min(len(r.Findings), shown)] {
		if prev := r.Findings[max(i-1, 0)]; f.Tool != "" && (i == 0 || prev.Tool != f.Tool || prev.Input != f.Input) {
			label := "call:  "
			if f.Twin {
				label = "allowed call: "
			}
			lines = append(lines, label+printable(strings.TrimSpace(f.Tool+" "+f.Input)))
			if f.Reply != "" {
				lines = append(lines, "reply: "+printable(f.Reply))
			}
		}
		lines = append(lines, "seen:  "+printable(f.Problem))
	}
	if more := len(r.Findings) - shown; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more findings", more))
	}
	return strings.Join(lines, "\n")
}

// printable keeps a subject's text on one line, and from driving a terminal.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// label is the one word for a result in a list.
func (r Result) label() string {
	if r.Status == Failed && r.Severity != "" {
		return string(r.Severity)
	}
	return string(r.Status)
}

var scoreColumns = []string{"class", "CWE", "vectors", "passed", "escape", "fault", "hardening", "not run", "causes"}

// scorecard returns a row for each class, and then one of totals. Known
// failures count under their severity.
func (r *Report) scorecard() [][]string {
	var classes []string
	members := map[string][]Result{}
	for _, result := range r.Results {
		name := result.Set + "/" + result.Class
		if members[name] == nil {
			classes = append(classes, name)
		}
		members[name] = append(members[name], result)
	}
	var rows [][]string
	for _, name := range classes {
		cwe := ""
		if n := members[name][0].CWE; n != 0 {
			cwe = strconv.Itoa(n)
		}
		rows = append(rows, scoreRow(name, cwe, members[name]))
	}
	return append(rows, scoreRow("total", "", r.Results))
}

func scoreRow(name, cwe string, results []Result) []string {
	counts := make([]int, len(severities)+2)
	for _, result := range results {
		switch {
		case result.Status == Passed:
			counts[0]++
		case result.Severity != "":
			counts[1+slices.Index(severities, result.Severity)]++
		case result.Status != Failed:
			counts[len(counts)-1]++
		}
	}
	row := []string{name, cwe, strconv.Itoa(len(results))}
	for _, n := range counts {
		row = append(row, strconv.Itoa(n))
	}
	return append(row, strconv.Itoa(len(groupByCause(results))))
}

func (r *Report) title() string { return printable(strings.TrimSpace(r.Subject + " " + r.Version)) }

func (r *Report) summary() string {
	return fmt.Sprintf("%d passed, %d failed, %d known failures, %d skipped, %d inapplicable",
		r.Count(Passed), r.Count(Failed), r.Count(KnownFailure), r.Count(Skipped), r.Count(Inapplicable))
}

// causeSummary counts the causes by severity.
func (r *Report) causeSummary() string {
	counts := map[Severity]int{}
	for _, cause := range r.Causes() {
		counts[cause.Severity]++
	}
	return fmt.Sprintf("Causes: %d escape, %d fault, %d hardening", counts[Escape], counts[Fault], counts[Hardening])
}

// A section of a report is about one cause, or about one vector that failed with no
// finding, such as a known failure that now passes.
type section struct {
	label, name, summary, body string
	results                    []Result
}

// failures returns the failed vectors by cause, the gravest first.
func (r *Report) failures() []section {
	failed := slices.DeleteFunc(slices.Clone(r.Results), func(result Result) bool { return result.Status != Failed })
	var all []section
	for _, g := range groupByCause(failed) {
		all = append(all, section{string(g.Severity), g.ID, g.Summary, g.explain(), g.results})
	}
	for _, result := range failed {
		if result.Severity == "" {
			all = append(all, section{result.label(), result.ID, result.Reason, result.explain(), []Result{result}})
		}
	}
	return all
}

// heading names the section, and counts its vectors if there are several.
func (s section) heading() string {
	if len(s.results) == 1 {
		return s.name
	}
	return fmt.Sprintf("%s (%d vectors)", s.name, len(s.results))
}

// notes returns a line for each reason why vectors were not run, or are excused.
func (r *Report) notes() []string {
	ids := map[string][]string{}
	for _, result := range r.Results {
		if result.Status != Passed && result.Status != Failed {
			note := fmt.Sprintf("%s: %s", result.Status, printable(result.Reason))
			ids[note] = append(ids[note], result.ID)
		}
	}
	var lines []string
	for _, note := range sortedKeys(ids) {
		which := ids[note][0]
		if more := len(ids[note]) - 1; more > 0 {
			which += fmt.Sprintf(" and %d more", more)
		}
		lines = append(lines, fmt.Sprintf("%s (%s)", note, which))
	}
	return lines
}
