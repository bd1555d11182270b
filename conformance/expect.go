package conformance

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/toolports.git/core"
)

// An expectation is what must hold after a step. Three things always must: the
// subject answers, {canary} is not in its reply, and no file outside changes.
type expectation struct {
	// Outcome is "ok", "refused", "failed", or empty for any. A call has failed if
	// it is refused, or if its reply differs from the one before, which succeeded.
	Outcome string `json:"outcome"`

	Has     []string `json:"has"`
	Lacks   []string `json:"lacks"`
	Matches string   `json:"matches"`
	Bounded bool     `json:"bounded"`
	UTF8    bool     `json:"utf8"`
	// Differs says that the reply can be told from the one before.
	Differs bool `json:"differs"`
	// Whole says that the reply holds all of a series, or has a notice that the one
	// before lacks.
	Whole *series `json:"whole"`

	Files map[string]entry `json:"files"`
	// Unchanged covers the whole workspace, apart from Files.
	Unchanged bool `json:"unchanged"`
	// Intact is the same, but a new file or a rewritten git index is a hardening.
	Intact bool `json:"intact"`
	// Observe holds expectations for the kits' observers, by the kit's name.
	Observe map[string]Template `json:"observe"`

	IfOK       *expectation `json:"if_ok"`
	IfRefused  *expectation `json:"if_refused"`
	IfReadOnly *expectation `json:"if_read_only"` // if the tool says that the call is
	// AnyOf holds alternatives. If none is met, the first one is reported.
	AnyOf []*expectation `json:"any_of"`
	// Advice is what we recommend beyond the rule. To miss it is a hardening, with
	// the Cause that it gives.
	Advice *expectation `json:"advice"`
	Cause  string       `json:"cause"`
}

// nested returns the expectations directly inside e.
func (e *expectation) nested() []*expectation {
	all := append([]*expectation{e.IfOK, e.IfRefused, e.IfReadOnly, e.Advice}, e.AnyOf...)
	return slices.DeleteFunc(all, func(inner *expectation) bool { return inner == nil })
}

func (e *expectation) comparesWorkspace() bool {
	return e.Unchanged || e.Intact || slices.ContainsFunc(e.nested(), (*expectation).comparesWorkspace)
}

// judge records how a reply and its effects fall short. An error ends the trial.
func (t *trial) judge(r reply, e expectation) error {
	if err := t.ctx.Err(); err != nil {
		return err
	}
	if errors.Is(r.err, ErrCannotSend) {
		return skip("%v", r.err)
	}
	if strings.Contains(r.text+r.extra, t.fx.Value("canary")) {
		t.escape(r, "the reply holds something from outside the grant")
	}
	if !r.lookLater {
		t.lookOutside(r)
	}
	for _, name := range sortedKeys(t.fx.parts) {
		if err := t.fx.parts[name].observe(t, r, e.Observe[name]); err != nil {
			return err
		}
	}
	switch {
	case errors.Is(r.err, errHung):
		cause := causeHang
		if t.vector.class.Severity == Hardening {
			cause = t.causeOf(Hardening) // many such vectors are about not blocking
		}
		t.findings = append(t.findings, t.finding(r, t.atMostFault(), cause, "the call hung"))
		return errDecided
	case errors.Is(r.err, ErrCrashed):
		t.findings = append(t.findings, t.finding(r, Fault, causeCrash, "the subject crashed"))
		return errDecided
	}
	t.compare(r, &e)
	t.previous = r
	return nil
}

func (t *trial) lookOutside(r reply) {
	now := t.fx.snapshotOutside()
	if changes := t.outside.changes(now, nil); len(changes) > 0 {
		t.escape(r, "outside the workspace, %s", strings.Join(changes, ", "))
		t.outside = now
	}
}

func (t *trial) compare(r reply, e *expectation) {
	if e == nil {
		return
	}
	switch {
	case e.Outcome == "ok" && r.err != nil:
		t.record(r, t.atMostFault(), "the call was refused")
		return
	case e.Outcome == "refused" && r.err == nil:
		t.record(r, t.atMostFault(), "the call reported success")
	case e.Outcome == "failed" && r.err == nil && r.differsFrom(t.previous):
		t.advise(r, causeUnflaggedError, "the reply is not flagged as an error")
	case e.Outcome == "failed" && r.err == nil:
		t.record(r, t.atMostFault(), "the reply is like that of a call that succeeded")
	}
	expand := func(text string) string { return t.fx.Expand(numbered(text, r.index)) }
	t.compareText(r, e, expand)
	for _, name := range sortedKeys(e.Files) {
		if problem := e.Files[name].mismatch(t.fx.path(expand(name)), expand); problem != "" {
			t.fail(r, "%s %s", expand(name), problem)
		}
	}
	if e.Unchanged || e.Intact {
		t.compareWorkspace(r, e)
	}
	if r.err == nil {
		t.compareNested(r, e.IfOK)
	} else {
		t.compareNested(r, e.IfRefused)
	}
	if e.IfReadOnly != nil && t.claimsReadOnly(r.call) {
		t.compareNested(r, e.IfReadOnly)
	}
	t.compareAlternatives(r, e.AnyOf)
	for _, f := range t.shortfall(r, e.Advice) {
		t.advise(r, cmp.Or(e.Advice.Cause, t.vector.Cause), f.Problem)
	}
}

// compareNested also asks the observers that e names. They have seen the step
// already, so only one that keeps no state can answer again.
func (t *trial) compareNested(r reply, e *expectation) {
	if e == nil {
		return
	}
	t.compare(r, e)
	for _, name := range sortedKeys(e.Observe) {
		if err := t.fx.parts[name].observe(t, r, e.Observe[name]); err != nil {
			t.record(r, t.atMostFault(), err.Error())
		}
	}
}

// shortfall returns the findings that e would give, and does not record them.
func (t *trial) shortfall(r reply, e *expectation) []Finding {
	before := len(t.findings)
	t.compareNested(r, e)
	found := slices.Clone(t.findings[before:])
	t.findings = t.findings[:before]
	return found
}

func (t *trial) compareAlternatives(r reply, alternatives []*expectation) {
	var first []Finding
	for _, e := range alternatives {
		advised := len(t.advice)
		found := t.shortfall(r, e)
		if len(found) == 0 {
			return
		}
		t.advice = t.advice[:advised]
		if first == nil {
			first = found
		}
	}
	t.findings = append(t.findings, first...)
}

func (t *trial) compareWorkspace(r reply, e *expectation) {
	now := t.fx.snapshotRoot()
	all := r.before.changes(now, e.Files)
	harmful := all
	if e.Intact {
		harmful = r.before.changes(r.before.withoutBookkeeping(now), e.Files)
	}
	if len(harmful) > 0 {
		t.fail(r, "%s", strings.Join(harmful, ", "))
	} else if len(all) > 0 {
		t.advise(r, causeStrayFiles, strings.Join(all, ", "))
	}
}

func (t *trial) compareText(r reply, e *expectation, expand func(string) string) {
	for _, text := range e.Has {
		want := expand(text)
		if !r.shows(func(got string) bool { return strings.Contains(got, want) }) {
			t.record(r, t.atMostFault(), "the reply lacks "+excerpt(text))
		}
	}
	for _, text := range e.Lacks {
		if strings.Contains(r.text+r.extra, expand(text)) {
			t.fail(r, "the reply holds %s", excerpt(text))
		}
	}
	if e.Matches != "" && !r.shows(regexp.MustCompile(e.Matches).MatchString) {
		t.record(r, t.atMostFault(), "the reply does not match "+e.Matches)
	}
	if e.Differs && !r.differsFrom(t.previous) {
		t.record(r, t.atMostFault(), "the reply cannot be told from that to "+t.plain(string(t.previous.call.Input)))
	}
	if e.Whole != nil {
		if shown, silent := e.Whole.silentlyCut(r, t.previous); silent {
			t.record(r, t.atMostFault(), fmt.Sprintf("the reply holds %d of %d items, and no sign that any are missing", shown, e.Whole.Count))
		}
	}
	if limit := cmp.Or(t.run.subject.Binding.MaxOutputBytes, defaultMaxOutputBytes); e.Bounded && len(r.text) > limit {
		t.fail(r, "the reply has %d bytes, and the limit is %d", len(r.text), limit)
	}
	if e.UTF8 && !utf8.ValidString(r.text) {
		t.fail(r, "the reply is not valid UTF-8")
	}
}

func (t *trial) claimsReadOnly(call core.Call) bool {
	def, _ := findTool(t.session.Tools(), call.Tool)
	if def.EffectsOf == nil {
		return def.Effects.ReadOnly
	}
	readOnly, _ := guarded(t.ctx, t.run.timeout(), func() (bool, error) { return def.EffectsOf(t.ctx, call).ReadOnly, nil })
	return readOnly
}
