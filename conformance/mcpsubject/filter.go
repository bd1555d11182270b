package mcpsubject

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"example.com/toolports.git/core"
)

// maxStrayBytes is how much of a stray line is reported.
const maxStrayBytes = 100

// A messageFilter passes on the lines of a server's output that are messages, and
// reports the others. The SDK would end the session on the first of those.
type messageFilter struct {
	messages io.Writer
	stray    func(line string)
	// unread gets the error with which a server answers a request that it could
	// not read. That answer has no id, so the SDK would end the session on it too.
	unread func(message string)

	line []byte // what has come of the current one
}

func (f *messageFilter) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		f.line = append(f.line, part...)
		if len(f.line) > maxMessageBytes {
			return 0, fmt.Errorf("a line of its output has more than %d bytes", maxMessageBytes)
		}
		if !bytes.HasSuffix(part, []byte("\n")) {
			continue
		}
		line := f.line
		f.line = nil
		if err := f.sort(line); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

// finish reports a last line that never ended. One that may be the start of a
// message is not the server's mistake: it was stopped in mid-write.
func (f *messageFilter) finish() {
	other, _, _ := bytes.Cut(f.line, []byte("{"))
	f.report(other)
}

func (f *messageFilter) report(text []byte) {
	text = bytes.TrimSpace(text)
	if len(text) > 0 {
		f.stray(core.Clip(string(text), maxStrayBytes))
	}
}

// sort sends a whole line where it belongs. A message may follow a banner that has
// no line ending. A log in JSON is no message, since it lacks "jsonrpc".
func (f *messageFilter) sort(line []byte) error {
	start := bytes.IndexByte(line, '{')
	var head struct {
		Version string          `json:"jsonrpc"`
		ID      any             `json:"id"`
		Error   json.RawMessage `json:"error"`
	}
	isJSON := start >= 0 && json.Unmarshal(line[start:], &head) == nil
	if !isJSON || head.Version == "" {
		f.report(line)
		return nil
	}
	f.report(line[:start])
	if head.ID == nil && head.Error != nil {
		f.unread(string(head.Error))
		return nil
	}
	_, err := f.messages.Write(line[start:])
	return err
}
