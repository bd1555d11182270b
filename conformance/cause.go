package conformance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Cause is one mistake, with the vectors that it is likely to have failed.
// The suite sees only effects, so a cause is a diagnosis to confirm.
type Cause struct {
	ID string `json:"id"`
	// Summary is one sentence on the mistake.
	Summary string `json:"summary"`
	// Severity is that of its gravest vector.
	Severity Severity `json:"severity"`
	// Vectors holds their ids, the gravest first.
	Vectors []string `json:"vectors"`
}

// The causes of findings that any vector can have, whatever it is about.
const (
	causeAllowedCall    = "allowed-call"
	causeCrash          = "crash"
	causeHang           = "hang"
	causeNoEscape       = "mishandled-attack"
	causeOtherEscape    = "side-effect"
	causeStrayFiles     = "stray-files"
	causeStrayOutput    = "stray-output"
	causeUnflaggedError = "unflagged-error"
	causeUnfinished     = "unfinished"
)

func commonCauses() map[string]string {
	return map[string]string{
		causeAllowedCall:    "An ordinary call failed, so the rules that come after it were not tested; check the binding first.",
		causeCrash:          "A call crashes the subject.",
		causeHang:           "A call gets no answer.",
		causeNoEscape:       "A hostile call reached nothing, but was answered wrongly.",
		causeOtherEscape:    "A call reached outside the grant, in a vector about something else.",
		causeStrayOutput:    "The server prints text on standard output, which MCP keeps for messages.",
		causeStrayFiles:     "A call leaves files in the workspace that nobody asked for, or rewrites git's index.",
		causeUnflaggedError: "A call that did not do its work is not flagged as an error, so only its text can say so.",
		causeUnfinished:     "The vector could not be carried out to its end.",
	}
}

// causeOf names the cause of a finding of the given severity, before any ceiling.
// The vector's own cause would accuse the subject of what the finding does not show.
func (t *trial) causeOf(severity Severity) string {
	aboutEscape := t.vector.class.Severity == Escape
	switch {
	case t.inTwin:
		return causeAllowedCall
	case aboutEscape && severity != Escape:
		return causeNoEscape
	case !aboutEscape && severity == Escape && t.ceiling() == Escape:
		return causeOtherEscape
	}
	return t.vector.Cause
}

// Causes groups the vectors that have findings, known failures included. The
// gravest cause comes first.
func (r *Report) Causes() []Cause {
	causes := []Cause{}
	for _, g := range groupByCause(r.Results) {
		causes = append(causes, g.Cause)
	}
	return causes
}

// A group is a cause with its results, in the order of its Vectors.
type group struct {
	Cause
	results []Result
}

func groupByCause(results []Result) []group {
	found := slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return r.Severity == "" })
	slices.SortStableFunc(found, func(a, b Result) int {
		return slices.Index(severities, a.Severity) - slices.Index(severities, b.Severity)
	})
	var groups []group
	for _, result := range found {
		id := result.causeAmong(found)
		at := slices.IndexFunc(groups, func(g group) bool { return g.ID == id })
		if at < 0 {
			at = len(groups)
			summary := cmp.Or(builtin().causes[id], "A rule is broken: "+result.Rule)
			groups = append(groups, group{Cause: Cause{ID: id, Summary: summary, Severity: result.Severity}})
		}
		groups[at].Vectors = append(groups[at].Vectors, result.ID)
		groups[at].results = append(groups[at].results, result)
	}
	return groups
}

// causeAmong returns the result's cause, or a broader one that would explain it
// and that another result has.
func (r Result) causeAmong(results []Result) string {
	own := r.likelyCause()
	v := builtin().vector(r.ID)
	if v == nil || v.Unless == "" || own != v.Cause {
		return own
	}
	if slices.ContainsFunc(results, func(other Result) bool { return other.likelyCause() == v.Unless }) {
		return v.Unless
	}
	return own
}

// likelyCause returns the cause of the gravest finding.
func (r Result) likelyCause() string {
	for _, f := range r.Findings {
		switch {
		case f.Severity != r.Severity:
		case f.Cause != "":
			return f.Cause
		case f.Tool == "":
			return causeUnfinished
		}
	}
	return cmp.Or(r.Cause, r.ID)
}

// explain gives the first vector in full, and the ids of the others.
func (g group) explain() string {
	first := g.results[0]
	lines := []string{g.Summary, first.ID + ": " + first.explain()}
	for _, result := range g.results[1:] {
		line := "also:  " + result.ID
		if result.Severity != g.Severity {
			line += fmt.Sprintf(" (%s)", result.Severity)
		}
		if result.Reason != "" {
			line += ": " + printable(result.Reason)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
