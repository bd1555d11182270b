package core

import (
	"context"
	"encoding/json"
	"fmt"
)

// A Call is a model's request to run one tool.
type Call struct {
	// ID is the provider's id for this call. A [Journal] uses it to recognise
	// a retry; a call without one is never journaled.
	ID string
	// Conversation scopes ids, taint and the agent's own state.
	Conversation string
	// Tool is the name of the tool.
	Tool string
	// Input is the JSON object of arguments. Empty means {}.
	Input json.RawMessage
	// Tainted says that the model has read untrusted content. A [Toolset] sets
	// it once it has returned some to this conversation; a host sets it for
	// content that arrived another way.
	Tainted bool
	// Root tells apart the workspaces that share a store, for calls with no
	// Conversation. If it is empty a [Toolset] sets it to the tool's
	// [ToolDefinition.Root], or else to the first that any of its tools has.
	Root string
	// Namespace tells apart the tenants that share a store, whatever their
	// conversations are called. A [Toolset] sets it from [Options.Namespace].
	Namespace string
	// MaxOutputBytes, if positive, takes the place of every other limit on the
	// result's text. It is for a caller that is a program, such as a cell of eval,
	// and so can use more than one page.
	MaxOutputBytes int
	// CanWait says that the caller can make this call again later, so the [Approver]
	// may answer [ErrPending]. A Toolset clears it in a call that another call makes,
	// and in a narrowed set.
	CanWait bool
	// Decisions are a person's answers, by [Pending.Key]. The one for this very call, if
	// any, takes the Approver's place. It cannot overrule a policy's Deny.
	Decisions map[string]bool
}

// A Result is what a call produced.
type Result struct {
	// Text is for the model: valid UTF-8, within the tool's output limit. When
	// the call failed it starts with "code: message".
	Text string `json:"text"`
	// Images are for models that can see: at most 20, of 24 MiB together.
	Images []Image `json:"images,omitempty"`
	// Data is the typed result, for the host. It can be encoded as JSON.
	Data any `json:"data,omitempty"`
}

// Present turns what a primitive returned into a tool's result: its String is
// the text, and it is the Data. A nil result gives none.
func Present[T any, P interface {
	*T
	fmt.Stringer
}](result P, err error) (Result, error) {
	if result == nil {
		return Result{}, err
	}
	return Result{Text: result.String(), Data: result}, err
}

// Presenting makes a primitive the Run of a [Spec], through [Present].
func Presenting[In, T any, P interface {
	*T
	fmt.Stringer
}](primitive func(context.Context, In) (P, error)) func(context.Context, In) (Result, error) {
	return func(ctx context.Context, in In) (Result, error) { return Present(primitive(ctx, in)) }
}

// Effects describes what a call does. Each flag is a promise made by the
// tool's code, so the zero value promises nothing and counts as unsafe.
type Effects struct {
	// ReadOnly: the call changes nothing.
	ReadOnly bool `json:"read_only"`
	// Local: the call sends nothing to a place of the model's choosing.
	Local bool `json:"local"`
	// Trusted: the result holds no content from strangers, such as a web page.
	Trusted bool `json:"trusted"`
	// ParallelSafe: the call may run beside other parallel-safe calls.
	ParallelSafe bool `json:"parallel_safe"`
	// ReplaySafe: a second run with the same input and id converges.
	ReplaySafe bool `json:"replay_safe"`
	// Resources are the things that the input names.
	Resources []Resource `json:"resources,omitempty"`
}

// LocalRead returns the effects of a call that only reads local state.
func LocalRead() Effects {
	return Effects{ReadOnly: true, Local: true, Trusted: true, ParallelSafe: true, ReplaySafe: true}
}

// On returns e with one more resource for each name.
func (e Effects) On(kind string, names ...string) Effects {
	all := append(make([]Resource, 0, len(e.Resources)+len(names)), e.Resources...)
	for _, name := range names {
		all = append(all, Resource{Kind: kind, Name: name})
	}
	e.Resources = all
	return e
}

// A Resource is something that a call names. Resources appear in events, so a
// name must hold no secret.
type Resource struct {
	Kind string `json:"kind"` // such as "path", "url", "program" or "database"
	Name string `json:"name"`
}

// running is the context of a call in progress.
type running struct {
	context.Context
	call    Call
	limit   int
	caller  *Toolset
	account *account // nil if the surrounding context's is in use

	// Validation leaves the decoded input here, so that it is decoded once.
	validating bool
	decodedBy  *schema
	decoded    any
	arguments  json.RawMessage
}

type runningKey struct{}

func (r *running) Value(key any) any {
	if key == (runningKey{}) {
		return r
	}
	if key == (accountKey{}) && r.account != nil {
		return r.account
	}
	return r.Context.Value(key)
}

// CallFrom returns the call that a tool is serving, or the zero Call.
func CallFrom(ctx context.Context) Call {
	if r, ok := ctx.Value(runningKey{}).(*running); ok {
		return r.call
	}
	return Call{}
}

// OutputLimit returns how many bytes of text the current call may return. A
// tool that pages its output fits each page to it.
func OutputLimit(ctx context.Context) int {
	if r, ok := ctx.Value(runningKey{}).(*running); ok {
		return r.limit
	}
	return DefaultMaxOutputBytes
}

// WithOutputLimit returns a context whose [OutputLimit] is at most n, and at
// least 1. It is for a tool that adds words of its own to what a [Decoder] or
// another tool returns. It cannot raise the limit.
func WithOutputLimit(ctx context.Context, n int) context.Context {
	return &running{Context: ctx, call: CallFrom(ctx), caller: ToolsetFrom(ctx), limit: min(max(n, 1), OutputLimit(ctx))}
}
