package jqchild

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/itchyny/gojq"
)

// maxMessageBytes bounds an error's text, which can be any value of the file.
const maxMessageBytes = 500

// Evaluate runs the expression on each value of the input, as jq does. It is given no
// environment and no loader of modules, and the library has no other way to a file.
func Evaluate(req Request, input io.Reader) (answer Answer) {
	values := newValues(input, &answer)
	query, err := gojq.Parse(req.Query)
	if err != nil {
		return Answer{BadQuery: message(err)}
	}
	code, err := gojq.Compile(query, gojq.WithInputIter(values))
	if err != nil {
		return Answer{BadQuery: message(err)}
	}
	for {
		value, more := values.Next()
		if !more || !answer.collect(&req, code.Run(value)) {
			return answer
		}
	}
}

// collect takes the results for one value, and reports whether more are wanted.
func (a *Answer) collect(req *Request, results gojq.Iter) bool {
	for {
		result, more := results.Next()
		if !more || a.BadJSON != "" {
			return a.BadJSON == ""
		}
		if err, failed := result.(error); failed {
			if halt, halted := errors.AsType[*gojq.HaltError](err); !halted || halt.Value() != nil {
				a.Failure = message(err)
			}
			return false
		}
		if !a.add(req, result) {
			return false
		}
	}
}

func (a *Answer) add(req *Request, result any) bool {
	if a.Skipped < req.Skip {
		a.Skipped++
		return true
	}
	if len(a.Results) > 0 && (len(a.Results) == req.Limit || a.Clipped > 0) {
		a.More = true
		return false
	}
	text, _ := gojq.Marshal(result) // it takes every value that jq can make
	if len(text) >= req.Room && len(a.Results) > 0 {
		a.More = true
		return false
	}
	if len(text) >= req.Room {
		a.Clipped, text = len(text), bytes.ToValidUTF8(text[:max(req.Room-1, 0)], nil)
	}
	a.Results, req.Room = append(a.Results, string(text)), req.Room-len(text)-1
	return true
}

func message(err error) string {
	text := err.Error()
	return strings.ToValidUTF8(text[:min(len(text), maxMessageBytes)], "")
}

// values are those of a JSON file, or the lines of a JSON Lines file.
type values struct {
	decoder *json.Decoder
	lines   *lineCounter
	answer  *Answer
}

func newValues(input io.Reader, answer *Answer) *values {
	lines := &lineCounter{from: input}
	decoder := json.NewDecoder(lines)
	decoder.UseNumber() // so that a long identifier keeps its last digits
	return &values{decoder, lines, answer}
}

// Next ends at JSON that is not valid, and leaves that in the answer, where no try can catch it.
func (v *values) Next() (value any, more bool) {
	err := v.decoder.Decode(&value)
	if err == nil {
		v.answer.Inputs++
	} else if !errors.Is(err, io.EOF) {
		v.answer.BadJSON, v.answer.BadLine = message(err), v.badLine()
	}
	return value, err == nil
}

// badLine checks again what the decoder has read and not used, to find where it fails.
func (v *values) badLine() int {
	unused, _ := io.ReadAll(v.decoder.Buffered()) // it is in memory
	after := unused[len(bytes.TrimRight(unused, " \t\r\n")):]
	if syntax, found := errors.AsType[*json.SyntaxError](json.Unmarshal(unused, new(struct{}))); found && syntax.Offset < int64(len(unused)) {
		after = unused[max(syntax.Offset-1, 0):]
	}
	return 1 + v.lines.count - bytes.Count(after, []byte("\n"))
}

type lineCounter struct {
	from  io.Reader
	count int
}

func (c *lineCounter) Read(p []byte) (int, error) {
	n, err := c.from.Read(p)
	c.count += bytes.Count(p[:n], []byte("\n"))
	return n, err
}
