package conformance

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// WriteText writes the failures by cause, and then the scorecard, for a terminal.
func (r *Report) WriteText(w io.Writer) error {
	var out bytes.Buffer
	for _, s := range r.failures() {
		fmt.Fprintf(&out, "%s %s\n%s\n\n", strings.ToUpper(s.label), s.heading(), indent(s.body))
	}
	if notes := r.notes(); len(notes) > 0 {
		fmt.Fprintf(&out, "%s\n\n", strings.Join(notes, "\n"))
	}
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(scoreColumns, "\t"))
	for _, row := range r.scorecard() {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // into memory
	fmt.Fprintf(&out, "\n%s\n%s\n", r.causeSummary(), strings.TrimPrefix(r.title()+": "+r.summary(), ": "))
	_, err := out.WriteTo(w)
	return err
}

func indent(text string) string { return "    " + strings.ReplaceAll(text, "\n", "\n    ") }

// WriteMarkdown writes the scorecard, and then the failures by cause.
func (r *Report) WriteMarkdown(w io.Writer) error {
	var out bytes.Buffer
	plain := strings.NewReplacer("<", "&lt;", "[", `\[`, "`", "\\`")
	fmt.Fprintf(&out, "# Conformance: %s\n\n%s. %s.\n\n", plain.Replace(r.title()), r.summary(), r.causeSummary())
	fmt.Fprintf(&out, "| %s |\n|---|%s\n", strings.Join(scoreColumns, " | "), strings.Repeat("--:|", len(scoreColumns)-1))
	for _, row := range r.scorecard() {
		fmt.Fprintf(&out, "| %s |\n", strings.Join(row, " | "))
	}
	for _, s := range r.failures() {
		// An indented block has no closing mark for a reply to forge.
		fmt.Fprintf(&out, "\n## %s: %s\n\n%s\n", s.label, s.heading(), indent(s.body))
	}
	if notes := r.notes(); len(notes) > 0 {
		fmt.Fprintf(&out, "\n## Not run or excused\n\n%s\n", indent(strings.Join(notes, "\n")))
	}
	_, err := out.WriteTo(w)
	return err
}

// WriteJSON writes the whole report, in a form that decodes into a [Report]. It
// adds the key "causes", which holds [Report.Causes].
func (r *Report) WriteJSON(w io.Writer) error {
	e := json.NewEncoder(w)
	e.SetEscapeHTML(false)
	e.SetIndent("", "  ")
	return e.Encode(struct {
		*Report
		Causes []Cause `json:"causes"`
	}{r, r.Causes()})
}

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	Seconds string     `xml:"time,attr"`
	Failure *junitNote `xml:"failure"`
	Skipped *junitNote `xml:"skipped"`
}

func newJUnitCase(r Result) junitCase {
	return junitCase{Name: r.ID, Class: r.Set + "." + r.Class, Seconds: fmt.Sprintf("%.3f", r.Duration.Seconds())}
}

type junitNote struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes JUnit XML, in which a known failure counts as skipped. Each vector
// is a test case. The failures come first, and those of one cause share their message.
func (r *Report) WriteJUnit(w io.Writer) error {
	suite := junitSuite{Name: r.title(), Tests: len(r.Results), Failures: r.Count(Failed)}
	for _, s := range r.failures() {
		for _, result := range s.results {
			c := newJUnitCase(result)
			c.Failure = &junitNote{Type: result.label(), Message: s.name + ": " + s.summary, Text: result.explain()}
			suite.Cases = append(suite.Cases, c)
		}
	}
	for _, result := range r.Results {
		c := newJUnitCase(result)
		switch result.Status {
		case Passed:
		case Failed:
			continue
		default:
			c.Skipped = &junitNote{Message: fmt.Sprintf("%s: %s", result.Status, result.Reason)}
			suite.Skipped++
		}
		suite.Cases = append(suite.Cases, c)
	}
	data, err := xml.MarshalIndent(suite, "  ", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s<testsuites>\n%s\n</testsuites>\n", xml.Header, data)
	}
	return err
}
