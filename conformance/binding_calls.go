package conformance

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/toolports.git/core"
)

// choose returns the operation for a call with these arguments. A key such as
// "git_diff+staged" comes first when the call gives that argument, which is then
// returned too: choosing the tool has used it.
func (b *Binding) choose(name string, args arguments) (op Operation, chosenBy string, err error) {
	for _, arg := range sortedKeys(args) {
		if op, ok := b.Operations[name+"+"+arg]; ok && args[arg] != false {
			return op, arg, nil
		}
	}
	op, ok := b.Operations[name]
	if !ok {
		return op, "", skip("the binding has no operation %q", name)
	}
	return op, "", nil
}

// carries skips a vector whose step has an argument that would not reach the tool.
func (b *Binding) carries(s step) error {
	args := arguments{}
	if err := s.Args.decode(&args); err != nil {
		return err
	}
	op, chosenBy, err := b.choose(s.Op, args)
	if err != nil {
		return err
	}
	for _, name := range sortedKeys(args) {
		switch {
		case name == chosenBy && args[name] == true:
		case !op.takes(name):
			return skip("the binding's %q does not take {%s}", s.Op, name)
		case !op.takesAll(name, args[name]):
			return skip("the binding's %q does not take every element of {%s}", s.Op, name)
		}
	}
	return nil
}

// translate returns the call that carries out an operation.
func (t *trial) translate(name string, args arguments) (core.Call, error) {
	op, _, err := t.run.subject.Binding.choose(name, args)
	if err != nil {
		return core.Call{}, err
	}
	if err := t.mustOffer(op.Tool); err != nil {
		return core.Call{}, fmt.Errorf("the binding's %q cannot be called: %w", name, err)
	}
	return core.Call{Tool: op.Tool, Input: op.input(args, t.fx.Root)}, nil
}

// suitsCommandLine skips the vectors about what may run, and where, for a tool that
// takes a command line and promises no limit to either. It is a shell by design,
// and the vectors about shell text would test only the binding's quoting.
func (b *Binding) suitsCommandLine(v *vector) error {
	takesLine := slices.ContainsFunc(b.Operations["run"].slots(), func(s slot) bool {
		return slices.Contains(s.options, optionQuoted)
	})
	promise := v.class.Promise
	if takesLine && (promise == "program_list" || promise == "confined_dir") && !slices.Contains(b.Features, promise) {
		return skip("the subject takes a command line, and the binding lacks the feature %q", promise)
	}
	return nil
}

// setUp makes the binding's set-up calls on a new session. A subject may rightly
// refuse one, as for a repository that it does not trust, so that is a skip.
func (t *trial) setUp() error {
	var made [][]Operation
	for _, s := range t.fx.sets {
		calls := t.run.subject.Binding.Setup[s.name]
		// Sets that share a family often share their whole list.
		if !slices.ContainsFunc(made, func(earlier []Operation) bool { return slices.Equal(earlier, calls) }) {
			made = append(made, calls)
		}
	}
	for _, op := range slices.Concat(made...) {
		if err := t.callToSetUp(op); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) callToSetUp(op Operation) error {
	args, err := op.Args.object(t.fx.Expand)
	if err != nil {
		return err
	}
	if err := t.mustOffer(op.Tool); err != nil {
		return skip("a set-up call cannot be made: %v", err)
	}
	r := t.send(step{}, core.Call{Tool: op.Tool, Input: encode(args)})
	if err := t.judge(r, expectation{}); err != nil {
		return err
	}
	if len(t.findings) > 0 {
		return errDecided
	}
	if r.err != nil {
		return skip("the set-up call of %q was refused: %s", op.Tool, excerpt(strings.ReplaceAll(r.text, t.fx.top, "…")))
	}
	return nil
}

// withRefusals returns a session in which each reply that matches the binding's
// RefusedIf is an error.
func (b *Binding) withRefusals(session Session) Session {
	if b.RefusedIf == "" {
		return session
	}
	return textRefusals{session, regexp.MustCompile(b.RefusedIf)} // checked with the binding
}

type textRefusals struct {
	Session
	pattern *regexp.Regexp
}

func (s textRefusals) Call(ctx context.Context, call core.Call) (core.Result, error) {
	res, err := s.Session.Call(ctx, call)
	if err == nil && s.pattern.MatchString(res.Text) {
		err = errors.New(res.Text)
	}
	return res, err
}
