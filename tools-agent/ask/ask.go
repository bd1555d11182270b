// Package ask gives the tool ask, which puts a question to a person through the
// host's [Transport]: a [Terminal], or the MCP adapter's Ask.
package ask

import (
	"context"
	"slices"

	"example.com/toolports.git/core"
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

// New returns an Asker. With a nil transport every question fails, and says why.
func New(transport Transport) *Asker { return &Asker{transport} }

// An Answer is what the person said.
type Answer struct {
	Text string `json:"text"`
	// Option is the number of the chosen option, from 1, or zero for free text.
	Option int `json:"option,omitempty"`
}

// Ask puts one question.
func (a *Asker) Ask(ctx context.Context, question string, options []string) (Answer, error) {
	if err := text.Check("question", question, maxQuestion); err != nil {
		return Answer{}, err
	}
	if len(options) > maxOptions {
		return Answer{}, core.Errorf(core.ErrTooLarge, "there are %d options, and the limit is %d", len(options), maxOptions)
	}
	for i, option := range options {
		if err := text.Check("an option", option, maxOption); err != nil {
			return Answer{}, err
		}
		if slices.Index(options, option) != i {
			return Answer{}, core.Errorf(core.ErrInvalidInput, "the option %q is given twice", option)
		}
	}
	if a.transport == nil {
		return Answer{}, nobody("the host has no way to reach a person")
	}
	said, err := a.transport(ctx, question, options)
	return Answer{Text: said, Option: slices.Index(options, said) + 1}, err
}

func nobody(why string) error {
	return core.Errorf(core.ErrUnavailable, "there is nobody to ask: %s", why)
}

type askArgs struct {
	Question string   `json:"question"`
	Options  []string `json:"options,omitempty" desc:"Choices; omit for a free answer."`
}

// Tools returns ask.
func (a *Asker) Tools() []core.ToolDefinition {
	return []core.ToolDefinition{core.NewTool(core.Spec[askArgs]{
		Name:        "ask",
		Description: "Ask the user a question and wait for the answer.",
		// It is not replay-safe, so a journal keeps the answer for a retry.
		Effects: core.Effects{ReadOnly: true, Local: true, Trusted: true},
		Run: func(ctx context.Context, in askArgs) (core.Result, error) {
			answer, err := a.Ask(ctx, in.Question, in.Options)
			if err != nil {
				return core.Result{}, err
			}
			return core.Result{Text: "The user answered: " + answer.Text, Data: answer}, nil
		},
	})}
}
