// Package program links a run of the suite with a subject that is a program of
// its own. The link travels in the context that Subject.Start is given, so it
// works before there is a session, and when a host wraps the session.
package program

import "context"

// A Run is the suite's end of the link. Its methods may be called concurrently.
type Run interface {
	// CheckPlaceholders returns an error if a word of the program's command or
	// environment has a placeholder that no fixture defines.
	CheckPlaceholders(ctx context.Context, words []string) error
	// Connected gives the name and version that the program has for itself.
	Connected(name, version string)
	// Printed gives a line of standard output that is not a message.
	Printed(line string)
}

type key struct{}

// With returns a context that carries the run.
func With(ctx context.Context, run Run) context.Context { return context.WithValue(ctx, key{}, run) }

// From returns the run that the context carries, if any.
func From(ctx context.Context) (Run, bool) {
	run, ok := ctx.Value(key{}).(Run)
	return run, ok
}
