// Package ask gives the tool ask, which puts a question to a person through the
// host's [Transport]: a [Terminal], or the MCP adapter's Ask.
package ask

import (
	"context"
	"slices"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/option"
	"example.com/toolports.git/tools-agent/internal/text"
)

// What a person can be expected to read.
const (
	maxQuestion = 4 << 10
	maxOption   = 500
	maxOptions  = 20
)

// A Transport shows a question and waits. With options it returns the chosen one,
// and with none what the person wrote. If there is nobody to ask it fails at once
// with [core.ErrUnavailable], and if they decline with [core.ErrDenied].
type Transport func(ctx context.Context, question string, options []string) (string, error)

// An Asker asks a person. It is safe for concurrent use if its transport is.
type Asker struct{ transport Transport }

// Options configures an [Asker]. There are no options yet.
type Options struct{}

// New returns an Asker that puts its questions through transport.
func New(transport Transport, _ Options) (*Asker, error) {
	if err := option.Required("a Transport", transport != nil); err != nil {
		return nil, err
	}
	return &Asker{transport}, nil
}

// AskArgs are the arguments of ask.
type AskArgs struct {
	Question string   `json:"question"`
	Options  []string `json:"options,omitempty" desc:"Choices; omit for a free answer."`
}

// An Answer is what the person said.
type Answer struct {
	Text string `json:"text"`
	// Option is the number of the chosen option, from 1, or zero for free text.
	Option int `json:"option,omitempty"`
}

// String returns the answer as ask shows it.
func (a *Answer) String() string { return "The user answered: " + a.Text }

// Ask puts one question.
func (a *Asker) Ask(ctx context.Context, args AskArgs) (*Answer, error) {
	question, options := args.Question, args.Options
	if err := text.Check("question", question, maxQuestion); err != nil {
		return nil, err
	}
	if len(options) > maxOptions {
		return nil, core.Errorf(core.ErrTooLarge, "there are %d options, and the limit is %d", len(options), maxOptions)
	}
	for i, choice := range options {
		if err := text.Check("an option", choice, maxOption); err != nil {
			return nil, err
		}
		if slices.Index(options, choice) != i {
			return nil, core.Errorf(core.ErrInvalidInput, "the option %q is given twice", choice)
		}
	}
	said, err := a.transport(ctx, question, options)
	if err != nil {
		return nil, err
	}
	return &Answer{Text: said, Option: slices.Index(options, said) + 1}, nil
}

func nobody(why string) error {
	return core.Errorf(core.ErrUnavailable, "there is nobody to ask: %s", why)
}

// Tools returns ask.
func (a *Asker) Tools() []core.ToolDefinition {
	return []core.ToolDefinition{core.NewTool(core.Spec[AskArgs]{
		Name:        "ask",
		Description: "Ask the user a question and wait for the answer.",
		// It is not replay-safe, so a journal keeps the answer for a retry.
		Effects: core.Effects{ReadOnly: true, Local: true, Trusted: true},
		Run:     core.Presenting(a.Ask),
	})}
}
