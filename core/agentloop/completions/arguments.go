package completions

import (
	"cmp"
	"encoding/json"
	"strings"
)

// malformed holds arguments that are not a JSON object. Its key is in stored transcripts.
type malformed struct {
	Text string `json:"malformed_arguments"`
}

// WrapArguments returns what a transcript is to hold for a call's arguments, where the API
// has them as text. That is always a JSON object, since servers refuse a history with any other.
func WrapArguments(sent string) string {
	sent = cmp.Or(sent, "{}")
	if isObject(sent) {
		return sent
	}
	wrapped, _ := json.Marshal(malformed{sent}) // a string always encodes
	return string(wrapped)
}

// UnwrapArguments returns the input that the model sent, so that the call's error is about that.
func UnwrapArguments(held string) []byte {
	var m malformed
	if json.Unmarshal([]byte(held), &m) != nil || m.Text == "" || WrapArguments(m.Text) != held {
		return []byte(held)
	}
	return []byte(m.Text)
}

func isObject(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "{") && json.Valid([]byte(text))
}
