package conformance

import "slices"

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
