package conformance

import "context"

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
	}
}

// A kit is the code behind a set of vectors.
type kit struct {
	name string
	// build makes the part of a fixture that is described under the kit's name.
	build builder
	// actions are the steps that the suite itself takes, by their "do" name.
	actions map[string]action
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
