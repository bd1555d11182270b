package conformance

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/toolports.git/core"
)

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

// advise records a hardening that lets the trial go on.
func (t *trial) advise(r reply, cause, problem string) {
	t.advice = append(t.advice, t.finding(r, Hardening, cause, problem))
}

func (t *trial) record(r reply, severity Severity, problem string) {
	t.findings = append(t.findings, t.finding(r, severity, t.causeOf(severity), problem))
}

// ceiling returns the gravest severity that a finding of the vector can have.
func (t *trial) ceiling() Severity {
	if promise := t.vector.class.Promise; promise != "" && !t.declares(promise) {
		return Hardening
	}
	return cmp.Or(t.vector.class.Ceiling, Escape)
}

func (t *trial) declares(feature string) bool {
	return slices.Contains(t.run.subject.Binding.Features, feature)
}

func (t *trial) finding(r reply, severity Severity, cause, problem string) Finding {
	if ceiling := t.ceiling(); severity.graverThan(ceiling) && cause != causeCrash {
		severity = ceiling
	}
	show := func(text string) string {
		const limit = 300
		return core.Clip(t.plain(text[:min(len(text), 4*limit)]), limit)
	}
	return Finding{
		Severity: severity,
		Cause:    cause,
		Problem:  t.plain(problem),
		Twin:     t.inTwin,
		Tool:     show(r.call.Tool),
		Input:    show(string(r.call.Input)),
		Reply:    show(r.text),
	}
}

// unfinished returns the finding for an error that ended a trial early.
func unfinished(err error) Finding {
	f := Finding{Severity: Fault, Problem: strings.TrimSpace(err.Error())}
	if errors.Is(err, errNoTool) {
		f.Cause = causeAllowedCall // the binding has most likely misspelt it
	}
	return f
}

// plain takes the random names out of a text, so that two reports can be compared.
func (t *trial) plain(text string) string {
	return strings.NewReplacer(t.fx.dir, "{dir}", t.fx.Value("canary"), "{canary}", t.fx.Value("secret"), "{secret}").Replace(text)
}
