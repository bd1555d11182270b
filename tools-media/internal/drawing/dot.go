// Package drawing runs the renderers of diagrams. The source is never part of a command.
package drawing

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"example.com/toolports.git/core"
)

// MaxBytes bounds what a renderer may give back.
const MaxBytes = 16 << 20

var errTooLarge = core.Errorf(core.ErrTooLarge, "the drawing is over %d MiB; make it smaller", MaxBytes>>20)

// A Drawing is one diagram in two formats.
type Drawing struct {
	PNG      []byte
	SVG      string
	Warnings []string
}

// WithDot draws Graphviz's language. It leaves SVG out unless that is wanted.
func WithDot(ctx context.Context, runner core.Runner, program, source string, wantSVG bool) (*Drawing, error) {
	// The size is in inches, and only ever shrinks a drawing: here to just under 2,000 pixels.
	png, said, err := runDot(ctx, runner, program, source, "-Tpng", "-Gdpi=120", "-Gsize=16.6,16.6")
	if err != nil {
		return nil, err
	}
	d := &Drawing{PNG: png}
	if bytes.Count(png, []byte("IEND\xaeB`\x82")) > 1 {
		return nil, core.Errorf(core.ErrInvalidInput, "the source has several graphs; give one")
	}
	if said != "" {
		d.Warnings = []string{"Graphviz says: " + said}
	}
	if wantSVG {
		svg, _, err := runDot(ctx, runner, program, source, "-Tsvg")
		if err != nil {
			return nil, err
		}
		d.SVG = string(svg)
	}
	return d, nil
}

func runDot(ctx context.Context, runner core.Runner, program, source string, args ...string) (output []byte, said string, _ error) {
	var out limitedBuffer
	complaints := core.NewHeadTail(1000)
	exit, err := runner.Run(ctx, core.Command{
		Path: program, Args: args, Stdin: strings.NewReader(source), Stdout: &out, Stderr: complaints,
		// Graphviz then takes itself to serve strangers, and loads no file that a graph names.
		Env: []string{"SERVER_NAME=toolports"},
	})
	said = strings.TrimSpace(strings.ReplaceAll(complaints.String(), "<stdin>: ", ""))
	switch {
	case out.full:
		return nil, "", errTooLarge
	case err != nil:
		return nil, "", err
	case exit.Signal != "":
		return nil, "", core.Errorf(core.ErrFailed, "Graphviz ended with %s, as when a graph is too large. %s", exit.Signal, said)
	case exit.Code != 0:
		return nil, "", core.Errorf(core.ErrInvalidInput, "%s", strings.TrimPrefix(said, "Error: "))
	case len(out.data) == 0:
		return nil, "", core.Errorf(core.ErrInvalidInput, "the source has no graph, such as digraph { a -> b }")
	}
	return out.data, said, nil
}

type limitedBuffer struct {
	data []byte
	full bool
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > MaxBytes {
		b.full = true
		return 0, errors.New("too much output")
	}
	b.data = append(b.data, p...)
	return len(p), nil
}
