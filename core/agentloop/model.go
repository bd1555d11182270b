package agentloop

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/toolports.git/core"
)

// A Model is one provider's API, whose messages have the type M.
type Model[M any] struct {
	// Ask returns the model's next reply.
	Ask func(ctx context.Context, req Request[M]) (Reply[M], error)
	// Read returns the calls that a message makes and the ids of those that it
	// answers. A message must give the same input bytes after it has been saved
	// and loaded, because a journal compares them.
	Read func(message M) (calls []core.Call, answered []string)
	// Results returns the messages that answer calls.
	Results func(calls []core.Call, outcomes []core.Outcome) []M
	// FromUser reports whether a message holds words of the user or the host, which a
	// rewind keeps. What Results made does not. Only [Options.Checkpoints] needs it.
	FromUser func(message M) bool
	// DropImages, if set, returns a copy of a message in which [ImageNote] stands for each
	// image of a tool's result that drop chooses. Drop is given the image's encoded size.
	DropImages func(message M, drop func(bytes int) bool) M
	// Mend, if set, returns the transcript with which to ask again after an error of Ask, or
	// nil if asking again cannot help. If that gets a reply, it is the transcript from then on.
	Mend func(err error, messages []M) []M
}

// A Request asks for one reply.
type Request[M any] struct {
	Messages []M
	Tools    []core.ToolDefinition
	// CallID returns the id to put in the transcript for a call in the reply:
	// the given one, or one that starts with [MadeIDPrefix] if that is empty or
	// already used. A journal would take a reused id for a retry.
	CallID func(given string) string
	// OnText, if set, asks for a stream, and is given each piece of the reply's text.
	// A stream that ends before the provider says that the reply has is an error.
	OnText func(text string)
}

// MadeIDPrefix starts each call id that did not come from the provider.
const MadeIDPrefix = "toolports_"

// A Reply is one turn of the model.
type Reply[M any] struct {
	Messages []M
	Text     string
	Usage    Usage
	// Stop is [Done] for a whole reply, with calls or without; [MaxTokens] or
	// [Refused]; or empty if the provider paused and must be asked again.
	Stop Stop
}

// CallOptions is the part of [Options] that applies to a host with its own loop.
// Every field is optional, and means what it does there.
type CallOptions struct {
	Conversation string
	Tainted      bool
	TextOnly     bool
}

// Call runs the calls in a reply and returns the messages that answer them, or
// nil if there are none. It is one step, for a host that has its own loop. If the
// reply's Stop is neither [Done] nor empty, no call runs and each is told why.
func (m Model[M]) Call(ctx context.Context, set *core.Toolset, reply Reply[M], opts CallOptions) []M {
	calls := m.callsIn(reply.Messages)
	switch {
	case len(calls) == 0:
		return nil
	case reply.endedEarly():
		return m.decline(calls, reply.Stop)
	}
	return m.Results(calls, callAll(ctx, set, calls, opts, core.Watcher{}))
}

func (r Reply[M]) endedEarly() bool { return r.Stop != Done && r.Stop != "" }

func callAll(ctx context.Context, set *core.Toolset, calls []core.Call, opts CallOptions, watcher core.Watcher) []core.Outcome {
	for i := range calls {
		calls[i].Conversation, calls[i].Tainted = opts.Conversation, opts.Tainted
	}
	outcomes := set.CallEach(ctx, calls, watcher)
	if opts.TextOnly {
		for i := range outcomes {
			outcomes[i].Result = KeepImages(outcomes[i].Result)
		}
	}
	return outcomes
}

// failed is the outcome of a call that the loop itself refuses.
func failed(err error) core.Outcome {
	return core.Outcome{Result: core.Result{Text: err.Error()}, Err: err}
}

// decline answers calls whose arguments may be cut short. They must not run, now
// or on resuming, and providers insist that each has a result all the same.
func (m Model[M]) decline(calls []core.Call, why Stop) []M {
	err := core.Errorf(core.ErrCanceled, "this call did not run, because its reply ended early (%s)", why)
	return m.Results(calls, slices.Repeat([]core.Outcome{failed(err)}, len(calls)))
}

func (m Model[M]) callsIn(messages []M) (all []core.Call) {
	for _, message := range messages {
		calls, _ := m.Read(message)
		all = append(all, calls...)
	}
	return all
}

// KeepImages returns res with only the images of the given types, and a note in
// its text for each of the others.
func KeepImages(res core.Result, mimeTypes ...string) core.Result {
	images := res.Images
	res.Images = nil
	for _, image := range images {
		if slices.Contains(mimeTypes, image.MIMEType) {
			res.Images = append(res.Images, image)
			continue
		}
		if res.Text != "" && !strings.HasSuffix(res.Text, "\n") {
			res.Text += "\n"
		}
		res.Text += fmt.Sprintf("[an image (%s, %d bytes) was left out, because this model cannot take it]", image.MIMEType, len(image.Data))
	}
	return res
}
