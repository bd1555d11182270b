package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"example.com/toolports.git/core"
)

// eventProblem says what is wrong with a log of events in JSON Lines, or "".
func eventProblem(log []byte, calls int) string {
	phases := map[uint64][]core.Phase{}
	for line := range bytes.Lines(log) {
		var event struct {
			Phase   core.Phase `json:"phase"`
			Attempt uint64     `json:"attempt"`
		}
		if json.Unmarshal(line, &event) != nil {
			return "an event is not JSON: " + excerpt(string(line))
		}
		phases[event.Attempt] = append(phases[event.Attempt], event.Phase)
	}
	for _, attempt := range slices.Sorted(maps.Keys(phases)) {
		if p := phases[attempt]; len(p) != 2 || p[0] != core.Started || !slices.Contains([]core.Phase{core.Finished, core.Failed, core.Denied}, p[1]) {
			return fmt.Sprintf("attempt %d gave the events %v", attempt, p)
		}
	}
	if len(phases) != calls {
		return fmt.Sprintf("%d calls gave events for %d", calls, len(phases))
	}
	return ""
}
