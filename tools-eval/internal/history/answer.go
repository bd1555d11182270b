package history

import (
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"sync"

	"example.com/toolports.git/tools-eval/internal/kernel"
)

// An Answer is one thing that a cell was given, in the order of delivery. The zero value
// is a timer that fired.
type Answer struct {
	ID   int    `json:"id,omitempty"`
	Tool string `json:"tool,omitempty"`
	// Question is from [Question].
	Question string `json:"question,omitempty"`
	// Packed is the lines that the kernel was sent, deflated. A result's text and data
	// mostly repeat each other.
	Packed []byte `json:"packed,omitempty"`
}

// Question returns a digest of what a Call or a Help asks.
func Question(event kernel.Event) string {
	sum := sha256.New()
	for _, part := range []string{event.Kind, event.Tool, event.Text, event.Input} {
		_, _ = io.WriteString(sum, part+"\x00") // a hash never fails
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

var packers = sync.Pool{New: func() any {
	packer, _ := flate.NewWriter(nil, flate.BestSpeed) // the level is valid
	return packer
}}

// NewAnswer records the lines with which an event was answered.
func NewAnswer(event kernel.Event, lines []byte) Answer {
	var packed bytes.Buffer
	packer := packers.Get().(*flate.Writer)
	defer packers.Put(packer)
	packer.Reset(&packed)
	_, _ = packer.Write(lines) // a buffer never fails
	packer.Close()
	return Answer{ID: event.ID, Tool: event.Tool, Question: Question(event), Packed: packed.Bytes()}
}

// Lines returns what the kernel was sent.
func (a Answer) Lines() ([]byte, error) {
	return io.ReadAll(flate.NewReader(bytes.NewReader(a.Packed)))
}

// Size is about how much of the log the answer takes.
func (a Answer) Size() int { return len(a.Packed)/3*4 + len(a.Tool) + len(a.Question) + 50 }
