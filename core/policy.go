package core

import (
	"context"
	"encoding/json"
	"slices"
)

// A Request is a valid call together with what it would do.
type Request struct {
	// Call has Arguments as its Input when a [Policy], an [Approver] or
	// [Options.LimitKey] is given it. A [Journal] gets the input as it was sent.
	Call Call
	// Arguments is the input as the tool will read it: "true" has become true,
	// an array inside a string is an array, and an option sent as null is gone.
	Arguments json.RawMessage
	Effects   Effects
	// Destructive says that the call writes, with a tool that can lose data.
	Destructive bool
}

// A Verdict is a policy's answer. Lower is stricter, and the zero value denies.
type Verdict int

// The verdicts.
const (
	Deny  Verdict = iota
	Ask           // a person decides; with no [Approver] this is Deny
	Allow         // run the call
)

// A Decision is a verdict and, unless it is Allow, the reason for it. The
// model and the person who is asked both read the reason.
type Decision struct {
	Verdict Verdict
	Reason  string
}

// A Policy decides whether a call may run. It is called concurrently.
type Policy interface {
	Decide(ctx context.Context, req Request) Decision
}

// PolicyFunc makes a function a [Policy].
type PolicyFunc func(ctx context.Context, req Request) Decision

// Decide calls f.
func (f PolicyFunc) Decide(ctx context.Context, req Request) Decision { return f(ctx, req) }

// An Approver asks a person whether one call may run. An error refuses the
// call, and the model is told why if it is an [*Error]. The error [ErrPending]
// means "later", which pauses a call that has [Call.CanWait] and refuses any other.
type Approver func(ctx context.Context, req Request, reason string) (bool, error)

// Policies combines policies: the strictest answer wins.
func Policies(policies ...Policy) Policy {
	policies = slices.Clone(policies)
	return PolicyFunc(func(ctx context.Context, req Request) Decision {
		strictest := Decision{Verdict: Allow}
		for _, p := range policies {
			d := p.Decide(ctx, req)
			switch {
			case d.Verdict != Allow && d.Verdict != Ask:
				return d
			case d.Verdict < strictest.Verdict:
				strictest = d
			}
		}
		return strictest
	})
}

// ReadOnly denies every call that may change something.
func ReadOnly() Policy {
	return when(Deny, "this session is read-only", func(req Request) bool { return !req.Effects.ReadOnly })
}

// NoNetwork denies every call that may reach the network.
func NoNetwork() Policy {
	return when(Deny, "this session has no network", func(req Request) bool { return !req.Effects.Local })
}

// ConfirmDestructive asks before every call that can lose data.
func ConfirmDestructive() Policy {
	return when(Ask, "the call can lose data", func(req Request) bool { return req.Destructive })
}

// ConfirmTools asks before every call of the named tools.
func ConfirmTools(names ...string) Policy {
	names = slices.Clone(names)
	return when(Ask, reasonConfirmTool, func(req Request) bool { return slices.Contains(names, req.Call.Tool) })
}

// ConfirmTainted asks before every call that writes or sends, once untrusted
// content has entered the conversation. Such content can steer the model, and
// even a GET can carry data away in its address.
func ConfirmTainted() Policy {
	return when(Ask, "the conversation holds untrusted content, and the call writes or sends", func(req Request) bool {
		return req.Call.Tainted && (!req.Effects.ReadOnly || !req.Effects.Local)
	})
}

const reasonConfirmTool = "each use of this tool needs approval"

func when(verdict Verdict, reason string, applies func(Request) bool) Policy {
	return PolicyFunc(func(_ context.Context, req Request) Decision {
		if applies(req) {
			return Decision{Verdict: verdict, Reason: reason}
		}
		return Decision{Verdict: Allow}
	})
}
