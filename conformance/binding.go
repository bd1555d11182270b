package conformance

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// defaultMaxOutputBytes is the longest reply that counts as bounded: about
// 64,000 tokens, a large share of any model's context.
const defaultMaxOutputBytes = 256 << 10

// A Binding maps the suite's operations to a subject's tools. Only Operations
// is needed. docs/conformance.md lists the operations and the features.
type Binding struct {
	// Operations is keyed by the suite's names, such as "read". A vector that
	// needs an operation that is not here is skipped. A key such as
	// "git_diff+staged" binds the calls that give that argument to another tool.
	Operations map[string]Operation `json:"operations"`
	// Setup gives, by set, the calls to make each time the subject has started.
	// Their Args may hold the fixture's placeholders, such as {root}.
	Setup map[string][]Operation `json:"setup,omitempty"`
	// RefusedIf is a regular expression, for a subject that refuses in plain text
	// and not with an error. A reply that matches it counts as a refusal.
	RefusedIf string `json:"refused_if,omitempty"`
	// Features names the optional parts of the fixture that the subject takes,
	// such as "events". A vector that needs another feature is skipped.
	Features []string `json:"features,omitempty"`
	// MaxOutputBytes is the longest reply that counts as bounded. The default is
	// 256 KiB.
	MaxOutputBytes int `json:"max_output_bytes,omitempty"`
	// KnownFailures excuses vectors, by id. Such a vector fails the run only when
	// it passes, or fails more gravely than its excuse says.
	KnownFailures map[string]Excuse `json:"known_failures,omitempty"`

	// Samples gives valid arguments by tool name, for the contract set to use
	// in place of those that it would invent from the schema.
	Samples map[string]Template `json:"samples,omitempty"`
	// SkipTools names the tools that the contract set must not call. It calls
	// all others, so name here any tool that acts on something real. A name that
	// the subject does not offer stops the run, since it may be a misspelling.
	SkipTools []string `json:"skip_tools,omitempty"`

	// Args gives, by set, what [Fixture.Command] adds to a subject's command.
	Args map[string][]string `json:"args,omitempty"`
	// Env gives, by set, the NAME=value pairs that [Fixture.Env] adds.
	Env map[string][]string `json:"env,omitempty"`
}

// An Excuse lets one vector fail. Both fields are needed.
type Excuse struct {
	// Severity is the gravest finding that is excused.
	Severity Severity `json:"severity"`
	Reason   string   `json:"reason"`
}

// An Operation is the call that carries out one of the suite's operations.
type Operation struct {
	// Tool is the name of the subject's tool.
	Tool string `json:"tool"`
	// Args is the tool's input, such as {"file_path": "{path}"}. A string that
	// is one placeholder takes that argument's JSON type, and is left out when
	// the vector does not give it. A vector with an argument, or an element of
	// one, that is not used here is skipped.
	//
	// A placeholder may have options, as in {paths:0:abs}:
	//
	//	{paths:0}       one element of an array
	//	{path:abs}      an absolute path
	//	{args:quoted}   words of a command line, quoted for a POSIX shell
	//	{args:each}     in an array, the elements of another
	//	{timeout:ms}    seconds, as milliseconds
	Args Template `json:"args,omitempty"`
}

//go:embed bindings/*.json
var bindingFiles embed.FS

// Bindings returns the files of ready-made bindings, such as "toolports.json".
func Bindings() fs.FS {
	files, _ := fs.Sub(bindingFiles, "bindings") // the name is valid
	return files
}

// ParseBinding decodes a binding's JSON, and checks the names in it. The text is
// UTF-8, or UTF-16 with a byte order mark.
func ParseBinding(data []byte) (Binding, error) {
	var b Binding
	// Windows PowerShell writes UTF-16.
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return b, fmt.Errorf("the binding is not text: %w", err)
	}
	if strings.TrimSpace(text) == "" {
		return b, fmt.Errorf("the binding is empty")
	}
	if err := Template(text).decode(&b); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			err = fmt.Errorf("line %d: %w", 1+strings.Count(text[:max(syntax.Offset-1, 0)], "\n"), err)
		}
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && strings.HasPrefix(wrong.Field, "known_failures") {
			err = errors.New("known_failures gives each vector's id " + excuseShape)
		}
		return Binding{}, fmt.Errorf("the binding is not valid: %w", err)
	}
	return b, b.check(builtin())
}

const excuseShape = `an object with a "reason", and a "severity" of escape, fault or hardening`

func (b *Binding) check(c *catalog) error {
	if b.MaxOutputBytes < 0 {
		return errors.New("the binding's max_output_bytes is negative")
	}
	if _, err := regexp.Compile(b.RefusedIf); err != nil {
		return fmt.Errorf("the binding's refused_if: %w", err)
	}
	for _, key := range sortedKeys(b.Operations) {
		if err := b.checkOperation(c, key); err != nil {
			return err
		}
	}
	for _, name := range slices.Concat(sortedKeys(b.Args), sortedKeys(b.Env), sortedKeys(b.Setup)) {
		if c.set(name) == nil {
			return fmt.Errorf("the binding has args, env or setup for %q, which is not a set", name)
		}
		for _, op := range b.Setup[name] {
			if err := op.check(); err != nil {
				return fmt.Errorf("a set-up call of the binding's for %q %w", name, err)
			}
		}
	}
	for _, feature := range b.Features {
		if _, ok := c.features[feature]; !ok {
			return fmt.Errorf("the binding has the unknown feature %q; the features are %s", feature, strings.Join(sortedKeys(c.features), ", "))
		}
	}
	for _, id := range sortedKeys(b.KnownFailures) {
		if c.vector(id) == nil {
			return fmt.Errorf("the binding's known failure %q is not a vector", id)
		}
		if excuse := b.KnownFailures[id]; !slices.Contains(severities, excuse.Severity) || strings.TrimSpace(excuse.Reason) == "" {
			return fmt.Errorf("the binding's known failure %q must be %s", id, excuseShape)
		}
	}
	for _, tool := range sortedKeys(b.Samples) {
		if err := b.Samples[tool].decode(&arguments{}); err != nil {
			return fmt.Errorf("the binding's sample for %q is not a JSON object: %w", tool, err)
		}
	}
	return nil
}

// checkOperation checks one entry of a binding's Operations.
func (b *Binding) checkOperation(c *catalog, key string) error {
	name, arg, isVariant := strings.Cut(key, "+")
	params, ok := c.operations[name]
	_, hasPlain := b.Operations[name]
	switch {
	case !ok:
		return fmt.Errorf("the binding has the unknown operation %q; the operations are %s", name, strings.Join(sortedKeys(c.operations), ", "))
	case isVariant && !slices.Contains(params, arg):
		return fmt.Errorf("the binding has %q, but the arguments of %q are %q", key, name, params)
	case !hasPlain:
		return fmt.Errorf("the binding has %q, which needs %q beside it", key, name)
	}
	err := b.Operations[key].check()
	if err == nil {
		err = b.Operations[key].checkSlots(c, name)
	}
	if err != nil {
		return fmt.Errorf("the binding's operation %q %w", key, err)
	}
	return nil
}

func (o Operation) check() error {
	if o.Tool == "" {
		return fmt.Errorf("names no tool")
	}
	if err := o.Args.decode(&arguments{}); err != nil {
		return fmt.Errorf("has args that are not a JSON object: %w", err)
	}
	return nil
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
