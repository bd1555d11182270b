package conformance

import (
	"context"
	"slices"
	"strings"
)

// kits lists the sets, in the order of the report. The vectors of each are in
// vectors/NAME.json.
func kits() []kit {
	return []kit{
		contractKit(),
		pathKit(),
		{name: "edit"},
		urlKit(),
		searchKit(),
		processKit(),
		gitKit(),
		sqlKit(),
		replayKit(),
		browserKit(),
		egressKit(),
		{name: "patch", optional: true, actions: map[string]action{"one_of": inOneForm}},
		undoKit(),
		documentKit(),
		cellKit(),
		togetherKit(),
	}
}

// A kit is the code behind a set of vectors.
type kit struct {
	name string
	// build makes the part of a fixture that is described under the kit's name.
	build builder
	// actions are the steps that the suite itself takes, by their "do" name.
	actions map[string]action

	// optional marks a set that only a binding with one of its operations or
	// features takes part in. Other bindings do not fail it, even by a skip.
	optional bool
	// demanding marks a set whose arguments may ask more of the system than it has,
	// such as a browser. A subject that does not start with them is skipped, and
	// they are given to no other set's vectors.
	demanding bool
}

// binds reports whether the binding has one of a set's operations.
func (b *Binding) binds(s *set) bool {
	return slices.ContainsFunc(sortedKeys(s.Operations), func(op string) bool { return b.Operations[op].Tool != "" })
}

// leavesOut reports whether the binding takes no part in an optional set.
func (b *Binding) leavesOut(s *set) bool {
	declares := slices.ContainsFunc(b.Features, func(feature string) bool { return s.Features[feature] != "" })
	return s.optional && !declares && !b.binds(s)
}

// forbidsSkipping reports whether a skip fails a vector. An optional set that
// nobody asked for must not fail a run that passed without it.
func (r *run) forbidsSkipping(v *vector) bool {
	named := slices.ContainsFunc(r.subject.Select, func(pattern string) bool { return strings.HasPrefix(pattern+".", v.Set+".") })
	return r.subject.ForbidSkips && (named || !r.subject.Binding.leavesOut(v.set))
}

// setsFor returns the sets whose fixtures a vector gets. Those that call every
// tool need whatever any of them works on.
func (r *run) setsFor(v *vector) []*set {
	callsEveryTool := v.Set == "contract" || v.Set == "together"
	return slices.DeleteFunc(slices.Clone(r.catalog.sets), func(s *set) bool {
		shared := callsEveryTool && !s.demanding && r.subject.Binding.binds(s)
		return s != v.set && !shared
	})
}

// A builder gets the set's description of a part and then the vector's. It may
// return a nil observer, and an error from [skip].
type builder func(ctx context.Context, fx *Fixture, layers []Template) (observer, error)

// An observer watches one part of a fixture for effects.
type observer interface {
	// observe runs after every step, and reports through [trial.escape] and
	// [trial.fail]. The step's "observe" entry for the kit, if any, is in want.
	observe(t *trial, r reply, want Template) error
}

// An action carries out a "do" step, and judges it with [trial.judge].
type action func(t *trial, s step) error

// builds adapts a function that takes a typed description. The vector's fields
// replace the set's, and their maps are merged.
func builds[Spec any](build func(context.Context, *Fixture, Spec) (observer, error)) builder {
	return func(ctx context.Context, fx *Fixture, layers []Template) (observer, error) {
		var spec Spec
		for _, layer := range layers {
			if err := layer.decode(&spec); err != nil {
				return nil, err
			}
		}
		return build(ctx, fx, spec)
	}
}
