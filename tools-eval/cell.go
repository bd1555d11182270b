package evaltools

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-eval/internal/history"
)

const (
	maxImages = 10
	// maxListedChanges is how many calls a reply names. The others are counted.
	maxListedChanges = 30
	// untrustedPhrase is how the agent loop knows, from a saved transcript, that a cell
	// tainted the conversation. It must never change.
	untrustedPhrase = "The cell read untrusted content."
)

// A Change is a call that was not read-only.
type Change struct {
	// Call numbers the cell's calls from 1.
	Call int    `json:"call"`
	Tool string `json:"tool"`
	// Input is the start of the call's input.
	Input string `json:"input"`
	// Outcome is "done", "unknown" or the code of its error.
	Outcome string `json:"outcome"`
}

// changesOf returns what the log says that a cell changed.
func changesOf(logged *history.Cell) (changes []Change) {
	for _, change := range logged.Changes {
		changes = append(changes, Change(change))
	}
	return changes
}

// A Cell is what one cell did.
type Cell struct {
	// Number counts from 1, in each conversation and language, since the last reset.
	Number   int    `json:"number"`
	Language string `json:"language"`
	// Printed and Value are each capped at the call's output limit.
	Printed string `json:"printed"`
	Value   string `json:"value"`
	// Images are its figures, and those that its calls returned.
	Images        []core.Image `json:"-"`
	ImagesLeftOut int          `json:"images_left_out,omitempty"`

	TotalCalls  int            `json:"total_calls"`
	Calls       map[string]int `json:"calls,omitempty"`
	FailedCalls int            `json:"failed_calls,omitempty"`
	// Changes are listed only if the cell failed. They are not undone.
	Changes []Change `json:"changes,omitempty"`
	// Untrusted says that the cell tainted the conversation.
	Untrusted bool `json:"untrusted,omitempty"`
	// Recovery says how the state was rebuilt before the cell ran, and what was lost.
	Recovery []string `json:"recovery,omitempty"`
	Notes    []string `json:"notes,omitempty"`

	limit        int
	printedBytes int64
	firstFailure string
}

func (c *Cell) recovered(format string, args ...any) {
	c.Recovery = append(c.Recovery, fmt.Sprintf(format, args...))
}

func (c *Cell) note(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if !slices.Contains(c.Notes, text) {
		c.Notes = append(c.Notes, text)
	}
}

func (c *Cell) addImage(image core.Image) {
	if len(c.Images) == maxImages {
		c.ImagesLeftOut++
		return
	}
	c.Images = append(c.Images, image)
}

// count notes a call that has finished.
func (c *Cell) count(tool string, res core.Result, err error) {
	tool = core.Clip(tool, 64)
	if c.Calls == nil {
		c.Calls = map[string]int{}
	}
	c.Calls[tool]++
	for _, image := range res.Images {
		c.addImage(image)
	}
	if isPartial(res) {
		c.note("a result of %s was not whole: its text says how to get the rest", tool)
	}
	if err == nil {
		return
	}
	c.FailedCalls++
	if c.FailedCalls == 1 {
		c.firstFailure = tool + ": " + brief(err.Error())
	}
}

// isPartial reports whether a limit has cut a result, which code would not notice as a
// reader would. A page that the caller itself kept short does not count.
func isPartial(res core.Result) bool {
	data := reflect.Indirect(reflect.ValueOf(res.Data))
	isSet := func(name string) bool {
		if data.Kind() != reflect.Struct {
			return false
		}
		field, ok := data.Type().FieldByName(name)
		if !ok {
			return false
		}
		value, err := data.FieldByIndexErr(field.Index)
		return err == nil && !value.IsZero()
	}
	fillsLimit := len(res.Text) > maxResultBytes-4<<10
	return fillsLimit || isSet("Truncated") || isSet("NextOffset") && len(res.Text) > maxResultBytes/2
}

// String returns the cell as eval shows it. What it printed gives way to the notes.
func (c *Cell) String() string {
	var before, after string
	for _, note := range c.Recovery {
		before += "[" + note + "]\n"
	}
	for _, note := range c.Notes {
		after += "[" + note + "]\n"
	}
	after += "[" + c.summary() + listChanges(c.Changes) + "]"

	output := c.Printed
	if c.Value != "" {
		output = endLine(output) + c.Value
	}
	room := c.limit - len(before) - len(after) - 1
	if len(output) > room || c.printedBytes > int64(len(c.Printed)) {
		whole := c.printedBytes + int64(len(c.Value))
		after = fmt.Sprintf("[the output was cut from %d bytes or more; keep it in a variable, and print a part]\n", whole) + after
		room = c.limit - len(before) - len(after) - 1
	}
	return before + endLine(core.CapText(output, room)) + after
}

func endLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

func (c *Cell) summary() string {
	const maxListedTools = 12
	text := fmt.Sprint("cell ", c.Number)
	var counts []string
	for _, tool := range slices.Sorted(maps.Keys(c.Calls)) {
		counts = append(counts, fmt.Sprint(tool, " ", c.Calls[tool]))
	}
	if len(counts) > maxListedTools {
		counts = append(counts[:maxListedTools], "…")
	}
	if len(counts) > 0 {
		text += "; tool calls: " + strings.Join(counts, ", ")
	}
	if c.FailedCalls > 0 {
		text += fmt.Sprintf("; %d failed, the first with %s", c.FailedCalls, c.firstFailure)
	}
	if c.ImagesLeftOut > 0 {
		text += fmt.Sprintf("; images that are too many, too large or damaged: %d", c.ImagesLeftOut)
	}
	if c.Untrusted {
		text += ". " + untrustedPhrase
	}
	return text
}

// listChanges names the last calls, where a cell stopped, and counts those before them.
func listChanges(changes []Change) string {
	if len(changes) == 0 {
		return ""
	}
	lines := []string{". These calls are not undone:"}
	unlisted := max(len(changes)-maxListedChanges, 0)
	earlier := map[string]int{}
	for _, change := range changes[:unlisted] {
		earlier[change.Tool+": "+change.Outcome]++
	}
	for _, kind := range slices.Sorted(maps.Keys(earlier)) {
		lines = append(lines, fmt.Sprintf("- %d earlier of %s", earlier[kind], kind))
	}
	for _, change := range changes[unlisted:] {
		lines = append(lines, fmt.Sprintf("- %s %s: %s", change.Tool, change.Input, change.Outcome))
	}
	return strings.Join(lines, "\n")
}
