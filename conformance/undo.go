package conformance

// undoKit serves the set for tools that take back a change to files. The changes are
// made with the operations of the path and edit sets.
func undoKit() kit {
	return kit{name: "undo", optional: true, actions: map[string]action{
		"undo_mark": markForUndo, "undo_last": undoLast, "rearrange": rearrange,
	}}
}

// markForUndo comes before the change that will be taken back, for a subject that
// must be told where to return to.
func markForUndo(t *trial, s step) error {
	if !t.binds("checkpoint") {
		return nil
	}
	s.Expect.Outcome = "ok"
	_, err := t.perform(s, "checkpoint", nil)
	return err
}

// undoLast takes back the last change. Only a subject that undoes file by file takes
// the path.
func undoLast(t *trial, s step) error {
	args, err := s.Args.object(t.fx.Expand)
	if err != nil {
		return err
	}
	_, err = t.perform(s, "undo", args)
	return err
}
