package core

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"strings"
)

// A ToolDefinition is one tool, ready for a [Toolset] or for any framework.
// A host may copy a definition and change its fields, Execute included.
type ToolDefinition struct {
	Name        string
	Description string
	// InputSchema is a JSON Schema whose root is an object.
	InputSchema json.RawMessage
	// Execute runs one call. In a definition from [NewTool] it validates the
	// input, survives a panic and caps the output.
	Execute func(ctx context.Context, call Call) (Result, error)
	// Validate, if set, lets a [Toolset] refuse bad input before a policy or a
	// person is asked about it. [NewTool] sets it.
	Validate func(ctx context.Context, call Call) error

	// Effects holds for every call of the tool.
	Effects Effects
	// EffectsOf, if set, gives the effects of one call in place of Effects.
	EffectsOf func(ctx context.Context, call Call) Effects

	// Destructive says that the tool's writes can lose data.
	Destructive bool
	// RequiresConfirmation makes a Toolset ask its approver before each call.
	RequiresConfirmation bool
	// MaxOutputBytes caps the text of a result. Zero means the Toolset's
	// limit, or else [DefaultMaxOutputBytes].
	MaxOutputBytes int
	// Unlisted leaves the tool out of [Toolset.Tools], to save the model's context.
	// It is no guard: whoever knows the name can call it.
	Unlisted bool

	// Forget, if set, frees what the tool holds for a conversation that has ended,
	// such as its processes. [Toolset.Forget] calls it, perhaps more than once.
	Forget func(conversation string)

	// Root is the absolute path, with no links in it, of the workspace that the
	// tool works in, if it has one. See [Call.Root].
	Root string
}

// A Spec describes a tool whose arguments decode into In. Fields without a
// comment are copied to the [ToolDefinition].
type Spec[In any] struct {
	Name        string
	Description string
	// Run does the work. It may return text along with an error, such as the
	// output of a command that timed out, and the model sees both.
	Run func(ctx context.Context, in In) (Result, error)

	Effects Effects
	// EffectsOf, if set, gives the effects of one call in place of Effects.
	EffectsOf func(in In) Effects

	Destructive          bool
	RequiresConfirmation bool
	MaxOutputBytes       int
}

// NewTool returns a tool whose schema is derived from the struct In.
//
// Fields may be strings, booleans, numbers, structs, and slices of or pointers
// to those. These tags describe them:
//
//	json:"name"           a required argument
//	json:"name,omitempty" an optional one
//	desc:"text"           its description
//	enum:"a,b"            the values of a string
//	min:"1" max:"100"     bounds on a number, enforced but not advertised
//
// A field that implements [json.Unmarshaler] checks its own value. It is
// advertised as an array if it is a slice, and otherwise as a string.
//
// Where the meaning is plain, Execute accepts what models really send: "5" for
// 5 and 5 for "5", "true" for true, an array or object inside a JSON string,
// and null or "" for an omitted option. Unknown, repeated and missing
// arguments are refused by name.
//
// NewTool panics if In has no portable schema, which is a programming error.
func NewTool[In any](spec Spec[In]) ToolDefinition {
	s, err := deriveSchema(reflect.TypeFor[In](), 0)
	if err == nil && s.Type != typeObject {
		err = errors.New("the input must be a struct")
	}
	if err != nil {
		panic(fmt.Sprintf("core.NewTool(%q): %v", spec.Name, err))
	}
	return define(spec, s)
}

// NewRawTool is [NewTool] for a schema that is known only at run time. The
// schema may use type, description, properties, required, items, a string enum
// and additionalProperties: false. Run gets input that conforms to it exactly.
func NewRawTool(spec Spec[json.RawMessage], inputSchema json.RawMessage) (ToolDefinition, error) {
	s, err := parseSchema(inputSchema)
	if err != nil {
		return ToolDefinition{}, Errorf(ErrInvalidInput, "the schema of %s: %w", spec.Name, err)
	}
	return define(spec, s), nil
}

func define[In any](spec Spec[In], s *schema) ToolDefinition {
	t := &typedTool[In]{spec: spec, schema: s}
	def := ToolDefinition{
		Name:                 spec.Name,
		Description:          spec.Description,
		InputSchema:          s.encode(),
		Execute:              t.execute,
		Validate:             t.validate,
		Effects:              spec.Effects,
		Destructive:          spec.Destructive,
		RequiresConfirmation: spec.RequiresConfirmation,
		MaxOutputBytes:       spec.MaxOutputBytes,
	}
	if spec.EffectsOf != nil {
		def.EffectsOf = t.effectsOf
	}
	return def
}

type typedTool[In any] struct {
	spec   Spec[In]
	schema *schema
}

func (t *typedTool[In]) validate(ctx context.Context, call Call) error {
	in, arguments, err := t.decode(call.Input)
	if err != nil {
		return err
	}
	r, _ := ctx.Value(runningKey{}).(*running)
	if r != nil && r.validating && bytes.Equal(r.call.Input, call.Input) {
		r.decodedBy, r.decoded, r.arguments = t.schema, in, arguments
	}
	return nil
}

// arguments decodes the input, unless validate has already done so.
func (t *typedTool[In]) arguments(ctx context.Context, call Call) (*In, error) {
	if r, ok := ctx.Value(runningKey{}).(*running); ok && r.decodedBy == t.schema && bytes.Equal(r.call.Input, call.Input) {
		if in, ok := r.decoded.(*In); ok {
			return in, nil
		}
	}
	in, _, err := t.decode(call.Input)
	return in, err
}

func (t *typedTool[In]) effectsOf(ctx context.Context, call Call) Effects {
	in, err := t.arguments(ctx, call)
	if err != nil {
		return Effects{}
	}
	return t.spec.EffectsOf(*in)
}

func (t *typedTool[In]) execute(ctx context.Context, call Call) (Result, error) {
	r := &running{Context: ctx, call: call, limit: cmp.Or(max(call.MaxOutputBytes, 0), t.spec.MaxOutputBytes, DefaultMaxOutputBytes)}
	if outer, ok := ctx.Value(runningKey{}).(*running); ok {
		r.limit, r.caller = outer.limit, outer.caller
	}
	if ctx.Value(accountKey{}) == nil { // there is no Toolset, as in another framework
		r.account = newAccount(ctx, nil)
		defer r.account.close()
	}
	return contain(r.limit, func() (Result, error) {
		in, err := t.arguments(ctx, call)
		if err = cmp.Or(err, ContextError(ctx)); err != nil {
			return Result{}, err
		}
		return t.spec.Run(r, *in)
	})
}

// decode also returns the input in the exact form of the schema.
func (t *typedTool[In]) decode(input json.RawMessage) (*In, json.RawMessage, error) {
	object, err := checkInput(input)
	if err != nil {
		return nil, nil, err
	}
	object, err = t.schema.conform(object, "")
	if err != nil {
		return nil, nil, err
	}
	in := new(In)
	if err := json.Unmarshal(object, in); err != nil {
		return nil, nil, Errorf(ErrInvalidInput, "%w", err)
	}
	return in, object, nil
}

// contain runs f and makes its outcome fit for the model: a panic becomes an
// error, an error gets a code and leads the text, and text and images are capped.
// Containing an outcome twice changes nothing.
func contain(limit int, f func() (Result, error)) (res Result, err error) {
	defer func() {
		if p := recover(); p != nil {
			res, err = Result{}, panicError(p)
		}
		if err != nil {
			e := *asError(err)
			e.Message = CapText(e.Message, limit-len(e.Code)-len(": "))
			res.Text, err = leadWith(e.Error(), res.Text, limit), &e
		}
		res.Text = CapText(res.Text, limit)
		res = capImages(res, limit)
	}()
	return f()
}

// leadWith puts an error's line before the text, which gives way to it.
func leadWith(line, text string, limit int) string {
	if strings.HasPrefix(text, line) {
		return text
	}
	text = CapText(text, limit-len(line)-1)
	if text == "" {
		return line
	}
	return line + "\n" + text
}

// panicError keeps the panic's value, which may hold anything, from the model.
func panicError(value any) error {
	return &Error{
		Code:    ErrFailed,
		Message: "the tool crashed; check what it changed before trying again",
		Cause:   fmt.Errorf("panic: %v\n%s", value, debug.Stack()),
	}
}
