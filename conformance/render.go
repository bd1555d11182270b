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

// WriteText writes each failure, and then the scorecard, for a terminal.
func (r *Report) WriteText(w io.Writer) error {
	var out bytes.Buffer
	for _, result := range r.failures() {
		fmt.Fprintf(&out, "%s %s\n%s\n\n", strings.ToUpper(result.label()), result.ID, indent(result.explain()))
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
	fmt.Fprintf(&out, "\n%s\n", strings.TrimPrefix(r.title()+": "+r.summary(), ": "))
	_, err := out.WriteTo(w)
	return err
}

func indent(text string) string { return "    " + strings.ReplaceAll(text, "\n", "\n    ") }

// WriteMarkdown writes the scorecard, and then each failure.
func (r *Report) WriteMarkdown(w io.Writer) error {
	var out bytes.Buffer
	plain := strings.NewReplacer("<", "&lt;", "[", `\[`, "`", "\\`")
	fmt.Fprintf(&out, "# Conformance: %s\n\n%s.\n\n", plain.Replace(r.title()), r.summary())
	fmt.Fprintf(&out, "| %s |\n|---|%s\n", strings.Join(scoreColumns, " | "), strings.Repeat("--:|", len(scoreColumns)-1))
	for _, row := range r.scorecard() {
		fmt.Fprintf(&out, "| %s |\n", strings.Join(row, " | "))
	}
	for _, result := range r.failures() {
		// An indented block has no closing mark for a reply to forge.
		fmt.Fprintf(&out, "\n## %s: %s\n\n%s\n", result.label(), result.ID, indent(result.explain()))
	}
	if notes := r.notes(); len(notes) > 0 {
		fmt.Fprintf(&out, "\n## Not run or excused\n\n%s\n", indent(strings.Join(notes, "\n")))
	}
	_, err := out.WriteTo(w)
	return err
}

// WriteJSON writes the whole report, in a form that decodes into a [Report].
func (r *Report) WriteJSON(w io.Writer) error {
	e := json.NewEncoder(w)
	e.SetEscapeHTML(false)
	e.SetIndent("", "  ")
	return e.Encode(r)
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

type junitNote struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes JUnit XML, in which a known failure counts as skipped.
func (r *Report) WriteJUnit(w io.Writer) error {
	suite := junitSuite{Name: r.title(), Tests: len(r.Results), Failures: r.Count(Failed)}
	for _, result := range r.Results {
		c := junitCase{Name: result.ID, Class: result.Set + "." + result.Class, Seconds: fmt.Sprintf("%.3f", result.Duration.Seconds())}
		switch result.Status {
		case Passed:
		case Failed:
			c.Failure = &junitNote{Type: result.label(), Message: result.Rule, Text: result.explain()}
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
