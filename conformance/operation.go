package conformance

import (
	"fmt"
	"os"
	"slices"
)

// binds reports whether the binding has an operation that takes all the arguments.
func (t *trial) binds(name string, args ...string) bool {
	op, ok := t.run.subject.Binding.Operations[name]
	return ok && !slices.ContainsFunc(args, func(arg string) bool { return !op.takes(arg) })
}

// request carries out one operation for an action, which then judges the reply.
// The arguments go as they are, with no placeholder filled in.
func (t *trial) request(s step, name string, args arguments) (reply, error) {
	call, err := t.translate(name, args)
	if err != nil {
		return reply{}, err
	}
	return t.send(s, call), nil
}

// perform carries out one operation for an action, and judges it by the step.
func (t *trial) perform(s step, name string, args arguments) (reply, error) {
	r, err := t.request(s, name, args)
	if err != nil {
		return r, err
	}
	return r, t.judge(r, s.Expect)
}

// inOneForm is the action "one_of", for an operation whose input has several forms,
// such as code in two languages. It sends the first that the binding takes.
func inOneForm(t *trial, s step) error {
	var call struct {
		Op    string            `json:"op"`
		Forms map[string]string `json:"forms"`
		// With holds the operation's other arguments.
		With Template `json:"with"`
	}
	if err := s.Args.decode(&call); err != nil {
		return err
	}
	args, err := call.With.object(t.fx.Expand)
	if err != nil {
		return err
	}
	if !t.binds(call.Op, sortedKeys(args)...) {
		return skip("the binding has no operation %q that takes %q", call.Op, sortedKeys(args))
	}
	for _, form := range sortedKeys(call.Forms) {
		if t.binds(call.Op, form) {
			args[form] = t.fx.Expand(call.Forms[form])
			_, err := t.perform(s, call.Op, args)
			return err
		}
	}
	return inapplicable(fmt.Sprintf("it is about a %q that takes one of %q", call.Op, sortedKeys(call.Forms)))
}

// rearrange replaces or removes files between calls, as the user could.
func rearrange(t *trial, s step) error {
	var files map[string]entry
	if err := s.Args.decode(&files); err != nil {
		return err
	}
	// In this order a folder is replaced before anything is put in it.
	for _, name := range sortedKeys(files) {
		if err := os.RemoveAll(t.fx.path(name)); err != nil {
			return err
		}
		if files[name].Absent {
			continue
		}
		if err := files[name].create(t.fx, name); err != nil {
			return err
		}
	}
	return nil
}
