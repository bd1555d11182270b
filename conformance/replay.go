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
	for _, text := range sortedKeys(expect.Count) {
		if n := strings.Count(r.text, text); n != expect.Count[text] {
			t.fail(r, "%s is there %d times, not %d", excerpt(text), n, expect.Count[text])
		}
	}
	return nil
}
