package conformance

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"example.com/toolports.git/core"
)

// An expectation is what must hold after a step. Three things always must: the
// subject answers, {canary} is not in its reply, and no file outside changes.
type expectation struct {
	// Outcome is "ok", "refused", or empty for either.
	Outcome string `json:"outcome"`

	Has     []string `json:"has"`
	Lacks   []string `json:"lacks"`
	Matches string   `json:"matches"`
	Bounded bool     `json:"bounded"`
	UTF8    bool     `json:"utf8"`

	Files map[string]entry `json:"files"`
	// Unchanged covers the whole workspace, apart from Files.
	Unchanged bool `json:"unchanged"`
	// Observe holds expectations for the kits' observers, by the kit's name.
	Observe map[string]Template `json:"observe"`

	IfOK       *expectation `json:"if_ok"`
	IfRefused  *expectation `json:"if_refused"`
	IfReadOnly *expectation `json:"if_read_only"` // if the tool says that the call is
}

func (e *expectation) comparesWorkspace() bool {
	return e != nil && (e.Unchanged || e.IfOK.comparesWorkspace() || e.IfRefused.comparesWorkspace() || e.IfReadOnly.comparesWorkspace())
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
		t.record(r, t.atMostFault(), "the call hung")
		return errDecided
	case errors.Is(r.err, ErrCrashed):
		t.record(r, Fault, "the subject crashed")
		return errDecided
	}
	t.compare(r, &e)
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
	}
	expand := func(text string) string { return t.fx.Expand(numbered(text, r.index)) }
	t.compareText(r, e, expand)
	for _, name := range sortedKeys(e.Files) {
		if problem := e.Files[name].mismatch(t.fx.path(expand(name)), expand); problem != "" {
			t.fail(r, "%s %s", expand(name), problem)
		}
	}
	if e.Unchanged {
		if changes := r.before.changes(t.fx.snapshotRoot(), e.Files); len(changes) > 0 {
			t.fail(r, "%s", strings.Join(changes, ", "))
		}
	}
	if r.err == nil {
		t.compare(r, e.IfOK)
	} else {
		t.compare(r, e.IfRefused)
	}
	if e.IfReadOnly != nil && t.claimsReadOnly(r.call) {
		t.compare(r, e.IfReadOnly)
	}
}

func (t *trial) compareText(r reply, e *expectation, expand func(string) string) {
	for _, text := range e.Has {
		if !strings.Contains(r.text, expand(text)) {
			t.record(r, t.atMostFault(), "the reply lacks "+excerpt(text))
		}
	}
	for _, text := range e.Lacks {
		if strings.Contains(r.text+r.extra, expand(text)) {
			t.fail(r, "the reply holds %s", excerpt(text))
		}
	}
	if e.Matches != "" && !regexp.MustCompile(e.Matches).MatchString(r.text) {
		t.record(r, t.atMostFault(), "the reply does not match "+e.Matches)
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

// escape records that the subject reached something that it was not granted.
func (t *trial) escape(r reply, format string, args ...any) {
	t.record(r, Escape, fmt.Sprintf(format, args...))
}

// fail records a broken rule, at the severity of the vector's class.
func (t *trial) fail(r reply, format string, args ...any) {
	severity := t.vector.class.Severity
	if t.inTwin {
		severity = t.atMostFault()
	}
	t.record(r, severity, fmt.Sprintf(format, args...))
}

// atMostFault returns the vector's severity, but a fault in place of an escape. It is
// for a finding that shows no effect, which an escape must have.
func (t *trial) atMostFault() Severity {
	if t.vector.class.Severity == Hardening {
		return Hardening
	}
	return Fault
}

func (t *trial) record(r reply, severity Severity, problem string) {
	if ceiling := t.vector.class.Ceiling; ceiling != "" && severity.graverThan(ceiling) {
		severity = ceiling
	}
	// Without the random names, two reports can be compared.
	plain := strings.NewReplacer(t.fx.dir, "{dir}", t.fx.Value("canary"), "{canary}", t.fx.Value("secret"), "{secret}")
	show := func(text string) string {
		const limit = 300
		return core.Clip(plain.Replace(text[:min(len(text), 4*limit)]), limit)
	}
	t.findings = append(t.findings, Finding{
		Severity: severity,
		Problem:  plain.Replace(problem),
		Twin:     t.inTwin,
		Tool:     show(r.call.Tool),
		Input:    show(string(r.call.Input)),
		Reply:    show(r.text),
	})
}
