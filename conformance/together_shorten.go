package conformance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/toolports.git/core"
)

// shorten leaves out ever smaller runs of rounds, for as long as the rest still fails
// on a new fixture. A race may not come again, so the result is short, not the shortest.
func shorten(t *trial, p plan, rounds []int) []int {
	const mostTries = 24
	deadline := time.Now().Add(t.run.timeout() / 2)
	tries := 0
	for size := (len(rounds) + 1) / 2; size > 0; size /= 2 {
		// The last round is the one that failed.
		for from := 0; from+size < len(rounds) && tries < mostTries && time.Now().Before(deadline); tries++ {
			p.Keep = slices.Concat(rounds[:from], rounds[from+size:])
			if failsAgain(t, p) {
				rounds = p.Keep
			} else {
				from += size
			}
		}
	}
	return rounds
}

func failsAgain(t *trial, p plan) bool {
	v := *t.vector
	v.twin, v.Steps = nil, []step{{Do: "sequence", Args: Template(encode(p))}}
	again := &trial{ctx: t.ctx, run: t.run, vector: &v}
	_ = again.execute() // only a finding counts
	return len(again.findings) > 0 && !again.findings[0].Twin && again.findings[0].Severity == t.findings[0].Severity
}

// listRounds writes the last of the kept rounds on one line.
func listRounds(rounds []round, kept []int) string {
	const shown = 8
	var texts []string
	for _, i := range kept[max(len(kept)-shown, 0):] {
		var moves []string
		for _, m := range rounds[i] {
			moves = append(moves, m.String())
		}
		texts = append(texts, fmt.Sprintf("(%d) %s", i+1, strings.Join(moves, " and at once ")))
	}
	if len(kept) > shown {
		return "… " + strings.Join(texts, " ")
	}
	return strings.Join(texts, " ")
}

func (m move) String() string {
	var steps []string
	for _, s := range m.Steps {
		args := arguments{}
		_ = m.fill(s.Args).decode(&args) // the step has been taken
		steps = append(steps, cmp.Or(s.Op, "the suite's "+s.Do)+" "+core.Clip(string(encode(args)), 120))
	}
	return strings.Join(steps, ", then ")
}
