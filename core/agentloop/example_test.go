package agentloop_test

import (
	"context"
	"fmt"
	"log"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/core/agentloop/looptest"
)

// An adapter tells the loop how to ask a provider, and how its messages hold calls.
func ExampleRun() {
	type message struct{ Text, CallID, Tool, Input, Answers string }
	model := agentloop.Model[message]{
		// A real one sends req.Messages and req.Tools to its provider.
		Ask: func(_ context.Context, req agentloop.Request[message]) (agentloop.Reply[message], error) {
			next := message{CallID: req.CallID(""), Tool: "echo", Input: `{"text": "hello"}`}
			if last := req.Messages[len(req.Messages)-1]; last.Answers != "" {
				next = message{Text: "The tool said " + last.Text}
			}
			return agentloop.Reply[message]{Messages: []message{next}, Text: next.Text, Stop: agentloop.Done}, nil
		},
		Read: func(m message) (calls []core.Call, answered []string) {
			if m.Tool != "" {
				calls = append(calls, core.Call{ID: m.CallID, Tool: m.Tool, Input: []byte(m.Input)})
			}
			if m.Answers != "" {
				answered = append(answered, m.Answers)
			}
			return calls, answered
		},
		Results: func(calls []core.Call, outcomes []core.Outcome) (messages []message) {
			for i, call := range calls {
				messages = append(messages, message{Answers: call.ID, Text: outcomes[i].Result.Text})
			}
			return messages
		},
	}
	set := looptest.NewToolset(core.Options{})
	res, err := agentloop.Run(context.Background(), model, set, []message{{Text: "Greet me."}}, agentloop.Options[message]{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Stop, res.Steps, res.Text)
	// Output: done 2 The tool said hello
}
