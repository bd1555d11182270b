package exectools

import (
	"context"

	"example.com/toolports.git/tools-exec/internal/mask"
)

// Denied returns the paths from the root that a command started now could not read.
// Masks are fixed when a command starts, so the owner of a long-lived one compares
// this with what it was then.
func (s *Sandbox) Denied(ctx context.Context) ([]string, error) {
	view, err := s.scanner.Scan(ctx)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, m := range view.Masks {
		if m.Kind == mask.Denied {
			paths = append(paths, m.Path)
		}
	}
	return paths, s.root.Check()
}
