// Package history is the format of a cells' log, in which each entry is one JSON object.
// A log outlives the process that wrote it, so a field may be added and never changed.
package history

import (
	"encoding/json"
	"slices"
	"time"

	"example.com/toolports.git/tools-eval/internal/kernel"
)

// An Entry has one of its fields.
type Entry struct {
	Begin  *Begin  `json:"begin,omitempty"`
	Change *Change `json:"change,omitempty"`
	End    *End    `json:"end,omitempty"`
}

// String returns the entry as it is stored.
func (e Entry) String() string {
	text, _ := json.Marshal(e) // it has only strings, numbers and bytes
	return string(text)
}

// A Begin is written before a cell runs.
type Begin struct {
	Number  int           `json:"number"`
	Code    string        `json:"code"`
	Seed    uint32        `json:"seed"`
	Timeout time.Duration `json:"timeout_ns"`
	// Engine and Policy are the versions that it ran under.
	Engine string `json:"engine"`
	Policy string `json:"policy,omitempty"`
	// Without, if not zero, says that it ran without the earlier cells from that one on.
	Without int `json:"without,omitempty"`
}

// A Change is a call that is not read-only. It is written before the call is made,
// and again with its outcome.
type Change struct {
	// Call numbers the cell's calls from 1.
	Call int    `json:"call"`
	Tool string `json:"tool"`
	// Input is the start of the call's input.
	Input string `json:"input"`
	// Outcome is "done", "unknown" or the code of an error.
	Outcome string `json:"outcome"`
}

// The outcomes that are not errors.
const (
	Done    = "done"
	Unknown = "unknown"
)

// An End is written after a cell.
type End struct {
	// Stopped says that a limit or a failure ended the cell, which must never run again.
	Stopped bool `json:"stopped,omitempty"`
	// Unlogged says that the cell finished, and the log had no room for what follows.
	Unlogged bool `json:"unlogged,omitempty"`

	Threw bool `json:"threw,omitempty"`
	// Output is a digest of all that the cell showed.
	Output  string           `json:"output,omitempty"`
	Clock   []kernel.Reading `json:"clock,omitempty"`
	Answers []Answer         `json:"answers,omitempty"`
	// Work is the time that it did not spend waiting, and so what a replay costs.
	Work time.Duration `json:"work_ns,omitempty"`
}

// A Cell is what the log has of one. End is nil if a crash cut it off.
type Cell struct {
	Begin
	Changes []Change
	End     *End
}

// Note records a change, or its outcome.
func (c *Cell) Note(change Change) {
	for i, earlier := range slices.Backward(c.Changes) {
		if earlier.Call == change.Call {
			c.Changes[i] = change
			return
		}
	}
	c.Changes = append(c.Changes, change)
}

// A History is a log that has been read.
type History struct {
	// Finished are the cells that made the state, in order.
	Finished []*Cell
	// CutOff are the cells that never ended, and that no reply has told of since.
	CutOff []*Cell
	// Last is the highest number of a cell, and Bytes the log's size.
	Last, Bytes int
}

// Parse reads a log. An entry that cannot be read counts as a cell that was not logged,
// so that nothing after it is restored.
func Parse(entries []string) *History {
	h := &History{}
	var open *Cell
	for _, text := range entries {
		h.Bytes += len(text)
		var entry Entry
		readable := json.Unmarshal([]byte(text), &entry) == nil
		switch {
		case readable && entry.Begin != nil:
			open = &Cell{Begin: *entry.Begin}
			h.CutOff = append(h.CutOff, open)
			h.Last = max(h.Last, open.Number)
		case readable && open != nil && entry.Change != nil:
			open.Note(*entry.Change)
		case readable && open != nil && entry.End != nil:
			open.End = entry.End
			h.finish(open)
			open = nil
		default:
			h.Last = max(h.Last, 1)
			h.Finished = append(h.Finished, &Cell{Begin: Begin{Number: h.Last}, End: &End{Unlogged: true}})
		}
	}
	return h
}

// finish takes in a cell whose reply has told of the cells that were lost before it.
func (h *History) finish(cell *Cell) {
	h.CutOff = nil
	if cell.Without > 0 {
		h.Finished = slices.DeleteFunc(h.Finished, func(c *Cell) bool { return c.Number >= cell.Without })
	}
	if !cell.End.Stopped {
		h.Finished = append(h.Finished, cell)
	}
}
