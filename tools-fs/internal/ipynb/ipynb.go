// Package ipynb reads Jupyter notebooks of format 4 a cell at a time, checks their
// structure, and finds a cell's text in the JSON that stores it.
package ipynb

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

var (
	// ErrOther says that the text is no notebook.
	ErrOther = errors.New("it is not a JSON object with cells and nbformat")
	// ErrOld says that it is a notebook of format 3 or earlier.
	ErrOld = errors.New("it has a format before 4")
)

var opening = regexp.MustCompile(`^\s*\{\s*"(cells|metadata|nbformat|nbformat_minor)"\s*:`)

// Sniff reports whether a file in any Unicode form may be a notebook.
func Sniff(head []byte) bool {
	head = bytes.TrimLeft(head, "\x00\xff\xfe\ufeff")
	if len(head) == 0 || head[0] != '{' && head[0] > ' ' {
		return false
	}
	return opening.Match(bytes.ReplaceAll(head, []byte{0}, nil))
}

// A Cell is one cell, without its outputs.
type Cell struct {
	// Number counts from 1.
	Number int
	Type   string
	Source string
	// Start and End are where the source's JSON lies in the text.
	Start, End int64
}

// A Visitor is told what a notebook holds. Any of its functions may be nil. A cell's
// outputs and images come before the cell.
type Visitor struct {
	Cell func(Cell)
	// Wants chooses the cells for which Output and Image are called. The default is all.
	Wants  func(cell int) bool
	Output func(Output)
	Image  func(cell int, mimeType, base64 string)
}

// A Summary describes a notebook that could be read to its end.
type Summary struct {
	Cells    int
	Language string
	// Fault is the first thing that the format does not allow, if there is one.
	Fault string
}

// A Damage is why a notebook could not be read to its end.
type Damage struct {
	Reason string
	// TooLarge says that a limit stopped the reading, and the notebook may be valid.
	TooLarge bool
}

func (d *Damage) Error() string { return d.Reason }

type reader struct {
	stream
	Visitor
	Summary
	recognised bool // it has had something that only a notebook has
	inCell     bool
}

// Read walks a notebook. Its error is [ErrOther], [ErrOld], a [*Damage], or that of r or ctx.
func Read(ctx context.Context, r io.Reader, v Visitor) (Summary, error) {
	n := &reader{stream: newStream(ctx, r), Visitor: v}
	err := n.notebook()
	return n.Summary, n.explain(err)
}

func (n *reader) explain(err error) error {
	damage := &Damage{TooLarge: errors.Is(err, errTooLarge)}
	syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
	switch {
	case isSyntax:
		damage.Reason = "broken JSON (" + syntax.Error() + ")"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		damage.Reason = "JSON that ends too early"
	case errors.Is(err, errShape), errors.Is(err, errNotUTF8), errors.Is(err, errTrailing), damage.TooLarge:
		damage.Reason = err.Error()
	default:
		return err
	}
	if !n.recognised {
		return ErrOther
	}
	damage.Reason = n.place() + " has " + damage.Reason
	return damage
}

func (n *reader) place() string {
	if n.inCell {
		return fmt.Sprintf("cell %d", n.Cells)
	}
	return "it"
}

func (n *reader) fault(format string, args ...any) {
	if n.Fault == "" {
		n.Fault = n.place() + " " + fmt.Sprintf(format, args...)
	}
}

// A keySet records the keys of one object.
type keySet []string

func (k *keySet) add(key string) {
	const most = 16 // more than any object may have, so a wrong one is among them
	if len(*k) < most && !slices.Contains(*k, key) {
		*k = append(*k, key)
	}
}

func (n *reader) checkKeys(what string, has keySet, required []string, optional ...string) {
	for _, key := range required {
		if !slices.Contains(has, key) {
			n.fault("lacks %q%s", key, what)
		}
	}
	for _, key := range has {
		if !slices.Contains(required, key) && !slices.Contains(optional, key) {
			n.fault("may not have %.40q%s", key, what)
		}
	}
}

var errTrailing = errors.New("text after its end")

func (n *reader) notebook() error {
	var keys keySet
	err := n.members(func(key string) error {
		keys.add(key)
		switch key {
		case "cells":
			return n.items(n.cell)
		case "metadata":
			return n.value(n.metadata)
		case "nbformat":
			return n.value(n.version)
		case "worksheets":
			return ErrOld
		}
		if key != "nbformat_minor" && !n.recognised {
			return ErrOther
		}
		return n.pass(key)
	})
	if err != nil {
		return err
	}
	if !n.recognised {
		return ErrOther
	}
	n.checkKeys("", keys, []string{"cells", "metadata", "nbformat", "nbformat_minor"})
	_, err = n.Token()
	if err == nil {
		return errTrailing
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (n *reader) version(raw []byte) error {
	n.recognised = true
	switch string(raw) {
	case "1", "2", "3":
		return ErrOld
	case "4":
	default:
		n.fault("has an nbformat other than 4")
	}
	return nil
}

func (n *reader) metadata(raw []byte) error {
	var about struct {
		Kernel   struct{ Language string } `json:"kernelspec"`
		Language struct{ Name string }     `json:"language_info"`
	}
	if json.Unmarshal(raw, &about) != nil || raw[0] != '{' {
		n.fault("has metadata of the wrong type")
	}
	n.Language = about.Language.Name
	if n.Language == "" {
		n.Language = about.Kernel.Language
	}
	return nil
}

func (n *reader) cell() error {
	n.Cells++
	n.inCell = true
	c := Cell{Number: n.Cells}
	var keys keySet
	err := n.members(func(key string) error {
		keys.add(key)
		return n.cellMember(&c, key)
	})
	if err != nil {
		return err
	}
	if !n.recognised {
		return ErrOther
	}
	switch c.Type {
	case "code":
		n.checkKeys("", keys, []string{"cell_type", "source", "metadata", "outputs", "execution_count"}, "id")
	case "markdown", "raw":
		n.checkKeys("", keys, []string{"cell_type", "source", "metadata"}, "id", "attachments")
	default:
		n.fault("has a cell_type other than code, markdown or raw")
	}
	if n.Cell != nil {
		n.Cell(c)
	}
	n.inCell = false
	return nil
}

func (n *reader) cellMember(c *Cell, key string) (err error) {
	switch key {
	case "cell_type":
		n.recognised = true
		c.Type, err = n.text()
		return err
	case "source":
		var size int
		err = n.value(func(raw []byte) (err error) {
			size = len(raw)
			c.Source, err = join(raw, "")
			return err
		})
		c.Start, c.End = n.InputOffset()-int64(size), n.InputOffset()
		return err
	case "outputs":
		return n.items(n.output)
	case "attachments":
		return n.members(func(string) error { return n.bundle(&Output{}) })
	}
	return n.pass(key)
}

// starts holds the bytes with which the value of a key may start, and so its types.
var starts = map[string]string{
	"metadata": "{", "id": `"`, "name": `"`, "traceback": "[",
	"nbformat_minor": "0123456789", "execution_count": "0123456789n",
}

// pass skips the value of a key, and checks its type.
func (n *reader) pass(key string) error {
	return n.value(func(raw []byte) error {
		n.checkType(key, raw)
		return nil
	})
}

func (n *reader) checkType(key string, raw []byte) {
	if allowed, known := starts[key]; known && strings.IndexByte(allowed, raw[0]) < 0 {
		n.fault("has %q of the wrong type", key)
	}
}
