package debug

import (
	"cmp"
	"fmt"
	"strings"
)

// A State is what a debugged program is doing.
type State string

// The states. After Ended there is no session.
const (
	Stopped State = "stopped"
	Running State = "running"
	Ended   State = "ended"
)

// A Report is what one action has found.
type Report struct {
	State State `json:"state"`
	// Reason is why it is in that state, such as "breakpoint".
	Reason string `json:"reason,omitempty"`
	// ExitCode is nil unless it has ended and the debugger has said how.
	ExitCode *int `json:"exit_code,omitempty"`

	// Stack has the nearest frames of the project's own code, of TotalFrames.
	Stack       []Frame `json:"stack,omitempty"`
	TotalFrames int     `json:"total_frames,omitempty"`
	// Frame is the index of the one that Source, Locals and Expressions are of.
	Frame       int     `json:"frame"`
	Source      []Line  `json:"source,omitempty"`
	Locals      []Value `json:"locals,omitempty"`
	TotalLocals int     `json:"total_locals,omitempty"`
	Expressions []Value `json:"expressions,omitempty"`

	// Hits has a row for each stop that was passed, with a value for each of Columns.
	Columns []string `json:"columns,omitempty"`
	Hits    []Hit    `json:"hits,omitempty"`

	// Output is the start and end of what the program has printed since the last report.
	Output string   `json:"output,omitempty"`
	Notes  []string `json:"notes,omitempty"`
}

// A Frame is one call of the stack. The innermost has the index 0.
type Frame struct {
	Index    int    `json:"index"`
	Function string `json:"function"`
	// Path is from the root. One that starts with "…" is a library's.
	Path string `json:"path,omitempty"`
	Line int    `json:"line,omitempty"`
}

// A Line is one of a source file.
type Line struct {
	Number int    `json:"number"`
	Text   string `json:"text"`
}

// A Value is a variable's or an expression's. One that cannot be had gives the reason, in angle brackets.
type Value struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// A Hit is one stop of several.
type Hit struct {
	Path   string   `json:"path"`
	Line   int      `json:"line"`
	Values []string `json:"values"`
}

// String starts with the state, and ends with the output.
func (r *Report) String() string {
	var lines []string
	if headline := r.headline(); headline != "" {
		lines = append(lines, headline)
	}
	lines = append(lines, r.Notes...)
	lines = append(lines, r.table()...)
	if r.State == Stopped {
		lines = append(lines, r.stop()...)
	}
	if r.Output != "" {
		lines = append(lines, "Output:", strings.TrimRight(strings.ReplaceAll(r.Output, "\r\n", "\n"), "\n"))
	}
	return strings.Join(lines, "\n")
}

func (r *Report) headline() string {
	switch {
	case r.State == Stopped:
		frame := r.chosen()
		return fmt.Sprintf("Stopped in %s (%s)", frame.describe(), r.Reason)
	case r.State == Running:
		return "Still running" + strings.TrimSuffix(": "+r.Reason, ": ") + ". continue waits on, pause stops it where it is, and stop ends it."
	case r.ExitCode != nil:
		return fmt.Sprintf("The program exited with code %d.", *r.ExitCode)
	case r.Reason != "":
		return "The program " + r.Reason + "."
	}
	return ""
}

func (r *Report) chosen() Frame {
	for _, frame := range r.Stack {
		if frame.Index == r.Frame {
			return frame
		}
	}
	return Frame{}
}

func (f Frame) describe() string {
	if f.Path == "" {
		return cmp.Or(f.Function, "?")
	}
	return fmt.Sprintf("%s at %s:%d", f.Function, f.Path, f.Line)
}

// table names a place only where it differs from the row above.
func (r *Report) table() (lines []string) {
	for i, hit := range r.Hits {
		if i == 0 {
			lines = append(lines, strings.Join(append([]string{"hit"}, r.Columns...), " | "))
		}
		number := fmt.Sprint(i + 1)
		if i == 0 || hit.Path != r.Hits[i-1].Path || hit.Line != r.Hits[i-1].Line {
			number += fmt.Sprintf(" at %s:%d", hit.Path, hit.Line)
		}
		lines = append(lines, strings.Join(append([]string{number}, hit.Values...), " | "))
	}
	return lines
}

func (r *Report) stop() (lines []string) {
	for _, line := range r.Source {
		mark := " "
		if line.Number == r.chosen().Line {
			mark = ">"
		}
		lines = append(lines, fmt.Sprintf("%s%d:%s", mark, line.Number, line.Text))
	}
	lines = append(lines, fmt.Sprintf("Stack (%d of %d frames):", len(r.Stack), r.TotalFrames))
	for _, frame := range r.Stack {
		lines = append(lines, fmt.Sprintf(" %d %s", frame.Index, frame.describe()))
	}
	lines = append(lines, valueLines("Locals:", r.Locals)...)
	if more := r.TotalLocals - len(r.Locals); more > 0 {
		lines = append(lines, fmt.Sprintf(" and %d more", more))
	}
	return append(lines, valueLines("Expressions:", r.Expressions)...)
}

func valueLines(heading string, values []Value) (lines []string) {
	if len(values) > 0 {
		lines = append(lines, heading)
	}
	for _, v := range values {
		lines = append(lines, " "+v.Name+" = "+v.Value)
	}
	return lines
}
