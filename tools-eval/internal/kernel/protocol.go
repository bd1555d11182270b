// Package kernel is the contract between the host and a process that runs cells.
//
// They exchange lines of JSON over the process's standard input and output. The host
// sends [Run], and reads events until [Done]. It sends a tool's result only after a
// [Wait], one for each, so it alone decides the order of delivery and can repeat it.
package kernel

// The kinds of [Request].
const (
	// Run starts a cell.
	Run = "run"
	// Answer is followed by two more lines: a [Result], and the result's data.
	Answer = "answer"
	// Wake says that the time named by a Wait has passed.
	Wake = "wake"
	// Interrupt asks the cell to end early, and the process to go on.
	Interrupt = "interrupt"
)

// A Request goes to the kernel.
type Request struct {
	Kind string `json:"kind"`
	// ID is that of the Call or Help that is being answered.
	ID int `json:"id,omitempty"`

	Cell int    `json:"cell,omitempty"`
	Code string `json:"code,omitempty"`
	Seed uint32 `json:"seed,omitempty"`
	// Clock has what the cell read when it first ran, if this is a replay.
	Clock []Reading `json:"clock,omitempty"`
}

// A Reading is a time in Unix milliseconds, and how often in a row the clock gave it.
type Reading [2]int64

// A Result is what a tool returned. Code and Message are those of its error.
type Result struct {
	Text    string `json:"text"`
	Code    string `json:"code,omitempty"`
	Message string `json:"message,omitempty"`
}

// The kinds of [Event].
const (
	// Ready is a kernel's first event.
	Ready = "ready"
	// Print has Text.
	Print = "print"
	// Figure has a PNG.
	Figure = "figure"
	// Call has ID, Tool and Input.
	Call = "call"
	// Help has ID, and a tool's name or a word in Text. It is answered at once, with no Wait.
	Help = "help"
	// Wait asks for one Answer, or for a Wake after Sleep.
	Wait = "wait"
	// Done has the last value in Text, or an Error.
	Done = "done"
)

// An Event comes from the kernel, which runs the model's code and so is not trusted.
type Event struct {
	Kind  string `json:"kind"`
	ID    int    `json:"id,omitempty"`
	Text  string `json:"text,omitempty"`
	PNG   []byte `json:"png,omitempty"`
	Tool  string `json:"tool,omitempty"`
	Input string `json:"input,omitempty"`
	// Sleep is in milliseconds. Zero means that no timer is set.
	Sleep int64 `json:"sleep,omitempty"`

	Error       string    `json:"error,omitempty"`
	OutOfMemory bool      `json:"out_of_memory,omitempty"`
	Clock       []Reading `json:"clock,omitempty"`
}
