package conformance

import (
	"fmt"
	"slices"

	"example.com/toolports.git/core"
)

// binds reports whether the binding has an operation that takes all the arguments.
func (t *trial) binds(name string, args ...string) bool {
	op, ok := t.run.subject.Binding.Operations[name]
	return ok && !slices.ContainsFunc(args, func(arg string) bool { return !op.takes(arg) })
}

// request carries out one operation for an action, which then judges the reply.
// The arguments go as they are, with no placeholder filled in.
func (t *trial) request(s step, name string, args arguments) (reply, error) {
	op, ok := t.run.subject.Binding.Operations[name]
	if !ok {
		return reply{}, skip("the binding has no operation %q", name)
	}
	if err := t.mustOffer(op.Tool); err != nil {
		return reply{}, fmt.Errorf("the binding's %q cannot be called: %w", name, err)
	}
	return t.send(s, core.Call{Tool: op.Tool, Input: op.input(args, t.fx.Root)}), nil
}

// perform carries out one operation for an action, and judges it by the step.
func (t *trial) perform(s step, name string, args arguments) (reply, error) {
	r, err := t.request(s, name, args)
	if err != nil {
		return r, err
	}
	return r, t.judge(r, s.Expect)
}
