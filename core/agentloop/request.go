package agentloop

import (
	"cmp"
	"context"
	"slices"
)

// maxRequests bounds the requests for one reply. It leaves room for two of images and one more.
const maxRequests = 4

// request gets the model's next reply. A request that fails is tried again if the
// transcript can be mended, and the transcript changes only if that helps.
func (r *run[M]) request(ctx context.Context) (Reply[M], error) {
	messages := r.model.boundImages(r.Messages)
	var first error
	for range maxRequests {
		reply, began, err := r.requestOnce(ctx, messages)
		if err == nil {
			r.Messages = messages
			return reply, nil
		}
		first = cmp.Or(first, err)
		if ctx.Err() != nil {
			return reply, err
		}
		messages = r.mend(err, messages, began)
		if messages == nil {
			break
		}
	}
	return Reply[M]{}, first
}

// requestOnce also reports whether the model began to answer.
func (r *run[M]) requestOnce(ctx context.Context, messages []M) (reply Reply[M], began bool, err error) {
	req := Request[M]{Messages: slices.Clip(messages), Tools: r.tools(), CallID: r.uniqueID}
	if r.opts.OnEvent != nil {
		req.OnText = func(text string) {
			if text != "" {
				began = true
				r.tell(ctx, Event{Kind: TextAdded, Text: text})
			}
		}
	}
	reply, err = r.model.Ask(ctx, req)
	r.Usage.InputTokens += reply.Usage.InputTokens
	r.Usage.OutputTokens += reply.Usage.OutputTokens
	if err != nil && began {
		r.tell(ctx, Event{Kind: TextDropped})
	}
	return reply, began, err
}

// mend returns the messages to try next, or nil.
func (r *run[M]) mend(err error, messages []M, began bool) []M {
	if r.model.Mend != nil {
		if mended := r.model.Mend(err, messages); mended != nil {
			return mended
		}
	}
	if began {
		return nil
	}
	// Servers refuse an image in too many ways to tell: some with status 500.
	return r.model.withFewerImages(messages)
}
