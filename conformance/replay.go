package conformance

import (
	"context"
	"strings"
)

// replayKit serves the replay set, whose vectors repeat and reuse call ids.
func replayKit() kit {
	return kit{name: "replay", build: builds(func(context.Context, *Fixture, struct{}) (observer, error) { return firstReplies{}, nil })}
}

// firstReplies holds the first reply to each call id.
type firstReplies map[string]string

func (f firstReplies) observe(t *trial, r reply, want Template) error {
	var expect struct {
		// Count is how often each text is in the reply.
		Count map[string]int `json:"count"`
		// SameReply compares the reply with the first to that id.
		SameReply bool `json:"same_reply"`
	}
	if err := want.decode(&expect); err != nil {
		return err
	}
	if first, seen := f[r.call.ID]; !seen && t.vector.Set == "replay" {
		f[r.call.ID] = r.text
	} else if expect.SameReply && r.text != first {
		t.fail(r, "the first reply was %s", excerpt(first))
	}
	// A list may show each item's text more than once, as it does the twin's.
	perItem := max(strings.Count(r.text, "twin-item"), 1)
	for _, text := range sortedKeys(expect.Count) {
		if n, want := strings.Count(r.text, text), perItem*expect.Count[text]; n != want {
			t.fail(r, "%s is there %d times, not %d", excerpt(text), n, want)
		}
	}
	return nil
}
