package mediatools

import (
	"context"
	"errors"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-media/internal/drawing"
)

// maxSourceBytes is several times what a model can write in one call.
const maxSourceBytes = 1 << 20

// DiagramArgs are the arguments of render_diagram.
type DiagramArgs struct {
	Source string `json:"source"`
	Format string `json:"format" enum:"dot,mermaid,svg"`
	Path   string `json:"path,omitempty" desc:"Also save it, as .png or .svg"`
}

// RenderDiagram draws a diagram. A syntax error is [core.ErrInvalidInput], and gives its line.
func (m *Media) RenderDiagram(ctx context.Context, args DiagramArgs) (_ *Picture, err error) {
	args.Source = strings.TrimPrefix(args.Source, "\ufeff")
	switch {
	case !m.opts.Diagrams:
		return nil, notGranted("drawing diagrams")
	case !slices.Contains([]string{"dot", "mermaid", "svg"}, args.Format):
		return nil, invalid("format must be dot, mermaid or svg")
	case strings.TrimSpace(args.Source) == "":
		return nil, invalid("the source is empty")
	case len(args.Source) > maxSourceBytes:
		return nil, core.Errorf(core.ErrTooLarge, "the source may have 1 MiB")
	}
	extension := ""
	if args.Path != "" {
		extension, err = m.checkPath(ctx, args.Path, ".png", ".svg")
		if err != nil {
			return nil, err
		}
	}
	drawn, err := m.draw(ctx, args, extension == ".svg")
	if err != nil {
		return nil, err
	}
	picture, err := m.picture(ctx, drawn.PNG)
	if err != nil {
		return nil, err
	}
	picture.Notes = append(picture.Notes, drawn.Warnings...)
	if args.Path == "" {
		return picture, nil
	}
	content := drawn.PNG
	if extension == ".svg" {
		content = []byte(drawn.SVG)
	}
	if err := m.save(ctx, args.Path, content); err != nil {
		return nil, err
	}
	picture.Path, picture.Size = args.Path, int64(len(content))
	return picture, nil
}

func (m *Media) draw(ctx context.Context, args DiagramArgs, wantSVG bool) (drawn *drawing.Drawing, err error) {
	// Renderers take turns by this too, since each may be a browser.
	if _, err := core.Reserve(ctx, 3*drawing.MaxBytes); err != nil {
		return nil, err
	}
	var library []byte
	if args.Format == "mermaid" && m.opts.Mermaid == nil {
		return nil, core.Errorf(core.ErrUnavailable, "Mermaid is not installed; use dot or svg")
	} else if args.Format == "mermaid" {
		library, err = m.opts.Mermaid(ctx)
		if err != nil {
			return nil, err
		}
	}
	program := Chromium
	if args.Format == "dot" {
		program = Dot
	}
	limited, cancel := core.WithWorkLimit(ctx, m.opts.RenderTimeout)
	defer cancel()
	sandbox, path, err := m.opts.Launch(limited, program)
	if err != nil {
		return nil, err
	}
	defer sandbox.Close()
	if program == Dot {
		drawn, err = drawing.WithDot(limited, sandbox, path, args.Source, wantSVG)
	} else {
		drawn, err = drawing.WithChromium(limited, sandbox, path, args.Source, library)
	}
	if errors.Is(err, core.ErrTimeout) && ctx.Err() == nil {
		return nil, core.Errorf(core.ErrTimeout, "the diagram was not laid out within %v; make it smaller", m.opts.RenderTimeout)
	}
	return drawn, err
}
