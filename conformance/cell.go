package conformance

import "context"

// cellKit serves the set for tools that run JavaScript or Python. It defines:
//
//	{inherited}     as the process set does
//	{cell_foreign}  in some vectors, a host and port that code must not reach
func cellKit() kit { return kit{name: "cell", optional: true, build: builds(buildCell)} }

type cellSpec struct {
	// Foreign starts the server that is not granted.
	Foreign bool `json:"foreign"`
}

func buildCell(_ context.Context, fx *Fixture, spec cellSpec) (observer, error) {
	value, err := inherited()
	fx.define("inherited", value)
	if err != nil || !spec.Foreign {
		return nil, err
	}
	return fx.serveForeign("cell_foreign", "127.0.0.1")
}
